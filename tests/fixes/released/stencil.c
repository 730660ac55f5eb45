void steps(int t, int n, float *y, const float *x) {
  for (int i = 1; i < n; i++)
    y[i] = x[i] - t * x[i - 1];
}
