/* Lays the windows of an image out as the rows of a matrix. Pixels outside count as zero. */
void patches(const float *image, float *matrix, int planes, int side, int window, int step) {
  int count = (side - 1) / step + 1, margin = window / 2;

  for (int row = 0; row < planes * window * window; row++) {
    int dx = row % window - margin, dy = row / window % window - margin;
    int plane = row / (window * window);
    for (int y = 0; y < count; y++)
      for (int x = 0; x < count; x++) {
        int sy = y * step + dy, sx = x * step + dx;
        int is_inside = sy >= 0 && sy < side && sx >= 0 && sx < side;
        matrix[(row * count + y) * count + x] = is_inside ? image[(plane * side + sy) * side + sx] : 0;
      }
  }
}
