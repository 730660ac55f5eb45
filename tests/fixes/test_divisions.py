"""Fixes of loops that divide by a variable, or that fill a variable-length scratch array."""

import re

from tests.fixes.checking import fixed
from tests.fixes.test_later_changes import after_edit

TILES = """
#define B 4
void f(int t, int n, int ld, int *a) {
  for (int c = 0; c < n; c++)
    for (int i = 0; i < B; i++)
      for (int j = 0; j < B; j++)
        a[(B * (c / t) + i) * ld + B * (c % t) + j] += c + a[(B * (c / t) + i) * ld + B * (c % t)];
}
"""


def test_tiles_are_shared_only_while_they_are_apart():
    sizes = ("5, 25, 20", "5, 25, 19", "-5, 25, 20", "0, 0, 0", "1, 30, 4", "5, 25, 0")
    calls = [f"(f({each}, ints + 2000), 0)" for each in sizes]
    assert "t > 0" in fixed("parallelize", TILES, calls=calls, line=3)


def test_tiles_stay_apart_when_their_size_changes():
    calls = [f"(f(5, 25, {ld}, ints), 0)" for ld in (20, 39, 40)]
    after_edit("parallelize", TILES, "#define B 4", "#define B 8", calls, line=3)


def test_a_guard_never_divides_by_zero():
    text = """
        void f(int n, int m, int group, int *a, int *b) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
              a[i * m + j] = b[i / group * m + (j + 1) % m];
        }
    """
    arguments = ("9, 0, 0", "0, 9, 0", "40, 9, 4", "40, 9, -4")
    calls = [f"(f({each}, ints, more + 999), 0)" for each in arguments]
    calls += ["(f(40, 9, 4, ints + 89, ints), 0)", "(f(INT_MIN, 1, -1, ints, ints), 0)"]
    assert "parallel for" in fixed("parallelize", text, calls=calls, line=2)


def test_each_branch_gets_its_own_copies_of_a_variable_length_array():
    nest = """
            for (b = 0; b < blocks; b++) {
              for (i = 1; i <= nx; i++)
                for (j = 1; j <= ny; j++)
                  work[i][j] = AT(i - 1, j) + AT(i, j + 1);
              for (i = 1; i <= nx; i++)
                for (j = 1; j <= ny; j++)
                  AT(i, j) = work[i][j] + mode;
            }
    """
    text = f"""
        #define AT(i, j) cells[(b * (nx + 2) + i) * (ny + 2) + j]
        int nx = 5, ny = 7;
        void f(int mode, int blocks, float *cells) {{
          int b, i, j;
          float work[nx + 2][ny + 2];
          if (mode) {{{nest}}} else {{{nest}}}
        }}
    """
    result = fixed("parallelize", text, calls=[f"(f({mode}, 20, floats), 0)" for mode in (0, 1)])
    assert len(re.findall(r"private\(work\b", result)) == 2
    assert "lastprivate" not in result


def test_an_array_in_the_body_may_have_a_global_length():
    text = """
        int width = 5;
        void f(int n, float *cells) {
          for (int b = 0; b < n; b++) {
            float work[width + 1];
            for (int j = 0; j < width; j++)
              work[j] = cells[b * width + j];
            for (int j = 0; j < width; j++)
              cells[b * width + j] = work[width - 1 - j];
          }
        }
    """
    result = fixed("parallelize", text, calls=["(f(40, floats), 0)"], line=3)
    assert "(double)width + 1" in result
