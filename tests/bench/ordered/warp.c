/* Fetches each pixel from where a field of small shifts says. */
void warp(const float *restrict in, float *restrict out, const int *restrict shift, int width,
          int height) {
  for (int y = 0; y < height - 4; y++)
    for (int x = 0; x < width - 4; x++)
      out[y * width + x] = in[(y + shift[y * width + x]) * width + x + shift[y * width + x]];
}
