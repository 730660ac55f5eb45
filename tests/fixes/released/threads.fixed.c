#include <stddef.h>

/* Whether the a_size bytes at a and the b_size bytes at b do not overlap. */
#define BYTES_DISJOINT(a, a_size, b, b_size) \
  ((size_t)(b) - (size_t)(a) >= (size_t)(a_size) && \
   (size_t)(a) - (size_t)(b) >= (size_t)(b_size))

void evens(const int *size, int *out) {
  if (size[0] >= 500000 && BYTES_DISJOINT(out, size[0] * sizeof *out, &size[0], sizeof size[0])) {
    #pragma omp parallel for
    for (int i = 0; i < *size; i++)
      out[i] = 2 * i;
  } else {
    /* The original loop. */
    for (int i = 0; i < *size; i++)
      out[i] = 2 * i;
  }
}
