"""Under `--whole-program`, pointers are apart only if every call surely keeps them so."""

import re
from pathlib import Path

import pytest

from scoplens.fixes import staleness
from scoplens.fixes.actions import analyze
from scoplens.fixes.driver import fix
from scoplens.points_to.promises import check_promises
from scoplens.points_to.whole_program import pointers_apart
from scoplens.results.changes import Action, FixRequest
from scoplens.results.reports import Code, Verdict
from scoplens.syntax.tree import read_function
from tests.cli.command import scoplens, write
from tests.fixes.checking import assert_same_behaviour
from tests.points_to.projects import project

PRELUDE = """
#include <assert.h>
#include <stdlib.h>
#include <string.h>
typedef struct pair pair;
struct pair { int n; float *x, *y; };
struct base { float *x; };
struct derived { struct base base; float *y; char name[8]; };
float a[9], b[9];
extern float from_the_linker[];
void unseen(void *), *found(void);
#define NEW malloc(64)
static void *xmalloc(size_t n) { return malloc(n); }
static pair make(void) { pair s = {9, xmalloc(64), xmalloc(64)}; return s; }
static void same(pair *s) { s->y = s->x; }
static void copy(char *to, char *from) { for (int i = 0; i < 8; i++) to[i] = from[i]; }
static void second(int n, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, n);
  same(__builtin_va_arg(list, pair *));
}
static pair *kept(pair *s) { static pair *old; if (old) same(old); return old = s; }
static union either { float *p; } either(void) { return (union either){a}; }
static pair *shared, *wanted;
static void elsewhere(void) { same(shared); }
static void (*hook)(pair *) = same;
#ifdef IN_PLACE
#define REAL double
#define OUTPUT a
#define TRACE(p) dump(p)
#define renamed a
#define KIND union
static float *pool(void) { return a; }
static void tie(pair *s) { same(s); }
static float *chosen = a;
#else
#define REAL float
#define OUTPUT b
#define TRACE(p)
#define KIND struct
static float *pool(void) { return b; }
static void tie(pair *s) {}
static float *chosen = b;
#endif
#ifndef DEFAULT
#define DEFAULT b
#endif
KIND both { float *left, *right; };
static float *renamed = b, *moved = b;
static pair *seen;
static float *early(void) { ONLY(return a;) return b; }
static void clear(pair *s) { float *x = s->x; x[0] = s->n = rand(); }
static void move(void) { ONLY(moved = a; seen->y = a;) }
"""
APART = [
    "F(a, b); F(b, a);",
    "float *p = NEW, *q = xmalloc(64); unseen(p); F(p + 1, q);",
    "pair s = make(); assert(found() && s.n++); F(s.x, s.y);",
    "pair *s = NEW; *s = make(); wanted = s; F(wanted->x, wanted->y);",
    "float **rows = NEW; rows[0] = a; F(rows[0], b);",
    "float *p = realloc(NEW, 99); F(p, a);",
    "float *q = b; ONLY(dump(q); q[0] = 1;) F(a, q);",
    "pair s = {0, a, b}; ONLY(printf(0, s.n);) F(s.x, s.y);",
    "pair s = {0, a, b}; ONLY(clear(&s);) F(s.x, s.y);",
    "F(a, malloc(sizeof(REAL)));",
    "\n#ifndef LIBRARY\nF(a, b);\n#endif\n",
    "float *q = b;\n#if 0\nq = a;\n#endif\nF(a, q);",
]
IN_ANOTHER_BUILD = [
    "float *q = b; ONLY(q = a;) F(a, q);",
    "float *q = b, **to = &q; ONLY(*to = a;) F(a, q);",
    "float *q = b; { ONLY(float *q = a;) F(a, q); }",
    "float *q = a; {\n#ifndef IN_PLACE\nfloat *q = b;\n#endif\nF(a, q); }",
    "pair s = {0, a, b}; ONLY(same(&s);) F(s.x, s.y);",
    "pair s = {0, a, ONLY(1 ? a :) b}; F(s.x, s.y);",
    "F(a, ONLY(1 ? a :) b);",
    "F(a, b); ONLY(F(a, a);)",
    "F(a, OUTPUT);",
    "F(a, DEFAULT);",
    "F(a, renamed);",
    "F(a, chosen);",
    "F(a, pool());",
    "F(a, early());",
    "move(); F(a, moved);",
    "pair s = {0, a, b}; tie(&s); F(s.x, s.y);",
    "pair s = {0, a, b}; TRACE(&s); F(s.x, s.y);",
    "pair s = {0, a, b}; seen = &s; move(); F(s.x, s.y);",
    "KIND both u; u.left = a; u.right = b; F(u.left, u.right);",
]
IN_DOUBT = [
    "F(a, b); F(a, a + 4);",
    "float *p = a, *q = b, *t = p; p = q; q = t; F(p, q);",
    "F(a, found());",
    "F(a, from_the_linker);",
    "F(a, *a ? b : either().p);",
    "F(a, (float *)((size_t)a + 4));",
    "F(a, 1 ? b : (float *)4096);",
    "F(a, b); unseen(F);",
    "F(a, b); void (*call)(float *, float *) = F; call(a, a);",
    "float *q = b;\n#ifdef _OPENMP\nq = a;\n#endif\nF(a, q);",
    "float *p = 0; F(a, p ?: a);",
    'float *q = b; __asm__("" : "+r"(q)); F(a, q);',
    "float *q = b; __atomic_store_n(&q, a, 0); F(a, q);",
    "float *q = b; memcpy(&q, &(float *){a}, 8); F(a, q);",
    "float *p = a, *q = b; char *to = (char *)&q, *from = (char *)&p; copy(to, from); F(p, q);",
    "float *q = b; *(long *)&q = (long)a; F(a, q);",
    "union { long n; float *p; } u = {.p = b}; u.n = (long)a; F(a, u.p);",
    "float *q = b; int row[(q = a, 2)]; F(a, q);",
    "struct derived d = {{a}, b}; ((struct derived *)&d.base)->y = a; F(a, d.y);",
    "struct derived d = {{b}, b}; ((struct base *)&d)->x = a; F(a, d.base.x);",
    "struct derived d = {{a}, b}; ((struct derived *)(d.name - 16))->y = a; F(a, d.y);",
    "pair s = {0, a, b}; (&s.x)[1] = a; F(s.x, s.y);",
    "pair s = {0, a, b}; same(&s); F(s.x, s.y);",
    "pair s = {0, a, b}; unseen(&s); F(s.x, s.y);",
    "pair s = {0, a, b}; hook(&s); F(s.x, s.y);",
    "pair s = {0, a, b}; second(1, &s); F(s.x, s.y);",
    "pair s = {0, a, b}; kept(&s); kept(0); F(s.x, s.y);",
    "pair s = {0, a, b}; shared = &s; elsewhere(); F(s.x, s.y);",
    "pair s = {0, a, b}; size_t n = (size_t)&s; same((pair *)n); F(s.x, s.y);",
    "pair s = {0, a, b}, *p = &s; long n = *(long *)&p; ((pair *)n)->y = a; F(s.x, s.y);",
    "pair s = {0, a, b}; *(pair **)found() = &s; F(s.x, s.y);",
    "float *rows[2]; for (int i = 0; i < 2; i++) rows[i] = NEW; F(rows[0], rows[1]);",
]
GATHER = """void gather(int n, const int *at, const float *x, float *y) {
  for (int i = 0; i < n; i++)
    y[i] = x[at[i] * at[i]];
}
"""
PROTOTYPE = "void gather(int, const int *, const float *, float *);\n"
WRAPPER = PROTOTYPE + "void g(int *at, float *p, float *q) { gather(9, at, p, q); }\n"
MAIN = """#include <stdio.h>
int at[9] = {1, 2};
float a[9] = {1, 2, 3, 4, 5}, b[9];
int main(void) { gather(9, at, a, b); gather(9, at, b, a); printf("%g %g", a[0], b[1]); }
"""


