#include "harness.h"
#include "types.h"

void bounce_back(struct site *restrict to, const struct site *restrict from, const int *wall,
                 int width, int height);

int main(void) {
  int width = 1024, height = 512, sites = width * height;
  struct site *to = (void *)floats(9 * sites), *from = (void *)floats(9 * sites);
  int *wall = ints(sites, 50);
  TIMED_PASSES(12, bounce_back(to, from, wall, width, height));
}
