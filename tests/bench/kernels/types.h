/* The structures that kernels and their drivers share. */
#pragma once

#include <stddef.h>

typedef struct {
  size_t rows, cols;
  double *data;
} Matrix;

struct image {
  int width, height, stride;
  unsigned char *pixels;
};

struct conv_shape {
  int batch, in_channels, out_channels, height, width, kernel, pad;
};

struct field {
  int nx, ny;
  float *ez, *hx, *hy;
};

struct site {
  float flow[9];
};

struct particle {
  double x, y, z, vx, vy, vz;
};
