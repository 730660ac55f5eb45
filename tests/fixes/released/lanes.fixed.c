#include <stdio.h>

/* Whether the a_size bytes at a and the b_size bytes at b do not overlap. */
#define BYTES_DISJOINT(a, a_size, b, b_size) \
  ((size_t)(b) - (size_t)(a) >= (size_t)(a_size) && \
   (size_t)(a) - (size_t)(b) >= (size_t)(b_size))
#define BYTES_SAME_OR_DISJOINT(a, a_size, b, b_size) \
  ((size_t)(a) == (size_t)(b) || BYTES_DISJOINT(a, a_size, b, b_size))

void rows(int m, int n, float *y, const float *x) {
  for (int k = 0; k < m; k++) {
    if (BYTES_SAME_OR_DISJOINT(y, n * sizeof *y, x, n * sizeof *x)) {
      #pragma omp simd
      for (int i = 0; i < n; i++)
        y[i] += 2 * x[i]; /* once a row */
    } else {
      /* The original loop. */
      for (int i = 0; i < n; i++)
        y[i] += 2 * x[i]; /* once a row */
    }
  }
}
