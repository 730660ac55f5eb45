#include "harness.h"

void row_peaks(const float *a, float *totals, int rows, int cols, float threshold);

int main(void) {
  int rows = 1000, cols = 2048;
  float *a = floats(rows * cols), *totals = floats(rows);
  TIMED_PASSES(15, row_peaks(a, totals, rows, cols, 0.99f));
}
