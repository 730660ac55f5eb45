"""Clauses, guards, regions and thresholds of `parallelize`."""

import platform

import pytest

from tests.fixes.checking import assert_same_behaviour, change_for, fixed, refusal, with_main


def pragmas(text):
    lines = text.replace("\\\n", "").splitlines()
    return [" ".join(line.split()[2:]) for line in lines if line.strip().startswith("#pragma omp")]


def parallelized(text, **request):
    return pragmas(fixed("parallelize", text, **request))


def test_a_plain_nest_gets_one_line():
    text = """
        void f(int n, int m, int *a) {
          int i, j;
          for (i = 0; i < n; i++)
            for (j = 0; j < m; j++)
              a[i * m + j] += i - j;
        }
        """
    result = fixed("parallelize", text, calls=["f(30, 7, ints), 0", "f(0, 7, ints), 0"])
    assert result.splitlines()[2] == "  #pragma omp parallel for private(j) firstprivate(m)"
    assert result.count("\n") == 7


def test_values_that_are_read_afterwards_are_kept():
    text = """
        int f(int n, int m, int *a) {
          int i, j = -1;
          for (i = 0; i < n; i++)
            for (j = 0; j < m; j++)
              a[i * m + j] += i - j;
          return i * 1000 + j;
        }
        """
    calls = [f"f({n}, {m}, ints)" for n in (-1, 0, 1, 20) for m in (0, 5)]
    assert parallelized(text, calls=calls) == ["parallel for firstprivate(j, m) lastprivate(j)"]


def test_a_scratch_array_is_private():
    text = """
        void f(int n, int a[][8]) {
          int scratch[8];
          for (int i = 0; i < n; i++) {
            for (int j = 0; j < 8; j++) scratch[j] = a[i][j];
            for (int j = 0; j < 8; j++) a[i][j] = scratch[7 - j];
          }
        }
        """
    assert parallelized(text, calls=["f(99, (void *)ints), 0"]) == ["parallel for private(scratch)"]


@pytest.mark.parametrize(
    "text",
    [
        "void f(int n, int *restrict a) { int t, *p = &t;\n"
        " for (int i = 0; i < n; i++) { t = a[i]; a[i] = *p + 1; } }",
        "int t; static int get(void) { return t; }\n"
        "void f(int n, int *restrict a) { for (int i = 0; i < n; i++) { t = i; a[i] = get(); } }",
        "_Thread_local int k;\n"
        "void f(int n, int *restrict a) { for (int i = 0; i < n; i++) a[i] = k; }",
        "int k;\n#pragma omp threadprivate(k)\n"
        "void f(int n, int *restrict a) { for (int i = 0; i < n; i++) a[i] = k; }",
        "#include <fenv.h>\nvoid f(int n, float *a) { fesetround(FE_UPWARD);\n"
        " for (int i = 0; i < n; i++) a[i] /= 3; }",
        "int f(int n, const int *a) { int any = 0;\n"
        " for (int i = 0; i < n; i++) any = any || a[i]; return any; }",
    ],
    ids=["pointer", "helper", "thread-local", "threadprivate", "rounding mode", "short circuit"],
)
def test_refuses_what_other_threads_would_see_differently(text):
    assert refusal("parallelize", text)


def test_an_overlap_test_rides_in_the_if_clause():
    text = """
        void f(int n, int *dst, const int *src) {
          for (int i = 0; i < n; i++)
            dst[i] = src[i] + 1;
        }
        """
    calls = [f"f(100, ints + {at}, ints + 100), 0" for at in (0, 1, 99, 100, 101, 199, 200)]
    result = fixed("parallelize", text, calls=calls)
    assert result.count("for (int i") == 1
    assert "schedule(static)" in result
    assert "DISJOINT(dst, n * sizeof *dst, src, n * sizeof *src)" in result


def test_a_bound_that_may_be_written_keeps_the_original_loop():
    text = """
        void f(const int *size, int *out) {
          for (int i = 0; i < *size; i++)
            out[i] = 2 * i;
        }
        """
    result = fixed("parallelize", text, calls=["f(more, ints), 0", "f(ints + 1, ints), 0"])
    assert result.count("for (int i") == 2


def test_nothing_is_read_ahead_of_an_empty_loop():
    text = """
        struct view { int *data, start; };
        void f(int n, const struct view *v) {
          for (int i = 0; i < n; i++)
            v->data[v->start + i] += i;
        }
        """
    calls = ["f(0, 0), 0", "f(9, &(struct view){ints, 3}), 0"]
    assert parallelized(text, calls=calls, min_work=5)


