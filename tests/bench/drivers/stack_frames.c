#include "harness.h"

void stack_frames(const float *film, float *total, int frames, int height, int width);

int main(void) {
  int frames = 64, height = 2048, width = 32;
  float *film = floats(frames * height * width), *total = floats(height * width);
  TIMED_PASSES(40, stack_frames(film, total, frames, height, width));
}
