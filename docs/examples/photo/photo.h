#ifndef PHOTO_H
#define PHOTO_H

/* A picture is `height` rows of `width` grey values, from 0 to 1. */

void render(int width, int height, float *picture);
void blur_columns(int width, int height, int radius, const float *in, float *out);
unsigned dither(int count, const float *picture);

#endif
