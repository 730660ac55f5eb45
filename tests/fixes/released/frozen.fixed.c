#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))

float a[2000][2000], b[2000][2000];

void transpose(void) {
  int n = 1000;
  if (1) {
    /* scoplens: moves 'i' innermost, tiles 'i' and 'j', and uses threads. */
    enum { TILE_I = 64, TILE_J = 64 };
    #pragma omp parallel for collapse(2)
    for (int ii = 0; ii < 1000; ii += TILE_I)
      for (int jj = 0; jj < 1000; jj += TILE_J) {
        const int i_end = MIN_OF(ii + TILE_I, 1000);
        const int j_end = MIN_OF(jj + TILE_J, 1000);
        for (int j = jj; j < j_end; j++)
          for (int i = ii; i < i_end; i++)
            b[j][i] = a[i][j] + 1;
      }
  } else {
    /* The original loop. */
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        b[j][i] = a[i][j] + 1;
  }
}
