"""Types and layouts that other processors have."""

import pytest

from tests.analysis.checking import check


def test_pointers_are_aligned_as_the_target_says():
    check(
        """
        struct s { char c; char *p; };
        void f(struct s *restrict a) {
          for (int i = 0; i < 100; i++) a[i].c = ((char *)a)[3 * i + 3];  // sequential
          for (int i = 0; i < 100; i++) a[i].c = ((char *)a)[4 * i];      // sequential
          for (int i = 0; i < 100; i++) a[i].c = ((char *)a)[3 * i];      // parallel
        }
        """,
        "--target=avr",
    )


@pytest.mark.parametrize(
    ("flags", "vector", "pair"),
    [
        ("--target=aarch64-linux-gnu -march=armv8-a+sve", "__SVFloat32_t", "__clang_svint8x2_t"),
        ("--target=riscv64-linux-gnu -march=rv64gcv", "__rvv_float32m1_t", "__rvv_int8m1_t"),
    ],
)
def test_scalable_vectors_affect_only_the_loops_that_use_them(flags, vector, pair):
    check(
        """
        V load(float *);
        void store(float *, V), use(P);
        static V either(int k, V x, V y) { return k ? x : y; }
        V f(int n, float *restrict a, V given, V *far, P two) {
          V v = load(a);
          use(two);
          for (int i = 0; i < n; i += 4) store(a + i, v);  // unknown // +unsupported-operation
          for (int i = 0; i < n; i++) v = either(i, v, given);  // unknown
          for (int i = 0; i < n; i++) *far = v;                 // unknown
          for (int i = 0; i < n; i++) a[i] = 0;                 // parallel
          for (int i = 1; i < n; i++) a[i] = a[i - 1];          // sequential
          return n ? v : given;
        }
        """,
        *flags.split(),
        f"-DV={vector}",
        f"-DP={pair}",
    )


def test_another_address_space_affects_only_the_loops_that_use_it():
    check("""
        typedef int __attribute__((address_space(1))) far_int;
        struct s { char c; far_int *p; int k; };
        far_int table[9];
        void use(int *);
        void f(int n, far_int *far, struct s *restrict s, int *restrict a) {
          use((int *)table);
          for (int i = 0; i < n; i++) a[i] = far[i];        // unknown // +unsupported-operation
          for (int i = 0; i < 9; i++) a[i] = table[2];      // unknown
          for (int i = 0; i < n; i++) s[i].p = s[i + 1].p;  // unknown
          for (int i = 0; i < n; i++) s[i].k = ((int *)s)[6 * i + 4];   // parallel
          for (int i = 0; i < n; i++) s[i].k = ((int *)s)[6 * i + 10];  // sequential
        }
    """)
