#include "harness.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_ARRAYS = 16, PAGE = 4096 };

static struct {
  unsigned char *start;
  size_t size;
} arrays[MOST_ARRAYS];
static int array_count;
static double started, started_running;

static uint32_t draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

static double fraction(void) { return draw() / 2147483648.5 - 1; }

static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

void *zeros(size_t count, size_t size) {
  unsigned char *start = calloc(count, size);
  if (!start || array_count == MOST_ARRAYS)
    abort();
  /* Page faults must not fall inside the timed call. */
  for (size_t at = 0; at < count * size; at += PAGE)
    ((volatile unsigned char *)start)[at] = 0;
  arrays[array_count].start = start;
  arrays[array_count++].size = count * size;
  return start;
}

float *floats(size_t count) {
  float *values = zeros(count, sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = fraction();
  return values;
}

double *doubles(size_t count) {
  double *values = zeros(count, sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = fraction();
  return values;
}

int *ints(size_t count, int limit) {
  int *values = zeros(count, sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = (uint64_t)draw() * limit >> 32;
  return values;
}

unsigned char *bytes(size_t count, int limit) {
  unsigned char *values = zeros(count, 1);
  for (size_t i = 0; i < count; i++)
    values[i] = (uint64_t)draw() * limit >> 32;
  return values;
}

double *dominant(size_t order) {
  double *a = doubles(order * order);
  for (size_t i = 0; i < order; i++) {
    a[i * order + i] = order + 1;
    for (size_t j = 0; j < i; j++)
      a[j * order + i] = a[i * order + j];
  }
  return a;
}

double **rows(size_t count, size_t length) {
  size_t pitch = length + 2;
  double *block = doubles(count * pitch), **table = malloc(count * sizeof *table);
  if (!table || count % 7 == 0)
    abort();
  for (size_t i = 0; i < count; i++)
    table[i] = block + i * 7 % count * pitch;
  return table;
}

void start_clock(void) {
  started = now(CLOCK_MONOTONIC);
  started_running = now(CLOCK_PROCESS_CPUTIME_ID);
}

void report(void) {
  double seconds = now(CLOCK_MONOTONIC) - started;
  double running = now(CLOCK_PROCESS_CPUTIME_ID) - started_running;
  uint64_t hash = 14695981039346656037u;
  for (int i = 0; i < array_count; i++)
    for (size_t at = 0; at < arrays[i].size; at++)
      hash = (hash ^ arrays[i].start[at]) * 1099511628211u;
  printf("%.6f %.6f %016llx\n", seconds, running, (unsigned long long)hash);
}
