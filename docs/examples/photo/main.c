/* Renders a picture, blurs it and prints its hash. To speed it up, run this here:

       scoplens speedup --build make --run ./photo */

#include <stdio.h>
#include <stdlib.h>

#include "photo.h"

int main(void) {
  const int width = 2048, height = 1536;
  float *sharp = calloc(width * height, sizeof *sharp);
  float *soft = calloc(width * height, sizeof *soft);
  if (!sharp || !soft)
    return 1;
  render(width, height, sharp);
  blur_columns(width, height, 24, sharp, soft);
  printf("%08x\n", dither(width * height, soft));
  free(sharp);
  free(soft);
  return 0;
}
