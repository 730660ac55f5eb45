#include "harness.h"

void relax_rows(int steps, int n, int m, double **u, double **next);

int main(void) {
  int n = 2000, m = 64;
  double **u = rows(n, m), **next = rows(n, m);
  TIMED(relax_rows(1000, n, m, u, next));
}