def test_an_excluded_error_block_may_return():
    text = """
        #include <stdio.h>
        int f(int n, int room, int *a) {
          for (int i = 0; i < n; i++) {
            if (i >= room) {
              printf("full at %d\\n", i);
              return -1;
            }
            a[i] += i;
          }
          return 0;
        }
        """
    assert parallelized(text, calls=["f(50, 50, ints)", "f(50, 20, ints)", "f(0, 0, ints)"])


SUM = """
    float f(int n, const float *a) {
      float sum = 0;
      for (int i = 0; i < n; i++)
        sum += a[i];
      return sum;
    }
    """


def test_rounding_changes_only_on_request():
    assert "--reassociate" in refusal("parallelize", SUM)
    expected = ["parallel for reduction(+: sum)"]
    assert parallelized(SUM, reassociate=True, calls=["f(99, floats)"]) == expected
    assert parallelized(SUM, flags=["-ffast-math"]) == expected


def test_a_logical_reduction_must_start_as_0_or_1():
    text = """
        int f(int n, int start, const int *a) {
          int all = %s;
          for (int i = 0; i < n; i++)
            all = a[i] < 99 && all;
          return all;
        }
        """
    calls = [f"f({n}, {start}, ints)" for n in (0, 5, 999) for start in (0, 5)]
    assert parallelized(text % "start != 0", calls=calls) == ["parallel for reduction(&&: all)"]
    assert "if (all == 1)" in fixed("parallelize", text % "1")
    assert "true value" in refusal("parallelize", text % "start")


def test_a_section_that_is_surely_accessed_is_reduced():
    text = """
        void f(int n, int a[][16], int *restrict sum) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < 16; j++)
              sum[j] += a[i][j];
        }
        """
    calls = ["f(99, (void *)ints, more), 0", "f(0, 0, 0), 0"]
    assert parallelized(text, calls=calls) == ["parallel for reduction(+: sum[0:16])"]


HISTOGRAM = """
    void f(int n, const unsigned char *pixel, int *restrict bin) {
      for (int i = 0; i < n; i++)
        bin[pixel[i]]++;
    }
    """


def test_bins_of_unknown_extent_are_updated_atomically():
    calls = ["f(4000, (unsigned char *)ints, more), 0"]
    assert parallelized(HISTOGRAM, calls=calls) == ["parallel for", "atomic"]
    assert "atomic" in refusal("parallelize", HISTOGRAM, min_work=None)


@pytest.mark.parametrize(("mask", "is_refused"), [("MASK", False), ("3", True)])
def test_an_atomic_update_spells_its_element_alike_on_both_sides(mask, is_refused):
    text = f"""
        #define MASK 3
        void f(int n, int *restrict bins, const int *restrict a, int base) {{
          for (int i = 0; i < n; i++) bins[a[i] + MASK] = bins[a[i] + {mask}] + base;
        }}
    """
    change = change_for("parallelize", text)
    assert (b"omp atomic" not in change.text) == is_refused == (not change.edits)


def test_a_short_outer_loop_is_collapsed():
    text = """
        void f(int n, int m, int *a) {
          int c, i, j;
          for (c = 0; c < 3; c++)
            for (i = 0; i < n; i++)
              for (j = 0; j < m; j++)
                a[(c * n + i) * m + j] += c + i - j;
        }
        """
    calls = ["f(9, 7, ints), 0", "f(0, 7, ints), 0", "f(-2, 7, ints), 0"]
    assert parallelized(text, calls=calls) == [
        "parallel for collapse(2) private(j) firstprivate(n, m)"
    ]


def test_a_dependence_prevents_collapse():
    text = """
        void f(int n, int *a) {
          for (int c = 0; c < 3; c++)
            for (int i = 1; i < 99; i++)
              a[c * 99 + i] += a[c * 99 + i - 1] + n;
        }
        """
    assert parallelized(text, calls=["f(1, ints), 0"]) == ["parallel for firstprivate(n)"]


def test_a_triangular_nest_is_dealt_out_in_turn():
    text = """
        void f(int n, int *a) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < i; j++)
              a[i * n + j] = a[j * n + i];
        }
        """
    assert parallelized(text, calls=["f(50, ints), 0"]) == [
        "parallel for schedule(static, 1) firstprivate(n)"
    ]


