#include "harness.h"

void normal_step(const double *a, const double *x, double *y, double *ax, int rows, int cols);

int main(void) {
  int rows = 4000, cols = 2000;
  double *a = doubles(rows * cols), *x = doubles(cols), *y = doubles(cols), *ax = doubles(rows);
  TIMED_PASSES(5, normal_step(a, x, y, ax, rows, cols));
}