def with_cases(folder, cases):
    text = PRELUDE + "".join(
        f"void f{n}(float *x, float *y) {{ *y = *x; }}\n"
        + re.sub(r"\bF\b", f"f{n}", f"void g{n}(void) {{ {body} }}\n")
        for n, body in enumerate(cases)
    )
    text = re.sub(r"ONLY\((.*?[;:])\)(?= |$)", r"\n#ifdef IN_PLACE\n\1\n#endif\n", text)
    unit = project(folder, {"a.c": text}, whole_program=True)
    assert analyze(unit).compiles
    return unit


def test_what_one_file_proves(tmp_path):
    cases = [*APART, *IN_ANOTHER_BUILD, *IN_DOUBT]
    unit = with_cases(tmp_path, cases)
    assert [body for n, body in enumerate(cases) if pointers_apart(unit, f"f{n}")] == APART


def test_restrict_is_held_against_other_builds_too(tmp_path):
    cases = [*APART[-6:], *IN_ANOTHER_BUILD]
    unit = with_cases(tmp_path, cases)
    promises = [check_promises(unit, read_function(unit, f"f{n}")) for n in range(len(cases))]
    assert [body for body, e in zip(cases, promises, strict=True) if not e.broken] == APART[-6:]
    assert all("'#if'" in each.broken["y"] for each in promises[6:])


