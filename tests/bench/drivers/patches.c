#include "harness.h"

void patches(const float *image, float *matrix, int planes, int side, int window, int step);

int main(void) {
  int planes = 32, side = 104, window = 3;
  float *image = floats(planes * side * side);
  float *matrix = floats(planes * window * window * side * side);
  TIMED_PASSES(10, patches(image, matrix, planes, side, window, 1));
}
