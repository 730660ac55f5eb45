#include "harness.h"
#include "types.h"

void lattice_stream(struct site *restrict to, const struct site *restrict from, int width,
                    int height);

int main(void) {
  int width = 1024, height = 512, sites = width * height;
  struct site *to = (void *)floats(9 * sites), *from = (void *)floats(9 * sites);
  TIMED_PASSES(10, lattice_stream(to, from, width, height));
}
