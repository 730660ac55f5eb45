/* One step of advection. Each cell looks at the neighbour from which the wind blows. */
void upwind(const double *restrict q, const double *restrict wind, double *restrict next, int rows,
            int cols) {
  for (int r = 0; r < rows; r++)
    for (int c = 1; c < cols - 1; c++) {
      int at = r * cols + c;
      int from = wind[at] > 0 ? at - 1 : at + 1;
      next[at] = q[at] - wind[at] * (q[at] - q[from]);
    }
}
