#include <stdio.h>

void rows(int m, int n, float *y, const float *x) {
  for (int k = 0; k < m; k++)
    for (int i = 0; i < n; i++)
      y[i] += 2 * x[i]; /* once a row */
}
