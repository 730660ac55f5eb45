"""After an edit, only what it touches is analysed again, and the report is that of a new file."""

from dataclasses import replace

import pytest

from scoplens.checking import units
from scoplens.results.inputs import Options, Source
from tests.engine import analyze

FILE = """\
#include <assert.h>
#include <stdio.h>
#define STEP 1
#define OWN private(t)
typedef float *row;
typedef struct { int n; float *data; } vector;
float table[100], scratch;
float report(float);

static float at(vector v, int i) {
  assert(i < v.n);
  return v.data[i];
}

void copy(vector v, float *out) {
  for (int i = 0; i < v.n; i++)
    out[i] = at(v, i);
}

void shift(float *a, float *b, int n) {
  row x = a, y = b;
  for (int i = 0; i < n; i++)
    x[i] = y[i + STEP];
}

float total(int n) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += table[i];
  for (int i = 0; i < n; i++)
    printf("%f\\n", table[i]);
  return sum;
}

void watch(int n) {
  for (int i = 0; i < n; i++)
    report(table[i]);
}

void square(float *a, int n) {
  float t;
#pragma omp parallel for OWN
  for (int i = 0; i < n; i++) {
    t = scratch = a[i];
    a[i] = t * t;
  }
}
"""
NEW = 'void added(int n) {\n  while (n--)\n    puts("new");\n}\n'
THREADED = "#ifdef _OPENMP\n    a[0] = 1;\n#endif\n    a[i] = t"

EDITS = {
    "lines above all": ("#define STEP", "\n\n\n#define STEP", []),
    "lines between helper and caller": ("void copy", "\n\nvoid copy", []),
    "a function with a string": ("static float at", f"{NEW}static float at", ["added"]),
    "a body": ("sum += table[i]", "sum += table[i]++", ["total"]),
    "columns alone": ("x[i] = y", "x[i]  =  y", ["shift"]),
    "a helper": ("v.data[i];", "v.data[i]++;", ["copy"]),
    "a macro": ("STEP 1", "STEP 0", ["shift"]),
    "a typedef's qualifier": ("*row", "*restrict row", ["shift"]),
    "a member's sign": ("{ int n", "{ unsigned n", ["copy"]),
    "a global's type": ("table[100]", "*table", ["total", "watch"]),
    "a prototype": ("report(float)", "report(float) __attribute__((const))", ["watch"]),
    "a clause's macro": ("OWN private(t)", "OWN", ["square"]),
    "code for OpenMP": ("    a[i] = t", THREADED, ["square", "square"]),
    "threadprivate": (
        "float report",
        "#pragma omp threadprivate(scratch)\nfloat report",
        ["copy", "shift", "total", "watch", "square"],
    ),
}


@pytest.mark.parametrize(("old", "new", "expected"), EDITS.values(), ids=EDITS)
def test_an_edit_costs_only_what_it_touches(tmp_path, monkeypatch, old, new, expected):
    path, edited = tmp_path / "a.c", FILE.replace(old, new).encode()
    before = analyze(Source(path, FILE.encode()), Options())
    fresh = analyze(Source(tmp_path / "b.c", edited), Options())
    analysed, check = [], units.check_function

    def counted(program, name, *rest):
        analysed.append(name)
        return check(program, name, *rest)

    monkeypatch.setattr(units, "check_function", counted)

    after = analyze(Source(path, edited), Options())

    assert after.compiles and after != before
    assert after == replace(fresh, path=after.path)
    assert analysed == expected


def test_a_global_that_moves_below_a_loop_can_no_longer_be_named_in_its_condition(tmp_path):
    caller = """
        static int limit(void);
        void fill(int *a) {
          for (int i = 0; i < limit(); i++) a[i] = 0;
        }
        void between(void) {}
    """
    variable, helper = "int size;\n", "static int limit(void) { return size; }\n"
    verdicts = [
        analyze(Source(tmp_path / "a.c", text.encode()), Options()).loops[0].verdict
        for text in (variable + caller + helper, caller + variable + helper)
    ]
    assert verdicts == ["conditional", "unknown"]
