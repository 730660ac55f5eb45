#include "harness.h"

void life(const unsigned char *restrict board, unsigned char *restrict next);

int main(void) {
  unsigned char *board = bytes(1024 * 1024, 2), *next = bytes(1024 * 1024, 2);
  TIMED_PASSES(8, life(board, next));
}
