#include <stddef.h>

/* Whether the a_size bytes at a and the b_size bytes at b do not overlap. */
#define BYTES_DISJOINT(a, a_size, b, b_size) \
  ((size_t)(b) - (size_t)(a) >= (size_t)(a_size) && \
   (size_t)(a) - (size_t)(b) >= (size_t)(b_size))

void steps(int t, int n, float *y, const float *x) {
  if (n > 1) {
    #pragma omp parallel for schedule(static) \
      if(n >= 170000 && \
         BYTES_DISJOINT((size_t)y + sizeof *y, ((size_t)n - 1) * sizeof *y, x, n * sizeof *x))
    for (int i = 1; i < n; i++)
      y[i] = x[i] - t * x[i - 1];
  }
}
