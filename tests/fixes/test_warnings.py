"""A fixed file builds under the warnings that its build makes errors, and as C++."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from scoplens.api import fix
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, Source
from tests.fixes.checking import change_for, fixed, refusal, source_of

STRICT = (
    *("-Wall", "-Wextra", "-Wshadow", "-Wdeclaration-after-statement", "-Wconversion", "-Wvla"),
    *("-Wcast-qual", "-Wdouble-promotion", "-Wfloat-equal", "-pedantic", "-Werror"),
)
CLANG = shutil.which("clang-19") or "clang"

LOOPS = """\
#include <stddef.h>
#include <stdint.h>
struct image { int width, height; unsigned char *pixels; size_t size; };
void scale(int m, int n, float *a) {
  int i, j;
  for (j = 0; j < n; j++)
    for (i = 0; i < m; i++)
      a[i * n + j] *= 2;
}
void product(int n, const float *a, const float *b, float *c) {
  int i, j, k;
  float s;
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) {
      s = 0;
      for (k = 0; k < n; k++)
        s += a[i * n + k] * b[k * n + j];
      c[i * n + j] = s * s;
    }
}
void sized(size_t m, size_t n, const double *a, const double *b, double *c) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++)
      for (size_t k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}
void clear(struct image *image) {
  image->size = 0;
  for (int x = 0; x < image->width; x++)
    for (int y = 0; y < image->height; y++)
      image->pixels[y * image->width + x] = 0;
}
float *fill_from(int n, float *p, const float *q) {
  *p++ = 1;
  while (n-- > 0) {
    float t = *q++;
    *p++ = t * t;
  }
  return p;
}
size_t down(size_t n, unsigned k, float *a) {
  size_t i;
  for (i = n; i-- > 0; k += 2)
    a[i] = (float)k;
  return i + k;
}
int strided(int lo, int hi, int step, float *a, const float *b) {
  int i;
  a[0] = 0;
  for (i = lo; i < hi; i += step)
    a[i] = b[i];
  return i;
}
unsigned resumed(unsigned i, unsigned n, float *a) {
  a[0] = 0;
  for (; i < n; i += 3)
    a[i] = 1;
  return i;
}
short narrow(short n, float *a) {
  short i, k = 0;
  for (i = 0; i != n; i++, k++)
    a[i] = k;
  return (short)(i + k);
}
void walk(const float *p, const float *end, float *out) {
  while (p != end)
    *out++ = *p++;
}
int64_t total(int64_t n, const int64_t *a, int64_t *b) {
  int64_t i, sum = 0, last = 0;
  for (i = 0; i < n; i++) {
    last = a[i];
    sum += last;
    b[i] = last;
  }
  return sum + last;
}
"""
CALLS = [
    "scale(9, 40, floats), 0",
    "product(20, floats, floats + 500, floats + 1000), 0",
    "fill_from(50, floats, floats + 100) - floats",
    "down(60, 3, floats)",
    "strided(-3, 90, 7, floats + 9, floats + 200)",
    "resumed(4, 80, floats)",
    "narrow(70, floats)",
]
AXPY = """\
void axpy(int n, float k, const float *x, float *y) {
  for (int i = 0; i < n; i++)
    y[i] += k * x[i];
}
"""


def assert_builds(text, *command):
    built = subprocess.run([*command, "-"], input=text, text=True, capture_output=True)
    assert built.returncode == 0, built.stderr


@pytest.mark.parametrize("action", ["parallelize", "optimize", "hoist"])
def test_fixes_draw_no_warning(action):
    request = FixRequest(Action(action), min_work=0)
    change = fix(Source(Path("case.c"), LOOPS.encode()), Options(flags=STRICT), request)
    assert change.edits
    assert "would draw" not in " ".join(change.skipped)
    for compiler in ("gcc", CLANG):
        for openmp in ("-fno-openmp", "-fopenmp"):
            mode = ("-O2", "-S", "-o", "-", "-x", "c")
            assert_builds(change.text.decode(), compiler, *STRICT, openmp, *mode)


def test_casts_for_the_build_change_no_result():
    warnings = ["-Wconversion", "-Wdeclaration-after-statement"]
    assert "(size_t)n * (size_t)n" in fixed("parallelize", LOOPS, calls=CALLS, flags=warnings)


@pytest.mark.parametrize(
    ("flags", "action", "is_hidden"),
    [
        ([], "parallelize", False),
        (["-Wall"], "parallelize", True),
        (["-Werror=unknown-pragmas"], "simd", True),
        (["-Wall", "-fopenmp"], "parallelize", False),
        (["-Wall", "-fopenmp-simd"], "simd", False),
        (["-Wall", "-Wno-unknown-pragmas"], "parallelize", False),
    ],
)
def test_a_directive_is_hidden_from_a_build_that_would_warn(flags, action, is_hidden):
    result = fixed(action, AXPY, flags=flags)
    assert "#pragma omp" in result
    assert ("#ifdef _OPENMP" in result) == is_hidden


@pytest.mark.parametrize("action", ["parallelize", "simd"])
def test_a_hidden_directive_keeps_the_line_ends_and_is_reverted(action):
    original = AXPY.replace("\n", "\r\n").encode()
    result = change_for(action, original, flags=["-Wall"]).text
    assert result.count(b"\n") == result.count(b"\r\n")
    assert fix(source_of(result), Options(), FixRequest(Action.REVERT)).text == original


def test_an_edit_that_would_break_the_build_is_refused():
    flags = ["-fopenmp", "-Wunused-macros"]
    assert "BYTES_" in fixed("parallelize", AXPY, flags=flags)
    assert "would draw -Wunused-macros" in refusal("parallelize", AXPY, flags=[*flags, "-Werror"])


UNVECTORIZED = """\
void scale(int m, int n, long double *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      a[i * n + j] = __builtin_sqrtl(a[i * n + j]);
}
"""


def test_simd_is_left_out_where_clang_would_fail_the_build():
    assert "omp simd" in fixed("simd", UNVECTORIZED, flags=["-Werror", "--compiler=gcc-12"])
    assert "-Wpass-failed" in refusal("simd", UNVECTORIZED, flags=["-Werror"])


def test_optimize_then_reorders_without_simd():
    text = HEADER.replace("static inline ", "")
    text = re.sub(r"(?s)int halve.*?\n}\n", "", text)  # No driver can fill its structure.
    assert "omp simd" in fixed("optimize", text)
    result = fixed("optimize", text, flags=["-Werror", "-Oz"])
    assert "scoplens:" in result
    assert "omp simd" not in result


HEADER = """\
#ifndef ROWS_H
#define ROWS_H
#define REAL double
struct row { int len; };
static inline void add(int n, const float x[], float y[][4]) {
  for (int i = 0; i < n; i++)
    y[i][0] += x[i];
}
static inline int halve(const struct row *v, float *a) {
  if (!a)
    goto out;
  for (int i = 0; i < v->len; i++)
    a[i] /= 2;
out:
  return 0;
}
static inline void product(int n, const REAL *a, const REAL *b, REAL *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
#endif
"""


@pytest.mark.parametrize("action", ["restrict", "hoist", "parallelize", "optimize"])
def test_a_fixed_header_is_still_c_and_cxx(action):
    request = FixRequest(Action(action), min_work=0)
    change = fix(Source(Path("rows.h"), HEADER.encode()), Options(), request)
    assert change.edits
    for language in ("c", "c++"):
        assert_builds(change.text.decode(), CLANG, "-fopenmp", "-fsyntax-only", "-x", language)


def test_a_c_file_that_is_also_built_as_cxx_gets_no_plain_restrict():
    assert "float *__restrict y" in fixed("restrict", AXPY, flags=["--also-c++"])
