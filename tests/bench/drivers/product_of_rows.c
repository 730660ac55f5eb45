#include "harness.h"

void product_of_rows(int n, double **a, double **b, double **c);

int main(void) {
  int n = 1000;
  double **a = rows(n, n), **b = rows(n, n), **c = rows(n, n);
  TIMED(product_of_rows(n, a, b, c));
}
