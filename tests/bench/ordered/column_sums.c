/* The sum of each column, row by row. */
void column_sums(const float *a, float *sums, int rows, int cols) {
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < cols; c++)
      sums[c] += a[r * cols + c];
}
