/* Sends each pixel through a table. */
void tone_curve(const unsigned char *restrict in, float *restrict out, const float *restrict curve,
                int width, int height) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++)
      out[y * width + x] = curve[in[y * width + x]];
}
