#include "harness.h"
#include "types.h"

void drift(struct particle *all, int cells, int each, double dt);

int main(void) {
  int cells = 2000, each = 128;
  struct particle *all = (void *)doubles(6 * cells * each);
  TIMED_PASSES(60, drift(all, cells, each, 0.01));
}
