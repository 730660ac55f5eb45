"""`restrict` and threads are held against the callers and callees in other files."""

import subprocess
from pathlib import Path

import pytest

from scoplens.fixes.actions import analyze
from scoplens.fixes.driver import fix
from scoplens.points_to.promises import check_promises
from scoplens.results.changes import Action, FixRequest
from scoplens.results.reports import Code
from scoplens.syntax.tree import read_function
from tests.cli.command import scoplens, write
from tests.points_to.projects import project

F = "void f(float *out, const float *in)"
COPY = F + " {\n  for (int i = 0; i < 8; i++) out[i] = in[i + 1];\n}\n"
HEADER = f"""{F};
struct pair {{ float *x, *y; }};
extern struct pair shared;
void wrap(struct pair *);
#define TWICE(p) f(p, p)
"""
USES = '#include "f.h"\n'
WRAP = USES + "void wrap(struct pair *s) { f(s->x, s->y); }"


def main(body):
    return f"{USES}static float a[9], b[9];\nint main(void) {{ {body} }}\n"


def reason(folder, others):
    unit = project(folder, {"f.c": COPY, "f.h": HEADER, **others})
    return check_promises(unit, read_function(unit, "f")).broken.get("out", "")


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"main.c": main("f(a + 1, a);")}, "'f(a + 1, a)' on line 3 of main.c may make"),
        ({"main.c": main("TWICE(a);")}, "of main.c may make"),
        ({"w.c": WRAP, "main.c": main("struct pair s = {a, a}; wrap(&s);")}, "by way of"),
        (
            {
                "w.c": USES + "float c[9]; struct pair shared = {c, c};",
                "main.c": main("f(shared.x, shared.y);"),
            },
            "may make 'out' overlap 'in'",
        ),
        (
            {
                "w.c": USES + "struct pair *at;\nvoid tie(void) { at->y = at->x; }",
                "main.c": "extern struct pair *at; void tie(void);\n"
                + main("struct pair s = {a, b}; at = &s; tie(); f(s.x, s.y);"),
            },
            "may make 'out' overlap 'in'",
        ),
        ({"w.c": USES + "void *table[] = {f};"}, "'table' may hold its address"),
        (
            {"w.c": USES + "void g(void) { f(missing, 0); }"},
            "w.c may call it, and does not compile",
        ),
        ({"w.cpp": "void g(float *p) { f(p, p); }"}, "w.cpp may call it, and is not C"),
    ],
)
def test_a_call_elsewhere_may_break_the_promise(tmp_path, others, expected):
    assert expected in reason(tmp_path, others)


def test_calls_that_keep_it_or_mean_another_function(tmp_path):
    others = {
        "w.c": WRAP,
        "main.c": main("struct pair s = {a, b}; wrap(&s);"),
        "own.c": f"static {COPY} static float a[9]; void g(void) {{ f(a, a); }}",
        "other.c": f"{COPY} int main(void) {{ float a[9]; f(a, a); }}",
    }
    assert not reason(tmp_path, others)


def test_the_command_changes_the_prototypes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"f.c": USES + COPY, "f.h": HEADER, "g.c": f"{F};\nvoid g(float *p) {{ f(p, 0); }}\n"}
    for name, text in files.items():
        write(name, text)
    restrict = ("fix", "f.c", "--action", "restrict")
    assert "'f.h' still matches" in scoplens(*restrict, "-o", "-").stderr
    patch = scoplens(*restrict, "--diff").stdout
    assert {name: Path(name).read_text() for name in files} == files
    assert "'g.c' is changed too" in scoplens(*restrict).stderr
    assert "float *__restrict out" in Path("f.h").read_text()
    assert "float *restrict out" in Path("g.c").read_text()
    subprocess.run(["gcc", "-Wall", "-Werror", "-fsyntax-only", "f.c", "g.c"], check=True)
    subprocess.run(["patch", "-Rp0"], input=patch, text=True, check=True, capture_output=True)
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize(("size", "has_threads"), [("8", True), ("100000", False), ("i", False)])
def test_a_callees_array_must_fit_on_a_threads_stack(tmp_path, size, has_threads):
    kernel = """__attribute__((const)) int last(int);
    void fill(int n, int *a) {
      for (int i = 1; i < n; i++) a[i] = last(i);
    }"""
    callee = f"int last(int i) {{ int row[{size}]; row[0] = i; return row[0]; }}"
    unit = project(tmp_path, {"fill.c": kernel, "last.c": callee})
    change = fix(unit, FixRequest(Action.PARALLELIZE, min_work=0))
    assert bool(change.edits) == has_threads
    assert has_threads or "'row' in 'last' may be too large" in change.notes[0]


@pytest.mark.parametrize(
    ("region", "code"),
    [
        ("\n{ tally(n, a); }", Code.DATA_RACE),
        (" num_threads(1)\ntally(n, a);", Code.UNVERIFIED_DIRECTIVE),
        ("\ntally(n, a + MINE);", Code.UNVERIFIED_DIRECTIVE),
        ("\n{\n#pragma omp master\ntally(n, a); }", Code.UNVERIFIED_DIRECTIVE),
    ],
)
def test_an_orphaned_loop_races_if_a_whole_team_calls_it(tmp_path, region, code):
    tally = """void tally(int n, int *total) {
    #pragma omp for
      for (int i = 0; i < n; i++) *total += i;
    }"""
    caller = "void tally(int, int *);\nint mine(void);\n#define MINE mine()\n"
    caller += f"void sum(int n, int *a) {{\n#pragma omp parallel{region}\n}}\n"
    remarks = analyze(project(tmp_path, {"tally.c": tally, "sum.c": caller})).remarks
    assert [each.code for each in remarks if each.span.start.line == 2] == [code]
