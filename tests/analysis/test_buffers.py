"""A block of the heap from before the loop, which each iteration rewrites before it reads it."""

import pytest

from tests.analysis.checking import check, messages

MALLOC = "double *t = malloc(m * sizeof *t);"


def mirroring(claim, before=MALLOC, inside="", after="free(t);", filled="m"):
    return f"""
        #include <stdlib.h>
        double *kept, *same(double *) __attribute__((const));
        void show(double *);
        double *f(int n, int m, double (*restrict a)[64], double *given) {{
          double *u = 0;
          {before}
          for (int i = 0; i < n; i++) {{  {claim}
            for (int j = 0; j < {filled}; j++) t[j] = a[i][j];
            {inside}
            for (int j = 0; j < m; j++) a[i][j] = t[m - 1 - j];
          }}
          {after}
          return 0;
        }}
    """


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"before": "double *const t = calloc(m + 9, 8); if (!t) return 0; t[0] += 1;"},
        {"inside": "u = t + 1; if (m > 1) u[0] *= 2;"},
        {"after": "t[0] = 1; u = t; free(u);"},
    ],
)
def test_it_is_private(parts):
    (loop, *_) = check(mirroring("// -loop-carried-dependence", **parts)).loops
    assert "'*t'" in loop.summary
    assert [(each.pointer, each.extent.label) for each in loop.buffers] == [("t", "t[0..m)")]


@pytest.mark.parametrize(
    "parts",
    [
        {"filled": "m - 1"},
        {"inside": "if (a[i][0] > 0) continue; t[m] += t[0];"},
        {"before": "double *t = given;"},
        {"before": "double *t = aligned_alloc(64, 512);"},
        {"before": "double *t = n > 9 ? given : malloc(512);"},
        {"before": f"{MALLOC} kept = t;"},
        {"before": f"{MALLOC} u = t;", "inside": "u[0] *= 2;"},
        {"before": f"{MALLOC} u = t + m;", "inside": "a[i][0] = u - t;"},
        {"before": "double *all = malloc(520), *t = all + 1;"},
        {"inside": "u = t;", "after": "free(u);"},
        {"after": "return t;"},
        {"after": "show(t);"},
        {"after": "given[0] = t[0];"},
        {"after": "given[0] = same(t)[0];"},
        {"after": "t = realloc(t, 8); given[0] = t[0];"},
        {"before": f"{MALLOC} for (int r = 0; r < 2; r++) {{ given[r] = t[0];", "after": "}"},
    ],
)
def test_it_is_not(parts):
    report = check(mirroring("// -parallel-loop", **parts))
    assert not [each for each in report.loops if each.buffers and each.verdict != "sequential"]


@pytest.mark.parametrize(
    "directive", ["parallel for", "parallel for firstprivate(t)", "parallel for if(n > 99)"]
)
def test_a_directive_alone_is_a_race_that_no_clause_ends(directive):
    report = check(mirroring("", f"{MALLOC}\n#pragma omp {directive} // +data-race"))
    assert "Adding" not in messages(report, "data-race")[0]
    assert "each thread must allocate its own" in report.repairs[0].obstacle


@pytest.mark.parametrize(
    ("outside", "inside", "is_clean"),
    [
        ("#pragma omp parallel", MALLOC, True),
        ("double *t;\n#pragma omp parallel private(t)", "t = malloc(8 * m);", True),
        (f"{MALLOC}\n#pragma omp parallel firstprivate(t)", "", False),
        ("double *t;\n#pragma omp parallel", "t = malloc(8 * m);", False),
        ("#pragma omp parallel", "u = malloc(8 * m);\n#pragma omp barrier\ndouble *t = u;", False),
        ("#pragma omp parallel", f"{MALLOC}\n#pragma omp single copyprivate(t)\n;", False),
    ],
)
def test_a_region_may_allocate_one_in_each_thread(outside, inside, is_clean):
    before = f"{outside}\n{{\n{inside}\n#pragma omp for"
    report = check(mirroring("// -loop-carried-dependence", before, after="}"))
    loud = [each.code for each in report.remarks if not each.quiet]
    assert {"data-race", "unverified-directive"}.isdisjoint(loud) == is_clean
