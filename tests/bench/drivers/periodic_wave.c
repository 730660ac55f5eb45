#include "harness.h"

void periodic_wave(const double *restrict u, double *restrict out, int rows, int cols);

int main(void) {
  int rows = 1000, cols = 1024;
  double *u = doubles(rows * cols), *out = doubles(rows * cols);
  TIMED_PASSES(8, periodic_wave(u, out, rows, cols));
}
