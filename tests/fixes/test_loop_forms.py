"""However a loop is written, both directives keep its results and its final values."""

import pytest

from tests.fixes.checking import fixed, fixed_but_not_run, refusal

SIZES = (-3, 0, 1, 2, 7, 64)

# Each is the body of `long f(int n, int m, int *restrict a, const int *restrict b)`.
LOOPS = {
    "while": "int i = 0; while (i < n) { a[i] += i; i++; } return i;",
    "while from a parameter": "while (m < n) { a[m] += m; m += 2; } return m;",
    "do": "int i = 0; do { a[i] += i; } while (++i < n); return i;",
    "do with the step in its body": "int i = 0; do { a[i] += i; i++; } while (i < n); return i;",
    "do counting down": "if (n < 1) return 0; do *a++ = n; while (--n); return *a + n;",
    "no first clause": "int i = m; for (; i < n; i++) a[i] = i; return i;",
    "no third clause": "int i; for (i = 0; i < n;) { a[i] = i; ++i; } return i;",
    "inclusive": "int i; for (i = 1; i <= n; i++) a[i] = i; return i;",
    "downwards": "int i; for (i = n - 1; i >= 0; i--) a[i] = i; return i;",
    "downwards by three": "int i; for (i = n; i > m; i -= 3) a[i] = i; return i;",
    "mirrored test": "int i; for (i = 0; n > i; i = i + 2) a[i] = i; return i;",
    "variable step": "int i; for (i = 0; i < n; i += m) a[i] = i; return i;",
    "not equal": "int i; if (n < 0) return 0; for (i = 0; i != n; i++) a[i] = i; return i;",
    "two bounds": "int i; for (i = 0; i < n && i < m; i++) a[i] = i; return i;",
    "test on a sum": "int i; for (i = 0; i + 1 < n; i += 2) a[i] = a[i + 1]; return i;",
    "test in parentheses": "int i; for (i = 0; (i < n); i++) a[i] = i; return i;",
    "count down in the test": "while (n-- > 0) *a++ = *b++ + n; return *a + *b + n;",
    "unsigned count down": "unsigned u = n & 63; while (u--) a[u] = 1; return u;",
    "only a count": "int i = 0; while (i++ < n) *a++ = 0; return 0;",
    "pointer": "int *p; for (p = a + 8; p < a + 8 + n; p++) *p += 1; return p - a;",
    "pointer by two": "int *p; for (p = a + 8; p < a + 8 + n; p += 2) *p += 1; return p - a;",
    "pointer downwards": "int *p = a + 99; for (int i = 0; i < n; i++, p--) *p = i; return p - a;",
    "pointer downwards under an unsigned counter": (
        "int *p = a + 99; for (unsigned i = 0; i < (n & 63u); i++) *p-- = i; return p - a;"
    ),
    "break if equal": "int i; for (i = 0; i < n; i++) { a[i] = i; if (i == m) break; } return i;",
    "second counter in the body": "for (int i = 0; i < n; i++) { a[m] = i; m += 3; } return m;",
    "second counter in the header": (
        "int i, k; for (i = 0, k = 200; i < n; i++, k -= 2) a[k] = i; return i * 1000 + k;"
    ),
    "two counters declared": "for (int i = 0, k = m; i < n; i++, k++) a[k] = b[i]; return 0;",
    "variable stride": "int k = 0; for (int i = 0; i < n; i++) { a[i] = k; k += m; } return k;",
    "counters that meet": (
        "int i, k; for (i = 0, k = n - 1; i < k; i++, k--) { int t = a[i]; a[i] = a[k]; a[k] = t; }"
        " return i * 1000 + k;"
    ),
    "continue": "int i = 0; while (i < n) { i++; if (b[i] > 50) continue; a[i] = 0; } return i;",
    "break first": "int i; for (i = 0; i < n; i++) { if (i >= m) break; a[i] = i; } return i;",
    "break only": "int i = 0; for (;;) { if (i >= n) break; a[i] = i; i++; } return i;",
    "break last": "int i; for (i = 0; i < n; i++) { a[i] = i; if (i >= m) break; } return i;",
    "break between": (
        "int t = -1, i = 0; while (1) { t = b[i]; if (i >= n) break; a[i++] = t; } return t + i;"
    ),
    "work in the third clause": "int i; for (i = 0; i < n; a[i] = b[i], i++); return i;",
    "start read from memory": "int i; a[5] = 2; for (i = a[5]; i < n; i++) a[i] = 7; return i;",
    "start from itself": "for (m = m - 1; m < n; m++) a[m] = 7; return m;",
    "short": "short i; for (i = 0; i < n; i++) a[i] = i; return i;",
    "byte": "unsigned char c; for (c = 0; c < n; c++) a[c] = c; return c;",
    "byte that wraps": "unsigned char c = m, e = n; for (; c != e; c++) a[c] = 1; return c;",
    "wide bound": "long far = n < 0 ? -4294967290L : n; for (int i = 0; i < far; i++) a[i] = 1;"
    " return 0;",
    "last value": "int t = -1; for (int i = 0; i < n; i++) { t = b[i]; a[i] = t; } return t;",
}


