#include "harness.h"

void shrink(const float *in, float *out, int width, int height, int factor);

int main(void) {
  int width = 1024, height = 540, factor = 2;
  float *in = floats(width * height * factor * factor), *out = floats(width * height);
  TIMED_PASSES(80, shrink(in, out, width, height, factor));
}
