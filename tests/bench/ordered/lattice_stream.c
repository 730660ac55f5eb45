#include "types.h"

/* Each flow moves on to the next site of a periodic lattice. */
void lattice_stream(struct site *restrict to, const struct site *restrict from, int width,
                    int height) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int north = y == 0 ? height - 1 : y - 1, south = (y + 1) % height;
      int west = x == 0 ? width - 1 : x - 1, east = (x + 1) % width;
      to[y * width + x].flow[0] = from[y * width + x].flow[0];
      to[y * width + x].flow[1] = from[y * width + west].flow[1];
      to[y * width + x].flow[2] = from[north * width + x].flow[2];
      to[y * width + x].flow[3] = from[y * width + east].flow[3];
      to[y * width + x].flow[4] = from[south * width + x].flow[4];
    }
}