@pytest.mark.parametrize("action", ["parallelize", "simd"])
@pytest.mark.parametrize("name", LOOPS)
def test_keeps_results(name, action):
    head = "long f(int n, int m, int *restrict a, const int *restrict b) {\n  (void)m, (void)b;\n"
    calls = [f"f({n}, {m}, ints, more)" for n in SIZES for m in (1, 5)]
    assert "#pragma omp" in fixed(action, f"{head}  {LOOPS[name]}\n}}\n", calls=calls)


@pytest.mark.parametrize(
    ("header", "arguments"),
    [
        ("i = 1; i < high; i++", ["0, INT_MIN", "0, 9"]),
        ("i = low; i < high; i++", ["INT_MAX, INT_MIN", "-4, 9", "INT_MAX - 3, INT_MAX"]),
        ("i = low; i < high; i += 1000000", ["-2000000000, 2000000000", "2000000000, -2000000000"]),
        ("i = 0; i < high; i += 715827882", ["0, 2147483646"]),
        ("i = high; i > low; i -= 1000000", ["-2000000000, 2000000000", "INT_MAX, INT_MIN"]),
    ],
)
@pytest.mark.parametrize("action", ["parallelize", "simd"])
def test_the_trip_count_does_not_overflow(action, header, arguments):
    text = f"""
        long f(int low, int high) {{
          long sum = low;
          for (int {header})
            sum += i % 7;
          return sum;
        }}
        """
    assert "reduction(+: sum)" in fixed(action, text, calls=[f"f({each})" for each in arguments])


@pytest.mark.parametrize(
    ("action", "loop", "idle"),
    [
        (
            "parallelize",
            "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) *p++ = j;",
            "3, 0",
        ),
        ("parallelize", "while (n-- > 0) for (int j = 0; j < m; j++) *p++ = j;", "3, 0"),
        ("parallelize", "while (n-- > 0) *p++ = m;", "0, 1"),
        ("simd", "while (n-- > 0) *p++ = m;", "0, 1"),
    ],
)
def test_nothing_is_added_to_a_null_pointer_that_stands_still(action, loop, idle):
    text = f"int *f(int n, int m, int *p) {{\n  {loop}\n  return p;\n}}\n"
    fixed(action, text, calls=[f"f({idle}, NULL) == NULL", "f(5, 3, ints) - ints"])


def test_headers_that_mean_more_than_they_show():
    text = """
        #define FIRST n + 2
        #define WIDTH 4
        struct record { int x, y, z; };
        long records(struct record *p, struct record *end) {
          struct record *begin = p;
          for (; p < end; p++) p->x = 1;
          return p - begin;
        }
        long words(int *a, void *end) {
          for (int *p = a; (void *)p < end; p++) *p = 1;
          return 0;
        }
        long macro(unsigned n, unsigned last, int *a) {
          unsigned i;
          for (i = FIRST; i < last; i += 3) a[i] = 1;
          return i;
        }
        long narrowed(int n, int *a) {
          for (unsigned char i = -1; i > n; i--) a[i] = 1;
          return 0;
        }
        long sized(int n, int *a) {
          int k = 1;
          for (int i = 0; i < n; i++, k++) { typedef char row[k]; a[i] = sizeof(row); }
          return 0;
        }
        long hidden(int n, int *a) {
          enum { STEP = 1 };
          int i = 0;
          while (i < n) { enum { STEP = 3 }; a[i] = 1; i += STEP; }
          return i;
        }
        long redefined(int *a) {
          int i;
          for (i = 0; i < WIDTH; i++) {
        #undef WIDTH
        #define WIDTH 9
            a[i] = WIDTH;
          }
          return i;
        }
        """
    calls = ["records((void *)ints, (void *)(ints + 10))", "words(ints, (char *)ints + 10)"]
    calls += ["macro(21, 40, ints)", "narrowed(30, ints)", "sized(9, ints)", "redefined(ints)"]
    calls += ["hidden(20, ints)"]
    assert fixed("parallelize", text, calls=calls).count("#pragma omp") == 7


