/* Fills an input's arrays, and prints a hash of each afterwards; with -DVALUES, every value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIND(type) _Generic((type)0, double: 'd', float: 'f', int: 'i', long: 'l')

static struct { const char *name; char kind; long count; void *start, *owned; } arrays[64];
static int filled;
static double kept[64];
static long kept_count;

void keep(double value) { kept[kept_count++] = value; }

/* Without a start, the array is allocated: exactly, so that a sanitizer sees any excess. */
static void *fill(const char *name, char kind, long count, void *start) {
  unsigned long long state = 1 + filled;
  arrays[filled].owned = start ? 0 : (start = malloc(count * (kind == 'd' || kind == 'l' ? 8 : 4)));
  for (long at = 0; at < count; at++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    double value = (state >> 11) * 0x1p-52 - 1;
    if (kind == 'd') ((double *)start)[at] = value;
    if (kind == 'f') ((float *)start)[at] = value;
    if (kind == 'i') ((int *)start)[at] = value * 6;
    if (kind == 'l') ((long *)start)[at] = value * 6;
  }
  arrays[filled].name = name, arrays[filled].kind = kind, arrays[filled].count = count;
  return arrays[filled++].start = start;
}

enum order { RISING, FALLING, ROTATED, REPEATED };

/* A table of the rows that start `pitch` bytes apart in a block. */
static void *cut(void *block, long pitch, long count, enum order order) {
  void **table = malloc(count * sizeof *table);
  for (long at = 0; at < count; at++) {
    long row = order == FALLING ? count - 1 - at : order == ROTATED ? (at + count / 2) % count : at;
    table[at] = (char *)block + pitch * (order == REPEATED && at == count / 2 ? at / 2 : row);
  }
  return table;
}

static void show(const char *name, char kind, long count, void *start) {
  unsigned long long hash = 0, bits;
  for (long at = 0; at < count; at++) {
    double value = kind == 'd' ? ((double *)start)[at]
                 : kind == 'l' ? (double)((long *)start)[at]
                 : kind == 'f' ? (double)((float *)start)[at] : (double)((int *)start)[at];
    memcpy(&bits, &value, sizeof bits);
    /* C leaves the sign and the payload of a NaN open. */
    hash = (hash ^ (value == value ? bits : 1)) * 0x9e3779b97f4a7c15u;
    hash ^= hash >> 29;
#ifdef VALUES
    printf("\n%s[%ld] %a ", name, at, value);
#endif
  }
  printf("%s=%llx ", name, hash);
}

static void run(void (*input)(void)) {
  filled = kept_count = 0;
  input();
  for (int at = 0; at < filled; at++) {
    show(arrays[at].name, arrays[at].kind, arrays[at].count, arrays[at].start);
    free(arrays[at].owned);
  }
  show("keep()", 'd', kept_count, kept);
  puts("");
  fflush(stdout);
}
