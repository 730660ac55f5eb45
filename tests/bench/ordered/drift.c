#include "types.h"

/* Moves the particles of each cell at their own speeds. */
void drift(struct particle *all, int cells, int each, double dt) {
  for (int c = 0; c < cells; c++)
    for (int p = 0; p < each; p++) {
      struct particle *one = &all[c * each + p];
      one->x += dt * one->vx;
      one->y += dt * one->vy;
      one->z += dt * one->vz;
    }
}
