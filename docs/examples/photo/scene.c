#include "photo.h"

static float brightness(float x, float y) {
  float re = x, im = y;
  int steps = 0;
  while (steps < 48 && re * re + im * im < 4) {
    float next = re * re - im * im - 0.8f;
    im = 2 * re * im + 0.156f;
    re = next;
    steps++;
  }
  return steps / 48.0f;
}

/* A Julia set. */
void render(int width, int height, float *picture) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      picture[y * width + x] = brightness(3.0f * x / width - 1.5f, 2.0f * y / height - 1);
}
