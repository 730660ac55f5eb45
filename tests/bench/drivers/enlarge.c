#include "harness.h"

void enlarge(const float *restrict in, float *restrict out, int planes, int width, int height,
             int factor);

int main(void) {
  int planes = 64, width = 128, height = 96, factor = 2, size = planes * width * height;
  float *in = floats(size), *out = floats(size * factor * factor);
  TIMED_PASSES(5, enlarge(in, out, planes, width, height, factor));
}