def test_a_lone_loop_needs_more_work_than_a_nest():
    lone = "void f(int n, int *a) { for (int i = 0; i < n; i++) a[i] += i; }"
    nest = """void f(int n, int *a) {
        for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i * n + j] += i; }"""
    limits = [
        int(parallelized(text, min_work=None)[0].rstrip(")").split(">= ")[1])
        for text in (lone, nest)
    ]
    assert limits[0] > 5 * limits[1] > 10_000


def test_a_small_loop_gets_threads_only_when_named():
    text = "void f(int *a) { for (int i = 0; i < 100; i++) a[i] = i; }"
    assert "too little work" in refusal("parallelize", text, min_work=None)
    assert parallelized(text, min_work=None, line=1) == ["parallel for"]


ROW = "static void row(int m, int *a) {\n%s\n  for (int j = 0; j < m; j++) a[j] += j;\n}\n"
ROWS = "void f(int n, int m, int *a) {\n%s\n  for (int i = 0; i < n; i++) row(m, a + i * m);\n}\n"
REGION = "#pragma omp parallel for"


def test_the_caller_gets_the_region():
    result = fixed("parallelize", ROW % "" + ROWS % "", calls=["f(9, 9, ints), 0"])
    assert result.count("#pragma") == 1
    assert result.index("#pragma") > result.index("void f")


def test_no_region_goes_inside_or_around_another():
    assert "called from a parallel region" in refusal("parallelize", ROW % "" + ROWS % REGION)
    assert "has a parallel region" in refusal("parallelize", ROW % REGION + ROWS % "")
    text = """
        void f(int n, int a[][8]) {
        #pragma omp parallel for
          for (int i = 0; i < n; i++)
            for (int j = 0; j < 8; j++) a[i][j] = 0;
        }
        """
    assert "already under" in refusal("parallelize", text, line=4)


def test_a_loop_that_differs_under_openmp_is_refused():
    text = """
        #ifdef _OPENMP
        #define FROM(i) (i + 1)
        #else
        #define FROM(i) (i)
        #endif
        void f(int n, int *a) {
          for (int i = 0; i < n; i++) a[i] += a[FROM(i)];
        }
        """
    assert "_OPENMP" in refusal("parallelize", text)
    same = text.replace("(i + 1)", "(i + 0)")
    assert parallelized(same, flags=["-fopenmp"]) == ["parallel for"]


def test_no_test_reads_a_counter_that_another_directive_makes_private():
    text = """
        void f(int k, int *restrict y, int *restrict z) {
          int i;
          if (k < 1) return;
          for (i = 0; i < k; i++) y[i] += i;
          for (i = 0; i < k; i++) z[i] = y[i];
        }
        """
    found = parallelized(text, min_work=10, calls=["f(99, ints, more), 0"])
    assert all("if(k >= " in each for each in found)


def test_the_missing_flag_is_mentioned_once():
    text = ROW.replace("static ", "") % "" + ROW.replace("static void row", "void other") % ""
    assert sum("-fopenmp" in note for note in change_for("parallelize", text).notes) == 1
    assert not change_for("parallelize", text, flags=["-fopenmp"]).notes


def test_a_nest_is_not_refused_for_a_long_guard():
    text = """
        void f(int rows, int left, int right, float *out, const float *in) {
          int at = 0;
          for (int row = 0; row < rows; row++) {
            for (int i = 0; i < left; i++) out[at++] = in[i];
            for (int i = 0; i < right; i++) out[at++] = -in[i];
          }
        }
    """
    assert "const size_t out_size" in fixed("parallelize", text, min_work=None)


def test_a_guard_follows_the_size_of_a_typedef_and_of_a_row():
    text = """
        typedef short sample;
        struct image { sample **rows; };
        void f(int n, int y, struct image *out, const sample *in) {
          for (int x = 0; x < n; x++)
            out->rows[y][x] = in[x + 1];
        }
        """
    image = "&(struct image){(sample *[]){NULL, (sample *)ints}}"
    (pragma,) = parallelized(text, calls=[f"f(99, 1, {image}, (sample *)more), 0"])
    assert "n * sizeof *out->rows[y]" in pragma
    assert "(size_t)in + sizeof *in, n * sizeof *in" in pragma


