#include "harness.h"

void erode(const int *restrict in, int *restrict out, int width, int height);

int main(void) {
  int width = 1920, height = 1080;
  int *in = ints(width * height, 256), *out = ints(width * height, 256);
  TIMED_PASSES(10, erode(in, out, width, height));
}
