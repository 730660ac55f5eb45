#include <stdlib.h>

/* Whether the a_size bytes at a and the b_size bytes at b do not overlap. */
#define BYTES_DISJOINT(a, a_size, b, b_size) \
  ((size_t)(b) - (size_t)(a) >= (size_t)(a_size) && \
   (size_t)(a) - (size_t)(b) >= (size_t)(b_size))
#define BYTES_SAME_OR_DISJOINT(a, a_size, b, b_size) \
  ((size_t)(a) == (size_t)(b) || BYTES_DISJOINT(a, a_size, b, b_size))

static float twice(const float *x, int i) { return 2 * x[i]; }

void scale(int n, float *y, const float *x) {
  #pragma omp parallel for schedule(static) \
      if(n >= 330000 && BYTES_SAME_OR_DISJOINT(y, n * sizeof *y, x, n * sizeof *x))
  for (int i = 0; i < n; i++)
    y[i] = twice(x, i);
}
