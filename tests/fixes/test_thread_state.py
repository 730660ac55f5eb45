"""Threads change nothing that the program can see."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from scoplens.api import analyze, fix
from scoplens.other_builds import fix_in_project, objection
from scoplens.project.resolution import Given
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, Source
from tests.engine import unit_of
from tests.fixes.checking import assert_same_behaviour, change_for, fixed, refusal, source_of

ROOTS = """\
double sqrt(double);
void roots(int n, double *a) {
  for (int i = 0; i < n; i++)
    a[i] = sqrt(a[i]);
}
"""
HALVES = ROOTS.replace("sqrt(a[i])", "a[i] / 2")
COUNTS = ROOTS.replace("double *a", "int *a").replace("sqrt(a[i])", "i")
DIE = "void die(void) { perror(0); }\n"
PARALLELIZE = FixRequest(Action.PARALLELIZE, min_work=0)


def why_not(kernel, body, before="", request=PARALLELIZE):
    """The reason that a `main` in another file gives; empty if the kernel gets its fix."""
    main = f"{before}\nint main(void) {{\n{body}\n}}\n"
    project = (Source(Path("main.c"), main.encode()),)
    change = fix(source_of(kernel), Options(), replace(request, project=project))
    return "" if change.edits else " ".join(change.notes)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "errno = 0; roots(n, a); return errno == EDOM;"),
        ("", 'roots(n, a); if (isnan(a[0])) perror("roots");'),
        ("", "roots(n, a); puts(strerror(errno));"),
        ("", 'roots(n, a); warn("roots");'),
        ("", 'roots(n, a); syslog(3, "roots: %m");'),
        ("", "for (;;) { if (errno) break; roots(n, a); }"),
        ("", "again: if (errno) return 1; roots(n, a); goto again;"),
        ("", "roots(n, a); if (n) errno = 0; return errno;"),
        ("", 'roots(n, a); f = fopen("x", "r"); if (f) { return errno; }'),
        ("", 'f = fopen("x", "r"); roots(n, a); if (!f) perror("x");'),
        ("#define FAILED() (errno != 0)", "roots(n, a); return FAILED();"),
        ("#define TRY(x) do { errno = 0; x; if (errno) abort(); } while (0)", "TRY(roots(n, a));"),
        (DIE + "void go(void) { roots(n, a); }", "go(); if (n) die();"),
        (f"{DIE}void check(void) {{ if (isnan(*a)) die(); }}", "roots(n, a); check();"),
        ("void bye(void) { perror(0); }", "atexit(bye); roots(n, a);"),
        ("struct { void (*f)(); } t = {roots};", "errno = 0; t.f(n, a); return errno;"),
        ("int try(void (*f)()) { errno = 0; f(n, a); return errno; }", "try(roots);"),
    ],
)
def test_a_read_of_errno_that_a_math_function_may_reach(before, body):
    assert "the loop may set 'errno', which" in why_not(ROOTS, body, before)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "if (errno) return 1; roots(n, a);"),
        ("", "roots(n, a); errno = 0; n = strtol(s, 0, 0); return errno == ERANGE;"),
        ("", 'roots(n, a); f = fopen("x", "w"); if (!f) { perror("x"); return 1; }'),
        ("", 'roots(n, a); if ((f = fopen("x", "w")) == NULL) err(1, "x");'),
        ("", "roots(n, a); if (fclose(f) == 0) { n = 1; } else { puts(strerror(errno)); }"),
        ("", "for (;;) { roots(n, a); if (write(1, a, n) < 0 && errno != EINTR) break; }"),
        ("", 'roots(n, a); strftime(s, 9, "%m", t); int err = 0; return err;'),
        (DIE, "roots(n, a); a = malloc(n); if (!a) die();"),
        (DIE, "roots(n, a); void *p = connect_camera(); if (!p) die();"),
        (f"{DIE}void parse(void) {{ if (n < 0) die(); }}", "roots(n, a); parse();"),
        ("", 'roots(n, a); if ((f = fmemopen(s, 9, "r")) == NULL) perror(0);'),
        (f"{DIE}void go(float *die) {{ roots(n, die); }}", "go(a);"),
        ("void warn(int n) { }", "roots(n, a); warn(n);"),
        ("#define CHECK(x) if (!(x)) perror(#x)", "roots(n, a); CHECK(a = malloc(n));"),
        ("void go(void) { if (n) perror(0); roots(n, a); }", "go();"),
        ("static void roots(void) { }", "roots(); return errno;"),
    ],
)
def test_other_uses_of_errno_cost_no_threads(before, body):
    assert not why_not(ROOTS, body, before)


def test_starting_threads_may_change_errno():
    assert "starting threads" in why_not(HALVES, "errno = 0; roots(n, a); return errno;")
    assert not why_not(HALVES, "roots(n, a); if (n) die();", DIE)


def test_vectors_keep_errno():
    simd, body = FixRequest(Action.SIMD, min_work=0), "roots(n, a); return errno;"
    assert "'errno'" in why_not(ROOTS, body, request=simd)
    assert not why_not(HALVES, body, request=simd)


@pytest.mark.parametrize(
    "use",
    [
        "fesetround(FE_UPWARD)",
        "fetestexcept(FE_INVALID)",
        "feenableexcept(FE_INVALID)",
        "_MM_SET_FLUSH_ZERO_MODE(1)",
        "_mm_getcsr()",
        '__asm__("ldmxcsr %0" : : "m"(n))',
    ],
)
def test_the_floating_point_environment(use):
    before, body = f"#define SET() {use}\nvoid set(void) {{ SET(); }}", "set(); roots(n, a);"
    assert "floating-point mode" in why_not(HALVES, body, before)
    assert not why_not(COUNTS, body, before)
    assert not why_not(HALVES, "roots(n, a);", f"#define UNUSED() {use}")
    assert not why_not(HALVES, "set();", before)


def test_floating_point_in_a_helper_counts():
    text = "static int half(int x) { return x / 2.1; }\n" + COUNTS.replace("= i;", "= half(i);")
    assert "fesetround" in why_not(text, "fesetround(1); roots(n, a);")


def test_access_to_the_environment_is_declared():
    assert "left alone" in refusal("parallelize", f"#pragma STDC FENV_ACCESS ON\n{HALVES}", line=4)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "roots(n, a); if (!fork()) { roots(n, a); _exit(0); }"),
        ("", "daemon(0, 0); roots(n, a);"),
        ("", "for (;;) { roots(n, a); if (fork() > 0) exit(0); }"),
        ("", "p = fork(); if (p == 0) { if (n) exit(0); } roots(n, a);"),
        ("void detach(void) { if (fork()) exit(0); }", "detach(); roots(n, a);"),
        ("void spawn(void (*f)()) { if (!fork()) { f(); exit(0); } }", "spawn(roots);"),
        ("void own(void) {\n#pragma omp parallel\n;}", "roots(n, a); if (!fork()) own();"),
    ],
)
def test_a_child_that_may_start_threads(before, body):
    assert "fork" in why_not(COUNTS, body, before)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "roots(n, a); daemon(0, 0);"),
        ("", 'if (fork() == 0) execlp("ls", "ls", 0); roots(n, a);'),
        ("", "switch (fork()) { case 0: execv(s, v); _exit(1); default: roots(n, a); }"),
        (
            "void run(void) { int p = fork(); if (p < 0) return; if (!p) { execv(s, v); } }",
            "for (;;) { roots(n, a); run(); }",
        ),
    ],
)
def test_a_child_that_does_not(before, body):
    assert not why_not(COUNTS, body, before)


def test_optimize_keeps_its_order_without_threads():
    kernel = """
        void roots(int m, int n, float *a) {
          for (int j = 0; j < n; j++)
            for (int i = 0; i < m; i++)
              a[i * n + j] *= 2;
        }
        int daemon(int, int);
        void serve(float *a) { daemon(0, 0); roots(9, 9, a); }
        """
    assert "omp parallel" not in fixed("optimize", kernel)


@pytest.mark.parametrize("has_database", [False, True])
def test_the_project_is_read_from_the_disk(tmp_path, has_database):
    (kernel := tmp_path / "kernel.c").write_text(ROOTS)
    (tmp_path / "check.h").write_text("#define FAILED errno\n")
    (main := tmp_path / "main.c").write_text("int main(void) { roots(0, 0); }\n")
    if has_database:
        entries = [
            {"directory": str(tmp_path), "file": name, "command": f"cc -c {name}"}
            for name in ("kernel.c", "main.c")
        ]
        (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    source, given = Source(kernel, kernel.read_bytes()), Given("the test", Options())
    change = fix_in_project(unit_of(source, Options()), given, PARALLELIZE)
    assert change.edits
    assert objection(unit_of(source, Options()), given, PARALLELIZE, change) is None
    main.write_text('#include "check.h"\nint main(void) { roots(0, 0); return FAILED; }\n')
    assert (
        "'FAILED' in check.h"
        in fix_in_project(unit_of(source, Options()), given, PARALLELIZE).notes[0]
    )
    assert "'errno'" in objection(unit_of(source, Options()), given, PARALLELIZE, change)


def test_another_program_beside_the_file_does_not_count():
    own = f"{ROOTS}int main(void) {{ roots(0, 0); }}\n"
    assert not why_not(own, "fesetround(1); fork(); roots(n, a); return errno;")


def mirror(declaration="", inside="", length="M"):
    return f"""\
