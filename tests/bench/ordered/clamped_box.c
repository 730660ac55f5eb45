/* One step of diffusion in a box. A cell on a face stands in for its missing neighbour. */
void clamped_box(const float *now, float *next, int nx, int ny, int nz, float rate) {
  for (int z = 0; z < nz; z++)
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++) {
        int at = (z * ny + y) * nx + x;
        int west = x > 0 ? at - 1 : at, east = x + 1 < nx ? at + 1 : at;
        int north = y > 0 ? at - nx : at, south = y + 1 < ny ? at + nx : at;
        int below = z > 0 ? at - nx * ny : at, above = z + 1 < nz ? at + nx * ny : at;
        float around = now[west] + now[east] + now[north] + now[south] + now[below] + now[above];
        next[at] = now[at] + rate * (around - 6 * now[at]);
      }
}
