#include "types.h"

/* At the walls of a lattice, each flow turns round. */
void bounce_back(struct site *restrict to, const struct site *restrict from, const int *wall,
                 int width, int height) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      if (wall[y * width + x]) {
        to[y * width + x].flow[1] = from[y * width + x].flow[3];
        to[y * width + x].flow[2] = from[y * width + x].flow[4];
        to[y * width + x].flow[3] = from[y * width + x].flow[1];
        to[y * width + x].flow[4] = from[y * width + x].flow[2];
      }
}
