#include "harness.h"

void block_average(int n, double cell[n + 2][n + 2][n + 2]);

int main(void) {
  int n = 16;
  void *cell = doubles((n + 2) * (n + 2) * (n + 2));
  TIMED_PASSES(2000, block_average(n, cell));
}
