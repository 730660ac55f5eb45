#include "harness.h"

void warp(const float *restrict in, float *restrict out, const int *restrict shift, int width,
          int height);

int main(void) {
  int width = 2048, height = 1080;
  float *in = floats(width * height), *out = floats(width * height);
  int *shift = ints(width * height, 4);
  TIMED_PASSES(15, warp(in, out, shift, width, height));
}
