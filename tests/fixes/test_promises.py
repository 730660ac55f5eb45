"""Which calls in a file break the promise of a `restrict` parameter."""

from pathlib import Path

import pytest

from scoplens.points_to.promises import check_promises
from scoplens.results.inputs import Options, Source
from scoplens.syntax.tree import read_function
from tests.engine import unit_of

PRELUDE = """
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
struct pair { float *x, *y; };
typedef struct { int n; float left[8], right[8]; } halves;
typedef union { float one[8], other[8]; } either;
float a[16], b[16], *cursor;
"""
COPY = "void f(float *out, const float *in) { for (int i = 0; i < 8; i++) out[i] = in[i]; }\n"


def reasons(code, folder=Path()):
    source, options = Source(folder / "case.c", (PRELUDE + code).encode()), Options()
    return check_promises(
        unit_of(source, options), read_function(unit_of(source, options), "f")
    ).broken


@pytest.mark.parametrize(
    "callers",
    [
        "void g(void) { f(a, b); f(b, a); }",
        "void g(float *p, float *q) { f(p, q); }",
        "void g(struct pair *s) { f(s->x, s->y); }",
        "void g(struct pair s, struct pair t) { f(s.x, t.x); }",
        "void g(halves *h) { f(h->left, h->right + h->n); }",
        "void g(void) { struct pair s = {a, b}; f(s.x, s.y); }",
        "void g(void) { struct pair s = {.y = a, .x = b}, t = s; f(t.x, t.y); }",
        "void g(void) { float *p = malloc(64), *q = calloc(16, 4); f(p + 1, q); }",
        "float *get(void) { return malloc(64); } void g(void) { f(get(), get()); }",
        "void w(float *p, float *q) { f(p, q); } void g(void) { w(a, b); w(b, a); }",
        "float *load(const char *); void g(char *path) { f(load(path), a); }",
        "void g(void) { float *p, *q; posix_memalign((void **)&p, 64, 64); q = a; f(p, q); }",
        "void load(float **, float **, int *);"
        "void g(void) { float *p, *q; int n; load(&p, &q, &n); f(p, q); }",
        "void g(int n) { f(n ? a : NULL, n ? b : NULL); }",
        "void g(void) { cursor = b; f(a, cursor); }",
        "void g(float *p, int n) { f(a + (p - b), b); if (n) g(p, n - 1); }",
    ],
)
def test_calls_that_keep_the_promise(callers):
    assert reasons(COPY + callers) == {}


@pytest.mark.parametrize(
    "callers",
    [
        "void g(void) { f(a + 1, a); }",
        "void g(void) { _Generic(a[0], float: f)(a + 1, a); }",
        "void g(void) { cursor = a; f(__atomic_load_n(&cursor, 0), a); }",
        "float *row(struct pair *); void g(void) { struct pair s = {a}; f(row(&s), a); }",
        "void row(struct pair *, float **);"
        "void g(void) { struct pair s = {a}; float *p; row(&s, &p); f(p, a); }",
        "void find(float *, float **); void g(void) { float *p; find(a, &p); f(p, a); }",
        "void g(float *p) { f(&p[1], p); }",
        "void g(int n) { f(a, n ? b : a); }",
        "void g(void) { float *p = a, *q; q = p++; f(a, q); }",
        "void g(float *p, float *q) { f(p, q); float *t = p; p = q; q = t; q = p; f(p, q); }",
        "void g(struct pair *s) { f(s->x, s->x + 1); }",
        "void g(struct pair *s) { s->y = s->x; f(s->x, s->y); }",
        "void g(either *u) { f(u->one, u->other); }",
        "void g(halves *h) { f(h->left, (float *)h); }",
        "void g(void) { struct pair s = {a, a + 1}; f(s.x, s.y); }",
        "void g(void) { struct pair s[] = {{a, b}, {b, b}}; f(s[1].x, s[1].y); }",
        "void g(void) { struct pair s = {a, a}, t; memcpy(&t, &s, sizeof s); f(t.x, t.y); }",
        "void w(struct pair s) { f(s.x, s.y); } void g(void) { w((struct pair){a, a}); }",
        "struct pair make(void) { struct pair s = {a, a}; return s; }"
        "void g(void) { f(make().x, make().y); }",
        "struct pair s = {a, a}; void g(void) { f(s.x, s.y); }",
        "void set(void) { cursor = a; } void g(void) { f(a, cursor); }",
        "void set(float *p) { cursor = p; } void g(float *p) { set(p); f(p, cursor); }",
        "void set(float **p) { *p = a; } void g(void) { float *p; set(&p); f(a, p); }",
        "float *row(float *m, int i) { return m + i; } void g(void) { f(row(a, 1), a); }",
        "float *row(float *, int); void g(void) { f(row(a, 1), a); }",
        "float *get(void) { static float s[8]; return s; } void g(void) { f(get(), get()); }",
        "void g(float **rows, int i, int j) { f(rows[i], rows[j]); }",
        "void g(void) { f((float *)((uintptr_t)a & ~15), a); }",
        "void g(uintptr_t address) { f((float *)address, a); }",
        "#define IN_PLACE(p) f(p, p)\nvoid g(void) { IN_PLACE(a); }",
        "void w(float *p, float *q) { f(p, q); } void (*hook)(float *, float *) = w;"
        "void g(void) { hook(a, a); }",
        "void g(void) { f(a, ({ float *p = a; p; })); }",
        "void g(float *p) { f(a, p ?: a); }",
        "void g(void) { long n = (long)a; float *p; memcpy(&p, &n, sizeof p); f(p, a); }",
        "void g(void) { float *p = 0; __atomic_store_n(&p, a, 0); f(p, a); }",
        'void g(void) { float *p; __asm__("" : "=r"(p) : "0"(a)); f(p, a); }',
        "void w(float *p, float *q) { f(p, q); } void (*hook)(float *, float *);"
        "void set(void) { hook = w; } void g(void) { hook(a, a); }",
        "struct point { float x, y, z[8]; }; void g(struct point *p) { f(&p->y, &p->x); }",
        "void g(void) { union { long n; float *p; } u; u.n = (long)a; f(u.p, a); }",
        "typedef union { long n; float *p; } word; void g(long n) { word u = {n}; f(u.p, a); }",
    ],
)
def test_calls_that_may_break_it(callers):
    found = reasons(COPY + callers)
    assert "may make 'out' overlap 'in'" in found["out"]
    assert "may make 'in' overlap 'out'" in found["in"]


