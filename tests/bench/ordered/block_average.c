/* The mean of each cell and its 26 neighbours, in a small block with a layer of ghost cells. */
void block_average(int n, double cell[n + 2][n + 2][n + 2]) {
  double mean[n + 2][n + 2][n + 2];

  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= n; j++)
      for (int k = 1; k <= n; k++) {
        double sum = 0;
        for (int di = -1; di <= 1; di++)
          for (int dj = -1; dj <= 1; dj++)
            sum += cell[i + di][j + dj][k - 1] + cell[i + di][j + dj][k] + cell[i + di][j + dj][k + 1];
        mean[i][j][k] = sum / 27;
      }
  for (int i = 1; i <= n; i++)
    for (int j = 1; j <= n; j++)
      for (int k = 1; k <= n; k++)
        cell[i][j][k] = mean[i][j][k];
}
