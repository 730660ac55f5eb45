"""`broken-restrict` is given where a call surely breaks the promise, and nowhere else."""

import json

from scoplens.fixes.actions import analyze
from scoplens.results.reports import Code
from tests.cli.command import scoplens, write
from tests.points_to.projects import project

ADD = """void add(int n, int *restrict sum, const int *restrict x, const int *y) {
  for (int i = 0; i < n; i++) sum[i] = x[i] + y[i];
}
"""
CALLEES = """
#include <assert.h>
struct vec { int n, *data, term[8]; };
void even(int n, int *restrict to, int *from) { for (int i = 0; i < n; i += 2) to[i] = from[i]; }
void spare(int n, int *restrict to, int *from) { if (to != from) while (n--) *to++ = *from++; }
void walk(int n, int *restrict to, int *from) { assert(n > 0); while (n--) *to++ = *from++; }
void maybe(int go, int *restrict to, int *from) { if (!go) return; *to = *from; }
void picky(int *restrict to, int *from) { if (from[1]) *to = *from; }
void swap(int k, int *restrict to, int *from, int *other) { if (k) from = other; *to = *from; }
void tail(int m, int n, int *restrict to, int *from) { for (; m < n; m++) to[m] = from[m]; }
void put(int *restrict to, int *unused) { *to = 1; }
void before(int *to, int *from) { int old = *from; put(to, from); *from += old; }
void wrap(struct vec *to, struct vec *from) { add(to->n, to->data, from->data, 0); }
void inside(int m, int n, int *p, int *q) { add(8, p, p, q); } // broken
int a[200], b[200];
const int none = 0;
"""
CALLS = """
void calls(int n, int k, int *p, struct vec *v, int **rows, int only_zero) {
  int *next = a + 1, *moving = a, empty, zero = 0;
  moving += 100;
  empty = 0;
  add(100, a + 1, a, b); // broken
  add(100, a, b, &a[99]); // broken
  add(n, p, p, b); // broken
  add(2, p + k + 1, p + k, b); // broken
  add(9, next, a, b); // broken
  add(8, v->term, v->term, b); // broken
  add(n, rows[k], rows[k], b); // broken
  wrap(v, v); // broken
  walk(n, p, p); // broken
  even(9, a + 2, a); // broken
  maybe(1, a, a); // broken
  add(100, a, a + 100, b);
  add(100, b, a, a);
  add(1, a + 1, a, b);
  add(0, a, a, b);
  add(zero, a, a, b);
  add(empty, a, a, b);
  add(none, a, a, b);
  if (!only_zero) add(only_zero, a, a, b);
  add(n, p + 4, p, b);
  add(n, p + n, p, b);
  add(9, moving, a, b);
  add(n, rows[k], rows[n], b);
  add(1, (int *)((char *)a + 4), a, b);
  even(99, a + 1, a);
  spare(9, a, a);
  maybe(k, a, a);
  picky(a, a);
  swap(k, a, a, b);
  tail(k, n, a, a);
  put(a, a);
  before(a, a);
  inside(0, 0, a, a + 100);
  (void)sizeof(add(9, a, a, b), 0);
}
"""


def test_only_sure_breaches_are_reported(tmp_path):
    text = ADD + CALLEES + CALLS
    remarks = analyze(project(tmp_path, {"a.c": text})).remarks
    lines = text.splitlines()
    found = [lines[e.span.start.line - 1] for e in remarks if e.code is Code.BROKEN_RESTRICT]
    assert found == [each for each in lines if each.endswith("// broken")]


def test_a_callee_in_another_file_is_never_out_of_date(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = "void add();\nvoid g(int *a) {\n  add(9, a + 1, a, a + 50);\n}\n"
    project(tmp_path, {"g.c": call, "add.c": ADD})
    (report,) = json.loads(scoplens("check", "g.c", "--format", "json", status=1).stdout)["files"]
    (remark,) = report["remarks"]
    assert (remark["code"], remark["severity"], remark["line"]) == ("broken-restrict", "warning", 3)
    assert "written through argument 2 ('a + 1') is also read through" in remark["message"]
    assert [(e["path"][-5:], e["line"]) for e in remark["related"]] == [("add.c", 2)] * 2
    write("add.c", ADD.replace("x[i]", "x[0]"))
    scoplens("check", "g.c")


def test_a_comment_silences_it(tmp_path):
    call = "void g(int *a) {\n  add(9, a, a, a); // scoplens: ignore[broken-restrict]\n}\n"
    report = analyze(project(tmp_path, {"a.c": ADD + call}))
    assert Code.BROKEN_RESTRICT in [each.code for each in report.remarks]
    assert not report.warnings
