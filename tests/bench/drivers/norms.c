#include "harness.h"

void norms(const float *points, float *lengths, int count, int dimensions);

int main(void) {
  int count = 500000, dimensions = 3;
  float *points = floats(count * dimensions), *lengths = floats(count);
  TIMED_PASSES(50, norms(points, lengths, count, dimensions));
}