def test_the_call_is_named_with_the_wrapper_that_it_goes_through():
    code = COPY + "void w(float *p, float *q) { f(p, q); }\nvoid g(void) { w(a, b);\nw(b, b); }"
    assert reasons(code)["out"] == (
        "the call 'w(b, b)' on line 12, by way of the call 'f(p, q)' on line 10,"
        " may make 'out' overlap 'in'"
    )


@pytest.mark.parametrize(
    "callers",
    [
        'extern float c[16] __attribute__((alias("a"))); void g(void) { f(c, a); }',
        'void h(float *, const float *) __attribute__((alias("f"))); void g(void) { h(a, a); }',
    ],
)
def test_an_alias_is_not_followed(callers):
    assert "a second name" in reasons(COPY + callers)["out"]


def test_a_member_is_apart_from_the_next_until_its_address_is_moved():
    code = "void f(int *n, float *p) { for (int i = 0; i < n[0]; i++) *p++ = *n; }"
    assert reasons(code + "void g(halves *h) { f(&h->n, h->left); }") == {}
    code = "void f(int *n, float *p) { n++; *p = *n; }"
    assert reasons(code + "void g(halves *h) { f(&h->n, h->left); }")


def test_inputs_may_overlap_each_other():
    code = "void f(float *out, float *x, float *y) { *out = *x + *y; } void g(void) { f(a, b, b); }"
    assert reasons(code) == {}


@pytest.mark.parametrize(
    ("code", "rival"),
    [
        ("void f(float *out) { *out = b[1]; }", "'b', which 'f' also uses"),
        (
            "float peek(void) { return b[0]; } void f(float *out) { *out = 1; peek(); }",
            "'b', which 'peek' also uses",
        ),
        ("void f(float *out) { *out = *cursor; } void h(void) { cursor = b; }", "'b'"),
        ("void f(float *out) { *out = 1; memset(b, 0, 4); }", "'b', which 'f' also uses"),
        (
            "int order(const void *p, const void *q) { return b[0]; }"
            "void f(float *out) { qsort(out, 8, 4, order); }",
            "'b', which 'order' also uses",
        ),
    ],
)
def test_an_argument_in_a_global_that_the_function_uses(code, rival):
    assert rival in reasons(code + "void g(void) { f(b); }")["out"]
    assert reasons(code + "void g(void) { f(a); }") == {}


def test_an_argument_in_a_structure_that_the_function_uses():
    code = "void f(float *out, halves *h) { out[h->n] = 0; } void g(halves *h) { f(h->left, h); }"
    assert "overlap 'h'" in reasons(code)["out"]


def test_an_argument_that_a_structure_also_points_to():
    code = """void f(float *out, struct pair *s) { *out = *s->x; }
    void g(void) { struct pair s = {a, b}; f(%s, &s); }"""
    assert "overlap 'a'" in reasons(code % "a")["out"]
    assert reasons(code % "b") == {}


@pytest.mark.parametrize(
    "body", ["if (!out) out = in; *out = *in;", "*out = *in; if (*in) f(out + 1, out);"]
)
def test_the_function_can_break_the_promise_itself(body):
    assert "overlap" in reasons(f"void f(float *out, float *in) {{ {body} }}")["out"]


def test_a_pointer_kept_from_an_earlier_call_is_another_way_in():
    code = "void f(float *out) { static float *old; if (old) *out = *old; old = out; }"
    assert "overlap '*old'" in reasons(code)["out"]


@pytest.mark.parametrize("user", ["void *g(void) { return f; }", "void *table[] = {f};"])
def test_calls_through_a_pointer_cannot_be_checked(user):
    assert "its address" in reasons(COPY + user)["out"]


def test_a_call_in_a_header_counts(tmp_path):
    (tmp_path / "h.h").write_text("static inline void twice(float *p) { f(p, p); }\n")
    assert "the call in 'twice'" in reasons(COPY + '#include "h.h"\n', tmp_path)["out"]
