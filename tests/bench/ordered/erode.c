static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }

/* The darkest of each pixel and its four neighbours. Edges are repeated. */
void erode(const int *restrict in, int *restrict out, int width, int height) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int across = min(in[y * width + max(x - 1, 0)], in[y * width + min(x + 1, width - 1)]);
      int along = min(in[max(y - 1, 0) * width + x], in[min(y + 1, height - 1) * width + x]);
      out[y * width + x] = min(in[y * width + x], min(across, along));
    }
}