#include <stdio.h>
#include <stdlib.h>
#ifndef M
#define M 10
#endif
{declaration}
void mirror(int n, int m, double *restrict a) {{
  for (int i = 0; i < n; i++) {{
    {inside}
    for (int j = 0; j < {length}; j++) t[j] = a[i * {length} + j];
    for (int j = 0; j < {length}; j++) a[i * {length} + j] = t[{length} - 1 - j];
  }}
}}
int main(void) {{
  double *a = calloc(3 * M, sizeof *a);
  a[2 * M] = 1;
  mirror(3, M, a);
  printf("%g\\n", a[3 * M - 1]);
  free(a);
}}
"""


def test_a_private_array_may_grow():
    text = mirror("static double t[M];")
    result = change_for("parallelize", text, line=8).text
    assert b"sizeof t <= 262144" in result
    assert_same_behaviour(text.encode(), result, flags=["-DM=2000000"])


@pytest.mark.parametrize(
    ("declaration", "inside", "length", "test"),
    [
        ("", "double t[M];", "M", "M <= 32768"),
        ("", "double t[m];", "m", "m <= 32768"),
        ("", "double t[2 * m + M];", "m", "(2 * (double)m + M) <= 32768"),
        ("typedef double row[M];", "row t;", "M", "sizeof(row) <= 262144"),
        ("struct s { double v[M]; };", "struct s s; double *t = s.v;", "M", "sizeof(struct s) <="),
    ],
)
def test_an_array_in_the_body_is_tested(declaration, inside, length, test):
    result = fixed("parallelize", mirror(declaration, inside, length), line=8)
    assert f"if({test}" in result


def test_arrays_that_no_test_can_reach():
    assert "cannot be tested" in refusal("parallelize", mirror("", "double t[m + i];", "m"), line=8)
    assert "too large" in refusal("parallelize", mirror("", "double t[40000];"), line=8)


HELPED = """
    #define M 8
    static int pick(int k, int m) { int t[SIZE]; t[0] = k; t[1] = m; return t[k & 1]; }
    void f(int n, int m, int *a) {
      for (int i = 0; i < n; i++) a[i] = pick(i, m);
    }
    """


def test_an_array_in_a_helper():
    assert "if(M <= 65536)" in fixed("parallelize", HELPED.replace("SIZE", "M"))
    assert "if(" not in fixed("parallelize", HELPED.replace("SIZE", "2"))
    assert "stack" in refusal("parallelize", HELPED.replace("SIZE", "m"))
    assert "stack" in refusal("parallelize", HELPED.replace("SIZE", "99999"))


HISTOGRAM = """\
#include <stdio.h>
#ifndef BINS
#define BINS 16
#endif
long count[BINS];
void tally(int n) {
PRAGMA
  for (int i = 0; i < n; i++)
    count[i % BINS]++;
}
int main(void) {
  tally(3000000);
  printf("%ld\\n", count[BINS - 1]);
}
"""


@pytest.mark.parametrize(
    ("action", "pragma"), [("parallelize", ""), ("repair", "#pragma omp parallel for")]
)
def test_a_global_histogram_is_reduced_whole(action, pragma):
    text = HISTOGRAM.replace("PRAGMA", pragma)
    result = change_for(action, text).text
    assert b"reduction(+: count)" in result
    for bins in (64, 2000000):
        assert_same_behaviour(text.encode(), result, flags=[f"-DBINS={bins}"])


def test_a_repair_tests_the_size_of_an_automatic_array():
    text = """
        void f(int n, int m, int *restrict a) {
          int t[m];
          #pragma omp parallel for
          for (int i = 0; i < n; i++) { t[0] = i; a[i] = t[0]; }
        }
        """
    assert "private(t) if(sizeof t <= 262144)" in fixed("repair", text, calls=["f(9, 2, ints), 0"])
    assert "stack" in refusal("repair", text.replace("parallel for", "parallel\n#pragma omp for"))


@pytest.mark.parametrize(
    ("action", "pragma", "sign", "update"),
    [
        ("parallelize", "", "-", "fmaxf"),
        ("simd", "", "", "fminf"),
        ("repair", "#pragma omp parallel for", "", "fminf"),
    ],
)
def test_an_extreme_may_be_infinite(action, pragma, sign, update):
    text = f"""
        #include <math.h>
        int extreme(int n, const float *restrict x) {{
          float m = {sign}INFINITY;
          {pragma}
          for (int i = 0; i < n; i++)
            m = {update}(m, x[i]);
          return isinf(m) ? -1 : m / 1e30f > 1;
        }}
        """
    calls = ["extreme(0, floats)", "extreme(99, floats)", f"extreme(1, &(float){{{sign}INFINITY}})"]
    assert "reduction(exact_" in fixed(action, text, calls=calls, reassociate=True)
    assert "exact_" not in fixed(action, text.replace("INFINITY", "0.0f"), reassociate=True)


@pytest.mark.parametrize("flags", [(), ("-Wall", "-Werror")])
def test_a_reduction_is_declared_once_and_goes_with_its_last_use(flags):
    function = """
