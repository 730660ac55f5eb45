/* Inputs and timing for the drivers. Every array that is made here is part of the hash. */
#include <stddef.h>

void *zeros(size_t count, size_t size);
/* Values between -1 and 1. */
float *floats(size_t count);
double *doubles(size_t count);
/* Values from 0 up to, but not including, `limit`. */
int *ints(size_t count, int limit);
unsigned char *bytes(size_t count, int limit);
/* A symmetric, diagonally dominant matrix, which factorizes without pivoting. */
double *dominant(size_t order);
/* A table of rows that are not in the order of their addresses. */
double **rows(size_t count, size_t length);

void start_clock(void);
/* Prints the seconds since `start_clock`, the processor's seconds since then, and the hash. */
void report(void);

#define TIMED(call) (start_clock(), (call), report())
#define TIMED_PASSES(count, call)              \
  do {                                         \
    start_clock();                             \
    for (int pass = 0; pass < (count); pass++) \
      call;                                    \
    report();                                  \
  } while (0)
