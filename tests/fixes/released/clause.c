#include <stdlib.h>

static float twice(const float *x, int i) { return 2 * x[i]; }

void scale(int n, float *y, const float *x) {
  for (int i = 0; i < n; i++)
    y[i] = twice(x, i);
}
