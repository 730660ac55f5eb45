/* Repeats each pixel `factor` times in both directions. */
void enlarge(const float *restrict in, float *restrict out, int planes, int width, int height,
             int factor) {
  for (int p = 0; p < planes; p++)
    for (int y = 0; y < height * factor; y++)
      for (int x = 0; x < width * factor; x++)
        out[(p * height * factor + y) * width * factor + x] =
            in[(p * height + y / factor) * width + x / factor];
}
