/* The Laplacian on a torus. */
void periodic_wave(const double *restrict u, double *restrict out, int rows, int cols) {
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < cols; c++)
      out[r * cols + c] = u[(r + 1) % rows * cols + c] + u[(r + rows - 1) % rows * cols + c] +
                          u[r * cols + (c + 1) % cols] + u[r * cols + (c + cols - 1) % cols] -
                          4 * u[r * cols + c];
}
