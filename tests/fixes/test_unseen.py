"""`restrict` is refused where a second name, or a call outside any expression, may break it."""

import pytest

from tests.fixes.test_promises import COPY, reasons

BOTH = "int both(float *p, float *q) { f(p, q); return 1; }\n"


@pytest.mark.parametrize(
    "callers",
    [
        'extern float c[16] __asm__("a"); void g(void) { f(c, a); }',
        'extern float c[16] __asm__("x"), d[16] __asm__("x"); void g(void) { f(c, d); }',
        'void h(float *, const float *) __asm__("f"); void g(void) { h(a, a); }',
        "extern float c[16];\n#pragma weak c = a\nvoid g(void) { f(c, a); }",
        "void h(float *, const float *);\n#pragma weak h = f\nvoid g(void) { h(a, a); }",
        BOTH + "void g(void) { int rows[both(a, a)]; }",
        BOTH + "void g(void) { both(a, b); int rows[both(a, a)]; }",
        BOTH + "void g(int rows[both(a, a)]) {}",
        BOTH + "long g(void) { return sizeof(int[both(a, a)]); }",
        """void end(float **p) { f(*p, a); }
           void g(void) { float *p __attribute__((cleanup(end))) = a; }""",
    ],
)
def test_what_no_expression_shows_is_refused(callers):
    assert "cannot be checked" in reasons(COPY + callers)["out"]


@pytest.mark.parametrize(
    "callers",
    [
        'extern float c[16] __asm__("other"); void g(void) { f(c, a); __asm__("nop"); }',
        "#pragma weak g\nvoid g(void) { f(a, b); }",
        "void g(int n) { float rows[n + 8]; f(rows, a); }",
        '#include <stdio.h>\nvoid g(void) { if (scanf("%f", a)) f(b, a); }',
    ],
)
def test_a_label_or_a_size_that_hides_nothing_is_accepted(callers):
    assert not reasons(COPY + callers)


@pytest.mark.parametrize(
    ("declaration", "name", "is_refused"),
    [
        ("float *get(int);", "get", True),
        ("__attribute__((malloc)) float *get(int);", "get", False),
        ("void *xmalloc(size_t);", "xmalloc", False),
    ],
)
def test_two_results_of_one_function_may_be_one_object(declaration, name, is_refused):
    code = f"{COPY}{declaration} void g(void) {{ f({name}(64), {name}(64)); }}"
    assert bool(reasons(code)) == is_refused
