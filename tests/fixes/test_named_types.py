"""A fix stays right when a type macro, a typedef or an array's size changes later."""

import pytest

from tests.fixes.checking import assert_same_behaviour, fixed, source_of, with_main

TYPES = """
    #ifndef REAL
    #define REAL float
    #endif
    #ifndef M
    #define M 4
    #endif
    typedef REAL *vector;
    static REAL a[1600], b[1600], c[1600];
    static void load(const int *from) {
      for (volatile int i = 0; i < 1600; i++) a[i] = from[i] / 7.0, b[i] = from[i + 1] / 3.0;
    }
    static long digest(void) {
      double total = 0;
      for (volatile int i = 0; i < 1600; i++) total += c[i];
      return (long)(total * 1e9);
    }
"""


def changed_later(action, function, flag, call="f(37, a, b, c)"):
    """The fixed function, once both programs have agreed under the flag."""
    text = f"{TYPES}    {function}"
    calls = [f"load(ints), {call}, digest()"]
    result = fixed(action, text, calls=calls if "struct" in call else None)
    programs = (with_main(each, calls) for each in (source_of(text).text, result.encode()))
    assert_same_behaviour(*programs, flags=[flag])
    return result.partition("void f(")[2]


def product(pointer, total):
    return f"""void f(int n, {pointer} x, {pointer} y, {pointer} z) {{
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {{
          {total} sum = 0;
          for (int k = 0; k < n; k++) sum += x[i * n + k] * y[k * n + j];
          z[i * n + j] = sum;
        }}
    }}
    """


@pytest.mark.parametrize(
    ("pointer", "total", "expected"),
    [
        ("REAL *", "REAL", "REAL y_packed["),
        ("vector", "REAL", "__typeof__(y[0]) y_packed["),
        ("REAL *", "float", "__builtin_types_compatible_p(REAL, float)"),
    ],
    ids=["macro", "typedef", "equal-today"],
)
def test_blocks_and_packed_operands_follow_their_type(pointer, total, expected):
    assert expected in changed_later("optimize", product(pointer, total), "-DREAL=double")


WINDOW = """void f(int n, REAL *restrict x, REAL *restrict y, REAL *restrict z) {
      for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) {
          REAL window[M];
          const REAL *row = x + i * n;
          window[0] = row[j];
          window[1] = y[i * n + j];
          z[i * n + j] = window[0] / window[1];
        }
    }
    """


def test_arrays_and_row_pointers_keep_their_spelling_and_their_size_is_tested():
    new = changed_later("optimize", WINDOW, "-DREAL=double").partition("else")[0]
    assert "REAL window[M];" in new
    assert "const REAL *const row" in new
    assert "sizeof(REAL[M]) <= " in new
    assert "float" not in new


def test_a_hoisted_member_has_the_type_of_its_declaration():
    function = """struct view { int len; REAL *data; };
    void f(struct view *v, unsigned char *out) {
      for (int i = 0; i < v->len; i++) out[i] = v->data[i];
    }
    """
    call = "f(&(struct view){900, a}, (unsigned char *)more)"
    assert "REAL *data = v->data;" in changed_later("hoist", function, "-DREAL=double", call)


@pytest.mark.parametrize(
    "loop",
    ["while (n-- > 0) *z++ = *x++ * 2;", "for (; z < y; z++) *z = 1 / (REAL)3;"],
    ids=["counted", "canonical"],
)
def test_the_start_of_a_pointer_has_its_type(loop):
    function = f"void f(int n, REAL *x, REAL *y, REAL *z) {{\n      {loop}\n    }}\n"
    new = changed_later("parallelize", function, "-DREAL=double", "f(900, a, c + 900, c)")
    assert "REAL *const z_start = z;" in new


def test_the_user_s_own_counters_and_temporaries_are_not_declared_again():
    function = """void f(int n, REAL *x, REAL *y, REAL *z) {
      int i, j;
      REAL t;
      for (j = 0; j < n; j++)
        for (i = 0; i < n; i++) {
          t = x[i * n + j] / 3;
          z[i * n + j] = t * y[i * n + j];
        }
    }
    """
    new = changed_later("optimize", function, "-DREAL=double")
    assert "#pragma omp parallel for private(j, t)" in new
    assert new.count("REAL t") == 1


def test_a_hoist_whose_guard_rests_on_a_signed_type_tests_it():
    text = """
        #ifndef COUNT
        #define COUNT long
        #endif
        struct view { int *data; };
        void f(COUNT n, unsigned char from, int *restrict a, struct view *v) {
          for (int i = from; i < from + n; i++)
            a[i] = v->data[i];
        }
    """
    calls = ["f(-254, 254, NULL, NULL), 0", "f(5, 1, ints, &(struct view){more}), 0"]
    result = fixed("hoist", text, calls=calls).encode()
    programs = (with_main(each, calls) for each in (source_of(text).text, result))
    assert_same_behaviour(*programs, flags=["-DCOUNT=unsigned", "-w"])
