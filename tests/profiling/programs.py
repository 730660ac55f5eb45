"""A program whose loops take known parts of its work, and the profilers that work here."""

import functools
import subprocess
from pathlib import Path

import pytest

from scoplens.profiling.profilers import obstacle_to
from scoplens.results.profiles import Profiler

SPIN = """\
static inline double spin(double x, long n) {
  for (long k = 0; k < n; k++)
    x = x * 0.999 + 1;
  return x;
}
"""
LIBRARY = """\
#include "spin.h"
double far(double x, long n) { return spin(x, n); }
"""
MAIN = """\
#include <stdio.h>
#include <stdlib.h>
#include "spin.h"
double far(double x, long n);
static double a[64];

__attribute__((noinline)) static void threaded(long n) {
  #pragma omp parallel for
  for (int t = 0; t < 64; t++)
    a[t] = spin(a[t], 5 * n);
}

int main(int argc, char **argv) {
  long n = atol(argv[1]);
  for (int c = 0; c < 64; c++)
    a[c] = c;
  for (int step = 0; step < 8; step++) {
    threaded(n);
    for (int f = 0; f < 64; f++)
      a[f] = far(a[f], 3 * n);
    for (int i = 0; i < 64; i++)
      a[i] = spin(a[i], 2 * n);
  }
  printf("%f\\n", a[argc]);
}
"""
ENDLESS = """\
#include <stdio.h>
#include <unistd.h>
int main(void) {
  if (!fork()) {
    printf("%d\\n", getpid());
    fflush(stdout);
    pause();
  }
  for (volatile int w = 0;; w = !w)
    ;
}
"""
SHARES = {"step": 1, "k": 1, "t": 0.5, "f": 0.3, "i": 0.2}
SIZES = {Profiler.PERF: "40000", Profiler.CALLGRIND: "2000"}

_obstacle = functools.cache(obstacle_to)


def needs(profiler):
    if obstacle := _obstacle(profiler):
        pytest.skip(obstacle)
    return profiler


def compile_c(folder, compiler, *arguments):
    subprocess.run([compiler, *arguments], cwd=folder, check=True)


def build(folder, compiler="gcc", *flags):
    """The program is `./program`, and `far` is in a shared library."""
    for name, text in {"spin.h": SPIN, "far.c": LIBRARY, "main.c": MAIN}.items():
        Path(folder, name).write_text(text)
    compile_c(folder, compiler, "-O2", "-g", "-shared", "-fPIC", "far.c", "-o", "libfar.so")
    linking = ("-L.", "-lfar", "-Wl,-rpath,$ORIGIN", "-o", "program")
    compile_c(folder, compiler, "-O2", "-g", *flags, "main.c", *linking)


def build_one(folder, text, *flags):
    Path(folder, "main.c").write_text(text)
    compile_c(folder, "gcc", "-O2", "main.c", *flags, "-o", "program")


def by_counter(loops):
    """For headers such as `for (int i = 0; ...`."""
    return {each.header.split()[2]: each for each in loops if each.share >= 0.05}


def shares(loops):
    return {name: each.share for name, each in by_counter(loops).items()}
