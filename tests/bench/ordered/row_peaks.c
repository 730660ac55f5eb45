/* For each row, the sum of the values that pass a threshold. */
void row_peaks(const float *a, float *totals, int rows, int cols, float threshold) {
  for (int r = 0; r < rows; r++) {
    float total = 0;
    for (int c = 0; c < cols; c++)
      if (a[r * cols + c] > threshold)
        total += a[r * cols + c];
    totals[r] = total;
  }
}
