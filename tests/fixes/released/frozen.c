float a[2000][2000], b[2000][2000];

void transpose(void) {
  int n = 1000;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[j][i] = a[i][j] + 1;
}
