"""`optimize`: a copy or a new declaration means what the original did, or is not made."""

import pytest

from tests.fixes.checking import change_for, fixed


def product(statement):
    return f"""
        void f(int n, unsigned *restrict c, unsigned *restrict a, unsigned *restrict b) {{
          unsigned char *bytes = (unsigned char *)b;
          int *as_int = (int *)c, at = 0;
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              for (int k = 0; k < n; k++) {{ {statement}; }}
          (void)bytes, (void)as_int, (void)at;
        }}
    """


def is_reordered(text):
    return b"scoplens:" in change_for("optimize", text).text


@pytest.mark.parametrize(
    "statement",
    [
        "c[i * n + j] += a[i * n + k] * *(unsigned *)&bytes[4 * (k * n + j)]",
        "c[i * n + j] = as_int[i * n + j] / 4 - a[i * n + k] * b[k * n + j]",
    ],
    ids=["wider", "signed"],
)
def test_an_element_that_is_read_as_another_type_stays_in_memory(statement):
    calls = ["f(37, (void *)ints, (void *)more, (void *)(more + 2000)), 0"]
    assert "scoplens:" in fixed("optimize", product(statement), calls=calls)


@pytest.mark.parametrize(
    "statement",
    [
        "c[i * n + j] += a[i * n + k] * WORD bytes[4 * (k * n + j)]",
        "do { int at = j; c[i * n + at] += a[i * n + k] * b[k * n + at]; } while (0)",
    ],
    ids=["hidden-cast", "own-variable"],
)
def test_an_element_is_not_copied_without_what_surrounds_it(statement):
    assert not is_reordered("#define WORD *(unsigned *)&\n" + product(statement))


def row_sums(factor):
    return f"""
        #define BYTES(x) sizeof(__typeof__(x))
        #define SUM_BYTES BYTES(sum)
        #define SPELLED(x) (x + sizeof #x)
        void f(int n, const float *restrict a, float *restrict out) {{
          for (int i = 0; i < n; i++) {{
            float sum = 0;
            for (int j = 0; j < n; j++) sum += a[i * n + j];
            out[i] = sum * {factor};
          }}
        }}
    """


@pytest.mark.parametrize(
    "factor", ["BYTES(sum)", "SUM_BYTES", "SPELLED(sum)", "sizeof(char[sizeof sum])"]
)
def test_a_variable_with_a_hidden_use_does_not_become_an_array(factor):
    assert not is_reordered(row_sums(factor))


def test_uses_that_the_tree_shows_are_no_obstacle():
    assert "sizeof sum[" in fixed("optimize", row_sums("sizeof sum * BYTES(n)"))


def columns(before, body):
    return f"""
        #define ALIGNED __attribute__((aligned(64)))
        #define BOTH(x, y) x, other = y
        #define LAST n - 1
        typedef int word;
        void f(int n, int *restrict a, int *restrict b) {{
          word t, other;
          {{
            {before}
            for (int j = 0; j < n; j++)
              for (int i = 0; i < n; i++) {{ {body} }}
          }}
        }}
    """


PAIR = "w[0] = b[i * n + j]; w[1] = i; a[i * n + j] = w[0] - w[1];"


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("_Alignas(64) int w[2];", PAIR),
        ("int w[2] ALIGNED;", PAIR),
        ("", f"ALIGNED int w[2]; {PAIR}"),
        ("int w[2], *p;", "p = w; p++; w[0] = b[i * n + j]; w[1] = i; a[i * n + j] = w[0] - *p;"),
    ],
    ids=["alignas", "attribute", "inside", "pointer"],
)
def test_a_variable_is_declared_again_only_as_it_was(before, body):
    assert not is_reordered(columns(before, body))


def test_a_local_type_does_not_narrow_a_variable_from_before_it():
    text = columns("typedef char word;", "t = 9 * b[i * n + j]; a[i * n + j] = t;")
    assert "scoplens:" in fixed("optimize", text, calls=["f(37, ints, more), 0"])


def test_a_local_type_serves_the_variables_after_it():
    assert is_reordered(columns("typedef char byte; byte w[2];", PAIR))


def test_a_comma_from_a_macro_declares_nothing():
    body = "t = BOTH(b[i * n + j], i); a[i * n + j] = t * other;"
    assert "scoplens:" in fixed("optimize", columns("", body), calls=["f(37, ints, more), 0"])


def test_a_definition_may_measure_its_own_variable():
    body = "int *row = (int *)((char *)a + i * n * (int)sizeof *row); row[j] += i;"
    assert "sizeof *row" in fixed("optimize", columns("", body)).partition("else")[0]


def test_a_part_of_a_macro_is_not_taken_for_its_value():
    assert "LAST ==" not in fixed("optimize", columns("", "a[i * n + j] += b[LAST * 2];"))


def test_lanes_do_not_share_an_array_from_before_the_nest():
    body = "for (int k = 0; k < 2; k++) w[k] = b[i * n + j] + k; a[i * n + j] = w[0] - w[1];"
    result = fixed("optimize", columns("int w[2];", body))
    assert "scoplens:" in result
    assert "omp simd" not in result
