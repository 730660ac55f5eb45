#include "harness.h"

void upwind(const double *restrict q, const double *restrict wind, double *restrict next, int rows,
            int cols);

int main(void) {
  int rows = 600, cols = 1024;
  double *q = doubles(rows * cols), *wind = doubles(rows * cols), *next = doubles(rows * cols);
  TIMED_PASSES(30, upwind(q, wind, next, rows, cols));
}
