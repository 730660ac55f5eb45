#include "photo.h"

/* Each pixel becomes the mean of those above and below it. The edges are left as they are. */
void blur_columns(int width, int height, int radius, const float *in, float *out) {
  for (int x = 0; x < width; x++)
    for (int y = radius; y < height - radius; y++) {
      float sum = 0;
      for (int k = -radius; k <= radius; k++)
        sum += in[(y + k) * width + x];
      out[y * width + x] = sum / (2 * radius + 1);
    }
}

/* A hash of the picture in black and white. Each pixel passes its error on to the next. */
unsigned dither(int count, const float *picture) {
  unsigned hash = 0;
  float error = 0;
  for (int i = 0; i < count; i++) {
    int is_white = picture[i] + error > 0.5f;
    error += picture[i] - is_white;
    hash = hash * 31 + is_white;
  }
  return hash;
}
