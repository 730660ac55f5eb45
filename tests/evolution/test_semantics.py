"""Corners of C and of LLVM's IR in which a hasty reading would call a loop parallel."""

import pytest

from tests.analysis.checking import check
from tests.compilers import needs_clang


def test_restrict_qualifies_the_variable_and_not_its_value(each_clang):
    check(
        """
        void local(int n, int *p, int *q) {
          int *restrict r = p, *old = r;
          r = q;
          for (int i = 0; i < n; i++) r[i] = old[i + 1];  // conditional
        }
        void parameter(int n, int *restrict r, int *q) {
          int *old = r;
          r = q;
          for (int i = 0; i < n; i++) r[i] = old[i + 1];  // conditional
        }
        void moved(int n, int *restrict r, int *p, int *q) {
          int *restrict own = 0;
          own = p;
          r = __builtin_assume_aligned(n > 9 ? r + 4 : r, 16);
          own++;
          for (int i = 0; i < n; i++) r[i] = own[i] = q[i + 1];  // parallel
        }
        """,
        clang=each_clang,
    )


def test_a_pointer_that_is_returned_from_inside_a_loop():
    check("""
        static int *end(int *p) { for (;; p++) if (!*p) return p; }
        void f(int n, int *restrict p) {
          for (int k = 0; k < n; k++) {
            int *q = end(p);
            for (int i = 0; i < n; i++) p[i] = q[i + 1];  // conditional
          }
        }
    """)


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "armv7-linux-gnueabihf"])
def test_a_cast_pointer_may_be_any_integer_but_a_difference_is_exact(target):
    check(
        """
        void f(int n, int *a, void *argument, int *restrict out, int *end) {
          long k = (long)argument;
          for (int i = 0; i < n; i++) if (k < 0) a[0] = i;                   // sequential
          for (int i = 0; i < n; i++) if (k + 1 == 0) a[0] = i;              // sequential
          for (int *p = a; p < end; p++) out[p - a] = *p;                    // parallel
        }
        """,
        f"--target={target}",
    )


def test_only_a_load_of_a_bool_is_0_or_1(each_clang):
    check(
        """
        union either { _Bool flag; unsigned char byte; };
        void f(int n, int t, int *restrict a, _Bool *b, union either *u) {
          for (int i = 0; i < n; i++) if (*b > 1) a[0] = i;                   // parallel
          for (int i = 0; i < n; i++) if (*(unsigned char *)b > 1) a[0] = i;  // sequential
          for (int i = 0; i < n; i++)                                         // conditional: t != 0
            if (t) a[i] = u->flag; else if (u->byte > 1) a[0] = i;
        }
        """,
        clang=each_clang,
    )


@needs_clang(19)
def test_abs_wraps_where_signed_arithmetic_does():
    text = """
        void f(int n, int x, int *a) {
          for (int i = 0; i < n; i++) if (__builtin_abs(x) < 0) a[0] = i;  // %s
        }"""
    check(text % "parallel")
    check(text % "sequential", "-fwrapv")


def test_what_belongs_to_the_thread_or_to_the_frame():
    check("""
        void f(int n, void **restrict out) {
          for (int i = 0; i < n; i++) out[i] = __builtin_return_address(0);  // unknown
          for (int i = 0; i < n; i++) out[i] = __builtin_thread_pointer();   // unknown
          for (int i = 0; i < n; i++) out[i] = __builtin_alloca(8);          // unknown
          for (int i = 0; i < n; i++) { char row[n]; row[0] = 0; out[i] = 0; }  // parallel
        }
    """)


@needs_clang(16)
def test_an_integer_of_more_than_128_bits():
    check(
        """
        void f(int n, int *a, unsigned _BitInt(256) *x) {
          for (int i = 0; i < n; i++) if (*x >> 200) a[0] = i;  // sequential
        }
        """,
        "--target=x86_64-linux-gnu",
    )


def test_a_threads_own_variable_that_is_only_named(each_clang):
    check(
        """
        __attribute__((pure)) long length(const char *);
        _Thread_local char one[64], other[64];
        void f(int n, long *restrict a) {
          for (int i = 0; i < n; i++) a[i] = length(one);               // unknown
          for (int i = 0; i < n; i++) a[i] = (i & 1 ? one : other)[i];  // unknown
          for (int i = 0; i < n; i++)                                   // unknown
            for (char *p = one; p < one + 9; p++) a[i] += *p;
        }
        """,
        clang=each_clang,
    )


def test_a_conversion_without_a_location_is_not_the_size_of_an_array():
    check("""
        static inline __attribute__((nodebug)) unsigned long widen(unsigned x) { return x; }
        void f(int n, int k, long *a) {
          for (int i = 0; i < n; i++) { a[i + 1] = widen(k); if (k < 0) a[0] = i; }  // sequential
        }
    """)


def test_a_variable_with_the_name_of_a_temporary(each_clang):
    check(
        """
        void f(int n, int k, int *restrict a, int *b) {
          switch (k) {
            int tmp, tmp1[2];
          case 0:
            for (int i = 0; i < n; i++) { tmp = b[i]; a[i] = tmp; }            // unknown
            for (int i = 0; i < n; i++) { tmp1[0] = b[i]; a[i] = tmp1[0]; }    // unknown
            for (int i = 0; i < n; i++) a[i] = ({ int x = b[i]; x * x; }) + 1;  // parallel
          }
        }
        """,
        clang=each_clang,
    )


def test_an_address_that_is_moved_onto_a_restrict_pointer():
    check("""
        void parameter(int n, int *restrict p, int *q) {
          int *moved = q + (p - q);
          for (int i = 0; i < n; i++) p[i] = moved[i + 1];  // conditional
        }
        void local(int n, int *p, int *q) {
          int *restrict own = p, *moved = q + (own - q);
          for (int i = 0; i < n; i++) own[i] = moved[i + 1];  // conditional
        }
    """)


def test_a_stride_that_wraps_the_addresses():
    check("""
        void f(unsigned long long n, char *a) {
          for (unsigned long long i = 0; i < n; i += 2) a[i << 63] = i;  // sequential
        }
    """)
