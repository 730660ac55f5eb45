"""Subscripts that divide by a variable."""

import pytest

from tests.analysis.checking import check, messages


@pytest.mark.parametrize(
    "column",
    [
        "(x + 1) % w",
        "(x + w - 1) % w",
        "(x - 1) % w",
        "(x < 1 ? x - 1 + w : x - 1)",
        "((x + s) % w + w) % w",
        "((x + s) % w < 0 ? (x + s) % w + w : (x + s) % w)",
    ],
)
def test_a_periodic_neighbour_stays_in_its_row(column):
    check(f"""
        void f(int w, int h, int s, float *a) {{
          for (int y = 0; y < h; y++)  // parallel
            for (int x = 0; x < w; x++)  // parallel
              a[(y + 1) % h * w + {column}] = x;
        }}
    """)


def test_periodic_neighbours_have_the_extent_of_the_grid():
    check("""
        void f(int w, int h, float *a, float *b) {
          for (int y = 0; y < h; y++)  // conditional: a[0..w * h) and b[0..w * h) are disjoint
            for (int x = 0; x < w; x++)
              a[y * w + x] = b[(y + h - 1) % h * w + (x + 1) % w];
        }
        void g(unsigned w, unsigned h, float *a) {
          for (unsigned y = 0; y < h; y++)  // conditional: w <= 2^31; w * h <= 2^32
            for (unsigned x = 0; x < w; x++)
              a[y * w + (x + w - 1) % w] = 0;
        }
    """)


def test_remainders_that_collide_have_witnesses():
    report = check("""
        void f(int w, int n, float *a) {
          for (int x = 0; x < w; x++) a[x] = a[(x + 1) % w];  // sequential
          for (int x = 0; x <= w; x++) a[(x + 1) % w] = x;  // sequential
          for (int x = 0; x < w; x++) a[2 * x % w] = x;  // sequential
          for (int c = 0; c < w * w; c++) a[c / w + c % w] = c;  // sequential
          for (int c = 0; c < n; c++) a[c / w] = c;  // sequential
        }
    """)
    assert messages(report, "loop-carried-dependence")[-1].startswith("With w = 2, iteration c = 1")


def test_a_quotient_and_its_remainder_name_an_iteration_once():
    check("""
        void f(int n, int w, int h, int d, int ld, float *a) {
          for (int c = 0; c < n; c++) a[c / w * w + c % w] = c;  // parallel
          for (int c = 0; c < n; c++) a[c / w * ld + c % w] = c;  // conditional: w > 0; w <= ld
          for (int c = 0; c < w * h; c++) a[c % w * h + c / w] = c;  // conditional: w > 0
          for (int c = 0; c < w * h; c++) {  // conditional: w > 0
            int y = c / w, x = c - y * w;
            a[x * h + y] = c;
          }
          for (int c = 0; c < d * w * h; c++)  // conditional: w > 0; h > 0
            a[(c / w % h * w + c % w) * d + c / (w * h)] = c;
        }
    """)


def test_a_condition_leaves_the_division_something_to_do():
    check("""
        void f(int n, int m, int head, int *restrict a, int *b) {
          for (int i = 0; i < m; i++) a[(head + i) % n] = b[i];  // conditional: n > 0; m <= n
          for (int i = 0; i < m; i++) a[i % n] += b[i];  // parallel // +reduction
          for (int i = 0; i < m; i++) a[i / n] += b[i];  // parallel // +reduction
        }
    """)


def test_a_division_that_is_not_made_says_nothing_of_its_divisor():
    report = check("""
        void f(int n, int w, float *a) {
          for (int y = 0; y < n; y++)  // conditional: w > 0
            for (int x = 0; x < 8; x++)
              a[y * w + (w > 0 ? x % w : x)] = x;
          for (int i = 0; i < n; i++) a[i % 0] = i;  // unknown
        }
    """)
    assert report.compiles


def test_the_extent_of_a_quotient_is_tested_after_its_divisor():
    report = check("""
        void f(int n, int group, float *a, float *b) {
          for (int i = 0; i < n; i++) a[i] = b[i / group];  // conditional
        }
    """)
    assert [each.text for each in report.loops[0].conditions] == [
        "group > 0",
        "a[0..n) and b[0..((n - 1) / group) + 1) are disjoint",
    ]


def test_a_product_divided_by_its_factor_is_the_other_factor():
    check("""
        static int at(int place, int size) { return place / size * 2 * size + place % size; }
        void f(int n, int w, int h, float *a) {
          for (int i = 0; i < n; i++)  // parallel
            for (int j = 0; j < 2 * w * h; j++) a[at(i * w * h, w * h) + j] = 0;
          for (int i = 0; i < n; i++)  // sequential
            for (int j = 0; j <= 2 * w * h; j++) a[at(i * w * h, w * h) + j] = 0;
        }
    """)
