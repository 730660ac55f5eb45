void evens(const int *size, int *out) {
  for (int i = 0; i < *size; i++)
    out[i] = 2 * i;
}
