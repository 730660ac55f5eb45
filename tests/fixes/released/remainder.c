void ramp(int n, int stop, int *a) {
  for (int i = 0; i < n; i++) {
    a[i] = 2 * i;
    if (i == stop)
      break;
  }
}
