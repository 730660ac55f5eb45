struct image { int size; unsigned char *pixels; };

void invert(struct image *image) {
  for (int i = 0; i < image->size; i++)
    image->pixels[i] = 255 - image->pixels[i];
}
