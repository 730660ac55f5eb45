#include <stddef.h>

/* Whether the a_size bytes at a and the b_size bytes at b do not overlap. */
#define BYTES_DISJOINT(a, a_size, b, b_size) \
  ((size_t)(b) - (size_t)(a) >= (size_t)(a_size) && \
   (size_t)(a) - (size_t)(b) >= (size_t)(b_size))

struct image { int size; unsigned char *pixels; };

void invert(struct image *image) {
  if (BYTES_DISJOINT(image->pixels, image->size * sizeof *image->pixels, image, sizeof *image)) {
    const int size = image->size;
    unsigned char *pixels = image->pixels;
    for (int i = 0; i < size; i++)
      pixels[i] = 255 - pixels[i];
  } else {
    /* The original loop. */
    for (int i = 0; i < image->size; i++)
      image->pixels[i] = 255 - image->pixels[i];
  }
}
