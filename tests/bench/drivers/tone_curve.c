#include "harness.h"

void tone_curve(const unsigned char *restrict in, float *restrict out, const float *restrict curve,
                int width, int height);

int main(void) {
  int width = 2048, height = 1080;
  unsigned char *in = bytes(width * height, 256);
  float *out = floats(width * height), *curve = floats(256);
  TIMED_PASSES(30, tone_curve(in, out, curve, width, height));
}
