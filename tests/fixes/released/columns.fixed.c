void scale(int m, int n, float *a) {
  if ((unsigned)(n | m) < 1u << 30 && (double)m * n >= 6700) {
    /* scoplens: moves 'j' innermost and uses threads. */
    #pragma omp parallel for if((double)n * m >= 33000)
    for (int i = 0; i < m; i++)
      #pragma omp simd
      for (int j = 0; j < n; j++)
        a[i * n + j] *= 2;
  } else {
    /* The original loop. */
    for (int j = 0; j < n; j++)
      for (int i = 0; i < m; i++)
        a[i * n + j] *= 2;
  }
}
