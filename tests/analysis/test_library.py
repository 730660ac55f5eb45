"""Whose a function is: a name alone does not make it the C library's."""

from pathlib import Path

import pytest

from scoplens.api import analyze
from scoplens.results.inputs import Options, Source
from tests.analysis.checking import check, messages
from tests.fixes.checking import fixed, refusal

MATH = "#include <math.h>"


def mapping(head, call, verdict):
    return f"""{head}
void f(int n, double *restrict o) {{
  int i;
  for (i = 0; i < n; i++) o[i] = {call}; // {verdict}
}}
""".replace("restrict", "__restrict")


@pytest.mark.parametrize(
    ("head", "call", "flags"),
    [
        ("float maxnum(float, float);", "maxnum(o[i], 1)", ()),
        ("double y1(double);", "y1(i)", ()),
        (f"{MATH}\ndouble y1(double);", "y1(i)", ("-std=c11",)),
        (f"{MATH}\ndouble roundeven(double);", "roundeven(o[i])", ("-std=c11",)),
        (f"{MATH}\ndouble round(double);", "round(o[i])", ("-std=c89",)),
        ("float log(float);", "log(o[i])", ()),
        ("double log(double, double);", "log(o[i], 2)", ()),
        ("double clog(double);", "clog(o[i])", ()),
        ("double log(double);", "log(o[i])", ("-ffreestanding",)),
        ("double fabs(double);", "fabs(o[i])", ("-fno-builtin",)),
        ("double sin(double);", "sin(o[i])", ("-fno-builtin-sin",)),
        ("unsigned abs(unsigned);", "abs(i)", ()),
        ("int abs(int);", "abs(i)", ("-ffreestanding",)),
        ("int memcpy(double *, double *, int);", "memcpy(o + i, o + i, 8)", ()),
        ("/*\n#include <math.h>\n*/ double y1(double);", "y1(i)", ()),
        (f"#if 0\n{MATH}\n#endif\ndouble y1(double);", "y1(i)", ()),
    ],
)
def test_a_users_function_is_opaque(head, call, flags):
    check(mapping(head, call, "unknown // +opaque-call"), *flags)


@pytest.mark.parametrize(
    ("head", "call", "flags"),
    [
        (MATH, "y1(i)", ()),
        (MATH, "sin(i) + fmax(o[i], 1)", ("-fno-builtin",)),
        (MATH, "round(o[i])", ("-std=gnu89",)),
        (f"\ufeff{MATH}\r", "y1(i)", ()),
        ("/* a */ # /* b */ include \\\n<math.h>", "y1(i)", ()),
        ("", "y1(i)", ("-include", "math.h")),
        ("#include <complex.h>", "cabs(clog(o[i]))", ()),
        ("#include <stdlib.h>", "abs(i)", ("-fno-builtin",)),
        ("double sqrt();", "sqrt(o[i])", ("-std=c89",)),
        ("float powf(float, float); double ldexp(double, int);", "powf(i, 2) + ldexp(1, i)", ()),
        ("", "__builtin_exp2(o[i])", ("-std=c89",)),
    ],
)
def test_the_librarys_function_is_known(head, call, flags):
    check(mapping(head, call, "parallel"), *flags)


@pytest.mark.parametrize("linkage", ["static", ""])
@pytest.mark.parametrize(("name", "type_"), [("fabs", "double"), ("abs", "int")])
def test_a_definition_in_the_file_is_followed(linkage, name, type_):
    own = f"{type_} last;\n{linkage} {type_} {name}({type_} x) {{ return last = last * x + 1; }}"
    check(mapping(own, f"{name}(i)", "sequential"))


def test_a_function_named_like_an_intrinsic_is_no_reduction():
    check("""
        float maxnum(float, float) __attribute__((const));
        float peak(int n, const float *x) {
          float m = 0;
          for (int i = 0; i < n; i++) m = maxnum(m, x[i]); // -parallel-loop // -reduction
          return m;
        }
    """)


@pytest.mark.parametrize(("header", "option"), [("math.h", "-I"), ("bessel.h", "-isystem")])
def test_only_the_systems_standard_headers_count(tmp_path, header, option):
    (tmp_path / header).write_text("double y1(double);\n")
    check(mapping(f"#include <{header}>", "y1(i)", "unknown"), f"{option}{tmp_path}")


def test_a_kept_report_goes_with_the_header_that_it_rested_on():
    def verdict(head):
        source = Source(Path("edited.c"), mapping(head, "y1(i)", "").encode())
        return analyze(source, Options()).loops[0].verdict

    assert [verdict(MATH), verdict("double y1(double);")] == ["parallel", "unknown"]


@pytest.mark.parametrize(
    ("head", "call", "code"),
    [
        ("#include <stdlib.h>", "random()", "data-race"),
        ("int random(void);", "random()", "unverified-directive"),
        ("void exit(void);", "exit()", "unverified-directive"),
    ],
)
def test_a_users_function_may_be_a_lock(head, call, code):
    check(f"""
        {head}
        void f(int n) {{
          int t = 0;
        #pragma omp parallel for // +{code}
          for (int i = 0; i < n; i++) {{ {call}; t++; }}
        }}
    """)


def test_a_users_allocator_may_return_any_memory():
    check("""
        void *malloc(int slot);
        void f(int n, int *a) {
          int *b = malloc(1);
          for (int i = 0; i < n; i++) b[i] = a[i + 1]; // conditional
        }
    """)


def test_restrict_is_refused_where_a_users_strdup_may_return_its_argument():
    code = """
        void shift(int n, char *to, const char *from) {
          for (int i = 0; i < n; i++) to[i] = from[i + 1];
        }
        void caller(void) { char text[9] = "abcdefgh"; shift(7, strdup(text), text); }
    """
    assert "restrict" in fixed("restrict", f"\n        #include <string.h>{code}")
    assert "may make 'to' overlap" in refusal("restrict", f"\n        char *strdup(char *);{code}")


@pytest.mark.parametrize(
    ("head", "statement", "is_advised"),
    [
        ("float g(float);", "o[i] = g(o[i])", True),
        ("void g(int);", "g(i)", False),
        ("int g(int);", "g(i)", False),
        ("int g(const double *, int);", "o[i] = g(o, i)", False),
        ("double *g(int);", "o[i] = *g(i)", False),
        ("int g(void);", "o[i] = g()", False),
        ("double g(double, int);", "o[i] = g(0, 1)", False),
        ("struct s { double *p; } s; int g(struct s, int);", "o[i] = g(s, i)", False),
        ("struct s { int v[9]; }; struct s g(int);", "o[i] = g(i).v[0]", False),
        (MATH, "o[i] = lgamma(i)", False),
    ],
)
def test_const_is_advised_only_for_what_may_be_a_function_of_numbers(head, statement, is_advised):
    loop = f"for (int i = 0; i < n; i++) {statement}; // unknown"
    report = check(f"{head}\nvoid f(int n, double *o) {{\n{loop}\n}}")
    (message,) = messages(report, "opaque-call")
    assert ("__attribute__" in message) == is_advised
    assert ("neither reads nor writes any other memory" in message) == is_advised
