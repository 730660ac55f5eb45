/* Keeps every `factor`th pixel of every `factor`th row. */
void shrink(const float *in, float *out, int width, int height, int factor) {
  int in_width = width * factor;

  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      out[y * width + x] = in[y * factor * in_width + x * factor];
}
