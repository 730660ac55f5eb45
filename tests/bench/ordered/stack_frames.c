/* Adds up the frames of a film. */
void stack_frames(const float *film, float *total, int frames, int height, int width) {
  for (int f = 0; f < frames; f++)
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++)
        total[y * width + x] += film[(f * height + y) * width + x];
}
