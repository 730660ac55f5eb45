/* The brightness of each pixel, from the first three of its channels. */
void grey(const unsigned char *colour, unsigned char *out, int width, int height, int channels) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      const unsigned char *pixel = colour + (y * width + x) * channels;
      out[y * width + x] = (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8;
    }
}
