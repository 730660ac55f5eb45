#include "harness.h"

void clamped_box(const float *now, float *next, int nx, int ny, int nz, float rate);

int main(void) {
  int nx = 256, ny = 256, nz = 32;
  float *now = floats(nx * ny * nz), *next = floats(nx * ny * nz);
  TIMED_PASSES(8, clamped_box(now, next, nx, ny, nz, 0.1f));
}
