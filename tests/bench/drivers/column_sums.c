#include "harness.h"

void column_sums(const float *a, float *sums, int rows, int cols);

int main(void) {
  int rows = 4000, cols = 1000;
  float *a = floats(rows * cols), *sums = floats(cols);
  TIMED_PASSES(80, column_sums(a, sums, rows, cols));
}
