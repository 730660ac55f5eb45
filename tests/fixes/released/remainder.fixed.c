void ramp(int n, int stop, int *a) {
  {
    const int count = stop >= 0 ? (n >= 0 ? (stop <= n ? stop : n) : 0) : (n >= 0 ? n : 0);
    int i = 0;
    #pragma omp parallel for if(stop >= 1000000)
    for (i = 0; i < count; i++) {
      a[i] = 2 * i;
      if (i == stop)
        continue; /* not reached */
    }
    i = count;
    /* The original loop makes the last, partial iteration. */
    for (; i < n; i++) {
      a[i] = 2 * i;
      if (i == stop)
        break;
    }
  }
}
