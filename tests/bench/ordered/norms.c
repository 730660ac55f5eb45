/* The squared length of each of many short vectors. */
void norms(const float *points, float *lengths, int count, int dimensions) {
  for (int p = 0; p < count; p++) {
    float sum = 0;
    for (int d = 0; d < dimensions; d++)
      sum += points[p * dimensions + d] * points[p * dimensions + d];
    lengths[p] = sum;
  }
}
