/* y += transpose(a) * (a * x), in one pass over the matrix. */
void normal_step(const double *a, const double *x, double *y, double *ax, int rows, int cols) {
  for (int r = 0; r < rows; r++) {
    ax[r] = 0;
    for (int c = 0; c < cols; c++)
      ax[r] += a[r * cols + c] * x[c];
    for (int c = 0; c < cols; c++)
      y[c] += a[r * cols + c] * ax[r];
  }
}