@pytest.mark.parametrize(
    ("before", "inside", "read", "is_named"),
    [
        ("", "static int m = 1;", "m", False),
        ("", "\nstatic int m = 1;\n", "m", False),
        ("int *p; { static int m = 1; p = &m; }\n", "", "*p", False),
        ("static int m = 1;\n", "", "m", True),
    ],
)
def test_a_guard_never_takes_a_global_for_the_static_of_its_name(before, inside, read, is_named):
    loop = f"for (int i = 0; i < n; i++) {{ {inside} a[i + {read}] = a[i] + 1; }}"
    text = f"int m = 1000;\nvoid f(int n, int *a) {{\n{before}{loop}\n}}\n".encode()
    result = change_for("parallelize", text).text
    assert (b"n <= m" in result) == is_named
    assert_same_behaviour(*(with_main(each, ["f(900, ints), 0"]) for each in (text, result)))


@pytest.mark.parametrize(
    ("variable", "body", "into"),
    [
        ("float t[64]", "t[0] = j; b[j] = t[0];", "t + 1"),
        ("struct { int last; float rest[63]; } t", "t.last = j; b[j] = t.last;", "t.rest"),
    ],
)
def test_a_copy_is_not_written_back_over_stores_through_a_pointer(variable, body, into):
    text = f"""
        {variable};
        void f(int n, float *b) {{
          for (int j = 0; j < n; j++) {{ {body} }}
        }}
    """
    calls = [f"f(60, {into}), ({into})[5]", "f(60, floats), 0"]
    assert "lastprivate(t)" in fixed("parallelize", text, calls=calls)


def test_a_reduction_over_a_whole_array_keeps_pointers_out_of_all_of_it():
    text = """
        int counts[64];
        void f(int n, const short *a, int *b) {
          for (int j = 0; j < n; j++) { if (a[j]) counts[j % 4]++; b[j] = j; }
        }
    """
    assert "counts, sizeof counts" in fixed("parallelize", text)


@pytest.mark.parametrize(
    ("macro", "is_refused"), [("IVDEP", True), ("UNROLL(4)", True), ("WHEN(n > 1)", False)]
)
def test_a_macro_without_code_may_be_another_compilers_pragma(macro, is_refused):
    text = f"""
        #define IVDEP
        #define UNROLL(n)
        #define WHEN(test) if (test)
        void f(int n, int *a) {{
          {macro}
          for (int i = 0; i < n; i++) a[i] = 0;
        }}
    """
    change = change_for("parallelize", text, line=6)
    assert ("may be a pragma" in " ".join(change.notes)) == is_refused == (not change.edits)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the target is one of x86's")
def test_calls_stay_in_a_function_with_its_own_target():
    text = """
        __attribute__((target("avx2"), always_inline)) static inline int g(int x) { return -x; }
        __attribute__((target("avx2"))) void f(int n, int *a) {
          for (int i = 0; i < n; i++) a[i] = g(a[i]);
        }
    """
    assert "'target' attribute" in refusal("parallelize", text)


@pytest.mark.parametrize(
    ("before", "after", "is_refused"),
    [("", "__attribute__((packed))", True), ("#pragma pack(1)", "", True), ("", "", False)],
)
def test_a_packed_member_is_not_updated_atomically(before, after, is_refused):
    text = f"""
        {before}
        struct tally {{ char tag; int counts[99]; }} {after};
        void f(int n, struct tally *restrict s, const int *a) {{
          for (int i = 0; i < n; i++) s->counts[a[i]]++;
        }}
    """
    change = change_for("parallelize", text)
    assert ("cannot be atomic" in " ".join(change.notes)) == is_refused == (not change.edits)


@pytest.mark.parametrize("element", ["long double", "__int128"])
def test_no_reduction_needs_libatomic(element):
    text = f"""
        {element} total(int n, const {element} *a) {{
          {element} s = 1;
          for (int i = 0; i < n; i++) s = a[i] * s;
          return s;
        }}
    """
    assert "libatomic" in refusal("parallelize", text, line=3, reassociate=True)


def test_a_bound_beyond_64_bits_gets_no_guard():
    text = "void f(__int128 n, int *a, int *b) { for (long i = 0; i < n; i++) a[i] = b[i]; }"
    assert "wider integers" in refusal("parallelize", text)


@pytest.mark.parametrize("action", ["parallelize", "simd"])
def test_an_unsigned_counter_strides_to_a_wider_bound(action):
    text = """
        int f(unsigned long m, long n, int *a) {
          for (unsigned j = 0; j < m; j += 2) a[j] = 7;
          for (unsigned j = 1; j <= n; j += 2) a[j] = 9;
          return 0;
        }
    """
    result = fixed(action, text, calls=["f(5, 5, ints)", "f(0, -1, ints)"])
    assert result.count("#pragma omp") == 2
