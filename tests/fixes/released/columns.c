void scale(int m, int n, float *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      a[i * n + j] *= 2;
}