float NAME(int n, const float *x) {
  float m = -INFINITY;
  for (int i = 0; i < n; i++)
    if (x[i] > m) m = x[i];
  return m;
}
"""
    text = f"#include <math.h>\n{function.replace('NAME', 'f')}{function.replace('NAME', 'g')}"
    result, options = text.encode(), Options(flags=flags)
    for line in (5, None):
        result = change_for("parallelize", result, line=line, flags=flags, reassociate=True).text
    assert (result.count(b"declare reduction"), result.count(b"(exact_max: m)")) == (1, 2)
    codes = {each.code for each in analyze(source_of(result), options).remarks}
    assert not codes & {"unverified-directive", "stale-fix"}
    assert fix(source_of(result), options, FixRequest(Action.REVERT)).text == text.encode()


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "#pragma omp parallel for\nfor (k = 0; k < 4; k++) roots(n, rows[k]);"),
        ("void all(void) { roots(n, a); }", "#pragma omp parallel\n{ k = 0; all(); }"),
        ("void all(void) {\n#pragma omp for\nfor (;;) roots(n, a); }", ""),
        ("#define OMP(x) _Pragma(#x)\n#define TEAM OMP(omp parallel)", "TEAM { roots(n, a); }"),
        ("void (*step)(int, int *) = roots;", '_Pragma("omp parallel") step(n, a);'),
    ],
)
def test_a_region_in_another_file_calls_the_function(before, body):
    assert "'roots' is called from a parallel region of" in why_not(COUNTS, body, before)


def test_a_region_in_another_file_that_does_not():
    assert not why_not(COUNTS, "#pragma omp parallel for\nfor (;;) other();\nroots(n, a);")


@pytest.mark.parametrize(
    ("callee", "reason"),
    [
        ("int twice(int i) {\n#pragma omp parallel\n;\nreturn i; }", "has a parallel region"),
        ("int k;\n#pragma omp threadprivate(k)\nint twice(int i) { return k; }", "its own 'k'"),
        ("int twice(int i) { return i * .3; } void up(void) { fesetround(1); }", "'fesetround'"),
    ],
)
def test_a_callee_in_another_file_counts(callee, reason):
    kernel = "__attribute__((const)) int twice(int);\n" + COUNTS.replace("= i;", "= twice(i);")
    assert reason in why_not(kernel, "up(); roots(n, a);", callee)