@pytest.mark.parametrize(
    "other",
    [
        {"g.c": WRAPPER + "void *table[] = {g};"},
        {
            "g.c": PROTOTYPE
            + "#define CALL(x) x##ther\nfloat c[9]; void g() { CALL(ga)(1, 0, c, c); }"
        },
        {"g.c": "#include <missing.h>\nvoid g(void) { gather(); }"},
        {"g.cpp": "void g() { gather(9, at, a, a); }"},
        {"g.s": "call gather"},
        {"g.c": "#ifdef TEST\nfloat c[9];\nvoid g(void) { gather(9, 0, c, c); }\n#endif"},
        {
            "g.h": "#ifdef TEST\n#define RUN(p) gather(9, 0, p, p)\n#else\n#define RUN(p)\n#endif",
            "g.c": '#include "g.h"\nvoid g(float *p) { RUN(p); }',
        },
    ],
    ids=["unknown arguments", "pasted name", "broken file", "C++", "assembly", "#if", "macro"],
)
def test_another_file_may_leave_it_in_doubt(tmp_path, other):
    files = {"gather.c": GATHER, "main.c": PROTOTYPE + MAIN, **other}
    assert ("x", "y") not in pointers_apart(project(tmp_path, files, whole_program=True), "gather")


def test_an_unused_function_passes_nothing_unless_the_project_is_a_library(tmp_path):
    files = {"gather.c": GATHER, "g.c": WRAPPER, "main.c": PROTOTYPE + MAIN}
    assert ("x", "y") in pointers_apart(project(tmp_path, files, whole_program=True), "gather")
    files["main.c"] = files["main.c"].replace("main", "run")
    assert not pointers_apart(project(tmp_path, files, whole_program=True), "gather")


def test_a_program_among_several_has_the_functions_beside_its_main(tmp_path):
    runs = "void run(void);\nint main(void) { run(); }"
    files = {
        "gather.c": GATHER + "float *input(), b[9]; void run() { gather(0, 0, input(), b); }",
        "one.c": "float a[9]; float *input(void) { return a; }\n" + runs,
        "two.c": "int main(void) {}",
    }
    assert ("x", "y") in pointers_apart(project(tmp_path, files, whole_program=True), "gather")
    files["two.c"] = runs
    assert not pointers_apart(project(tmp_path, files, whole_program=True), "gather")


def test_check_names_the_loops_that_the_promise_would_settle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project(tmp_path, {"gather.c": GATHER, "main.c": PROTOTYPE + MAIN})
    assert "makes the loop at gather.c:2 parallel" in scoplens("check", "gather.c").stderr
    write("main.c", PROTOTYPE + MAIN.replace("b, a)", "b, b)"))
    assert "--whole-program" not in scoplens("check", "gather.c").stderr