def test_a_pointer_keeps_its_header_where_it_meets_its_bound():
    text = """
        struct record { int x, y, z; };
        void f(struct record *all, int n, int *first, int *last) {
          struct record *end = &all[n];
          for (struct record *p = all + 1; p < end; p++) p->x = 1;
          for (int *p = first; p < last; p++) *p = 1;
          for (int *p = first; p < (int *)((char *)first + n); p++) *p = 2;
        }
        """
    result = fixed("simd", text, calls=["f((struct record *)more, 41, ints, ints + 99), 0"])
    assert "p < end; p++" in result
    assert "p < last; p++" in result
    assert "p < (int *)" not in result


@pytest.mark.parametrize(
    "header",
    [
        "i = 0, *size = n; i < *size",
        "i = 0, total = n; i < total",
        "i = reset(size); i < *size",
    ],
)
def test_nothing_is_read_before_the_first_clause_has_written_it(header):
    text = f"""
        int total;
        static int reset(int *size) {{ *size = 7; return 0; }}
        void f(int n, int *size, float *a) {{
          int i;
          for ({header}; i++) a[i] = 1;
        }}
        """
    assert "cannot be written before the loop" in refusal("parallelize", text)


def test_what_a_copy_would_break():
    text = "void f(int *size, int *a) { for (int i = 0; i < *size; i++) a[i] = __COUNTER__; }"
    assert "__COUNTER__" in refusal("parallelize", text)


def test_a_sum_in_a_structure_without_an_address():
    text = """
        int f(int *a) {
          register struct { int n; } s = {0};
          for (int i = 0; i < 9; i++) s.n += a[i];
          return s.n;
        }
    """
    assert "atomic" not in fixed("parallelize", text, calls=["f(ints)"])


@pytest.mark.parametrize(
    ("flags", "largest"),
    [
        (["--target=x86_64-linux-gnu", "-I", "arm"], 2**63 - 1),
        (["--target=powerpc-linux-gnu"], 2**31 - 1),
        (["--target=x86_64-w64-mingw32"], 2**31 - 1),
    ],
)
def test_a_bound_is_tested_against_the_range_of_the_target(flags, largest):
    text = "void f(long n, char *a) { for (long i = -5; i < n; i++) a[i + 5] = 0; }"
    result = fixed_but_not_run("parallelize", text, flags=flags, because="it is for other targets")
    guard = result.partition("#pragma")[0]
    assert f"n < {largest - 4}" in guard or f"n <= {largest - 5}" in guard


def test_no_bound_is_written_for_a_narrow_int():
    text = "void f(int n, char *a) { while (n-- > 0) *a++ = 0; }"
    assert "32 bits" in refusal("simd", text, flags=["--target=msp430"])


def test_a_while_loop_becomes_a_for_loop():
    text = """
        void f(int n, int *a) {
          int i = 0;
          while (i != n) {
            a[i] = 0; /* clear */
            i++;
          }
        }
        """
    assert fixed("parallelize", text).splitlines()[3:8] == [
        "    const int i_start = i;",
        "    #pragma omp parallel for",
        "    for (i = i_start; i < n; i++) {",
        "      a[i] = 0; /* clear */",
        "    }",
    ]


def test_the_enclosing_loop_proves_the_count():
    text = """
        void f(int n, int a[][64]) {
          for (int k = 0; k < n; k++)
            for (int j = k + 1; j < n; j++)
              a[k + 1][j] += a[k][j] / 2 + a[k][k];
        }
        """
    result = fixed("parallelize", text, line=3, calls=["f(40, (void *)ints), 0"])
    assert "if (" not in result


def test_a_rewritten_loop_is_c89():
    text = """
        int f(int n, int *a) {
          int i, *p;
          for (i = n, p = a; i > 0; i--, p++) {
            int t = *p;
            *p = t + i;
          }
          return (int)(p - a) + i;
        }
        """
    flags = ("-std=c89", "-pedantic-errors")
    calls = [f"f({n}, ints)" for n in SIZES]
    assert "#pragma omp" in fixed("parallelize", text, flags=flags, calls=calls)


def test_new_names_collide_with_nothing():
    text = """
        #define p_start 3
        int count = 2;
        int f(int n, int i, int *restrict p) {
          while (n-- > 0)
            *p++ = count + i + p_start;
          return n;
        }
        """
    result = fixed("parallelize", text, calls=["f(9, 4, ints)"])
    assert "count2" in result
    assert "p_start2" in result


def test_a_counter_that_only_rewritten_headers_read_draws_no_warning():
    text = """
        void f(unsigned n, unsigned step, int *a, int *b) {
          unsigned left;
          for (left = n; left > 0; left--) { *a = 1; a -= 2; step += 3; }
          for (left = n; left > 0; left--) { *b = (int)step; b -= 2; }
        }
        """
    assert "(void)left;" in fixed("simd", text, calls=["f(9, 1, ints + 99, more + 99), 0"])
