#include "harness.h"

void grey(const unsigned char *colour, unsigned char *out, int width, int height, int channels);

int main(void) {
  int width = 2048, height = 1080, channels = 3;
  unsigned char *colour = bytes(width * height * channels, 256), *out = bytes(width * height, 1);
  TIMED_PASSES(15, grey(colour, out, width, height, channels));
}