def test_members_rows_and_globals_need_no_test(tmp_path):
    text = """#include <stdlib.h>
    struct grid { int n; float *new, **old; };
    int count;
    void step(struct grid *g) { for (int i = 0; i < g->n; i++) g->new[i] = g->old[i][1]; }
    void fill(int *p) { for (int i = 0; i < count; i++) p[i] = i; }
    int main(void) {
      struct grid g = {1, malloc(64), malloc(64)};
      g.old[0] = malloc(64);
      step(&g);
      fill(malloc(64));
    }"""
    loops = analyze(project(tmp_path, {"a.c": text}, whole_program=True)).loops
    assert [(e.verdict, e.promises) for e in loops] == [
        (Verdict.PARALLEL, ("--whole-program",))
    ] * 2
    assert all(
        e.verdict != Verdict.PARALLEL for e in analyze(project(tmp_path, {"a.c": text})).loops
    )


def test_a_fix_says_so_and_is_stale_once_a_caller_breaks_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gather.c", GATHER)
    write("main.c", PROTOTYPE + MAIN)
    assert "--whole-program makes this loop parallel" in scoplens("show", "gather.c:2").stderr
    fix = ("fix", "gather.c", "--action", "parallelize", "--min-work", "0")
    assert "relies on your promise '--whole-program'" in scoplens(*fix, "--whole-program").stderr
    fixed = Path("gather.c").read_text()
    assert "omp parallel for" in fixed and "DISJOINT" not in fixed
    assert_same_behaviour((GATHER + MAIN).encode(), (fixed + MAIN).encode())
    scoplens("check", "gather.c")
    write("main.c", PROTOTYPE + MAIN.replace("b, a)", "b, b)"))
    assert "[stale-fix]" in scoplens("check", "gather.c", status=1).stdout


def test_the_configuration_makes_the_promise(tmp_path):
    settings = "version: 1\nwhole-program: true\n"
    files = {"gather.c": GATHER, "main.c": PROTOTYPE + MAIN, ".scoplens.yaml": settings}
    (loop,) = analyze(project(tmp_path, files)).loops
    assert loop.summary.endswith("is parallel. That rests on your promise '--whole-program'.")


def test_a_stale_fix_names_the_overlap_and_blames_callers_only_for_that(tmp_path):
    text = """int twice(int);
    void step(int w, int h, int *x, int *y) { for (int i = 0; i < w * h; i++) y[i] = twice(x[i]); }
    int a[9], b[9];
    int main(void) { step(3, 3, a, b); }"""
    files = {"a.c": text, "twice.c": "int twice(int x) { return 2 * x; }"}
    unit = project(tmp_path, files, whole_program=True)
    files["a.c"] = fix(unit, FixRequest(Action.PARALLELIZE, min_work=0)).text.decode()

    def warning(name, old, new):
        edited = project(tmp_path, files | {name: files[name].replace(old, new)})
        return next(e.message for e in analyze(edited).remarks if e.code is Code.STALE_FIX)

    assert re.search("DISJOINT.*callers pass", warning("a.c", "a, b)", "a, a + 1)"))
    assert "callers" not in warning("twice.c", "return 2 * x", "static int n; return n += x")


def test_a_fix_needs_no_new_proof_while_its_callers_keep_the_same_apart(tmp_path, monkeypatch):
    files = {"gather.c": GATHER, "main.c": PROTOTYPE + MAIN}
    unit = project(tmp_path, files, whole_program=True)
    files["gather.c"] = fix(unit, FixRequest(Action.PARALLELIZE, min_work=0)).text.decode()
    files["main.c"] = files["main.c"].replace("gather(9, at, b, a);", "")
    monkeypatch.setattr(staleness, "_kept_reproof", lambda *_: "it has been proven again")
    assert "whole-program" in files["gather.c"]
    assert not analyze(project(tmp_path, files)).warnings
