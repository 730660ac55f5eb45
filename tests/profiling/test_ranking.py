import json
import shutil
from dataclasses import replace

import pytest

from scoplens import api
from scoplens.profiling.outlines import functions_in
from scoplens.profiling.placing import place
from scoplens.remarks.formats.ranking import render_hot_loops
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, ScoplensError, Source
from tests.profiling.examples import FILES, IDLE, KERNELS, profile_of, store


def found(profile, path, text):
    loops = place(profile, Source(path, text.encode())).loops
    return {e.position.line: (e.share, e.is_outdated) for e in loops if e.share >= 0.01}


def analyze(profile, path, text):
    return api.analyze(Source(path, text.encode()), Options(), profile=profile)


def rows(folder, files):
    sources = [Source(folder / name, files[name].encode()) for name in files if name.endswith(".c")]
    return api.hot_loops([(each, Options()) for each in sources], profile_of(folder, files))


def test_loops_are_read_from_the_tokens():
    text = b"""
struct s { int a; };
old(n) int n; {
  do { f(); } while (0);
  do
    while (n) n--;
  while (g());
#if A
  for (;;) {
#else
  for (n = 0;;) {
#endif
    EACH(x, list) { (void) h(x); }
  }
}
API(void) wrapped(void) { if (a) b(); }
"""
    old, wrapped = functions_in(text)
    assert (old.name, wrapped.name, wrapped.loops) == ("old", "wrapped", [])
    headers = {each.header: each.parent for each in old.loops}
    assert list(headers)[:2] == ["do ... while (g())", "while (n)"]
    assert headers["while (n)"] == 0 and list(headers)[-1] == "EACH(x, list)"


def test_loops_are_found_after_their_lines_have_moved(tmp_path):
    profile, path = profile_of(tmp_path), tmp_path / "kernels.c"
    assert found(profile, path, KERNELS)[8] == (0.6, False)
    moved = "int added;\n" + KERNELS.replace("j++)\n", "j++)  // Each.\n\n")
    assert found(profile, path, moved) == {
        9: (0.6, False),
        10: (0.59, False),
        16: (0.3, False),
        21: (0.09, False),
    }


def test_a_changed_function_keeps_its_shares_and_is_out_of_date(tmp_path):
    profile, path = profile_of(tmp_path), tmp_path / "kernels.c"
    changed = KERNELS.replace("  for (int i", "  while (n > 9) n--;\n  for (int i")
    changed = changed.replace("p < n", "p <= n")
    assert found(profile, path, changed) == {
        9: (0.6, True),
        10: (0.59, True),
        15: (0.3, False),
        20: (0.09, True),
    }


def test_only_what_the_profile_has_seen_unchanged_is_cold(tmp_path):
    def loud(name, text):
        report = analyze(profile, tmp_path / name, text)
        return {each.span.start.line for each in report.remarks if not each.quiet}

    profile = profile_of(tmp_path)
    assert loud("idle.c", IDLE) == loud("idle.c", IDLE + "// More.\n") == {2}  # The race.
    assert 7 in loud("idle.c", IDLE.replace("b[i]", "2 * b[i]"))
    assert 7 in loud("idle.c", IDLE.replace("copy", "another"))
    assert 7 in loud("new.c", IDLE)


def test_a_loop_inside_a_macro_has_the_share_of_its_line(tmp_path):
    text = "#define ZERO(a) for (int i = 0; i < n; i++) a[i] = 0\n"
    text += "void f(int n, int *a) {\n  ZERO(a);\n  a[0] = 1;\n}\n"
    files = {"m.c": text, "run.out": "events: Ir\nfl=m.c\nfn=f\n3 80\n4 20\n"}
    assert [each.share for each in rows(tmp_path, files)] == [0.8]


def test_the_table_has_the_work_first_and_its_drivers_last(tmp_path):
    table = rows(tmp_path, FILES)
    assert [(e.loop.function, e.share, e.is_driver) for e in table] == [
        ("scale", 0.6, False),
        ("scatter", 0.3, False),
        ("prefix", 0.09, False),
        ("steps", 0.905, True),
    ]
    assert table[0].most_gain == pytest.approx(2.5)
    best = [[offer.request.action for offer in each.offers[:1]] for each in table]
    assert best == [[Action.PARALLELIZE], [Action.PROMISE], [], []]


def test_a_parallel_loop_stands_for_its_callees_and_a_time_step_for_none_of_its_nests(tmp_path):
    text = """\
static double row(int n, double x) {
  for (int k = 0; k < n; k++) x = x * x + 1;
  return x;
}
void f(int n, double *a) {
  for (int t = 0; t < n; t++)
    for (int i = 0; i < n; i++)
      a[i] = row(n, a[i]);
}
"""
    costs = "events: Ir\nfl=a.c\nfn=row\n2 99\nfn=f\n8 1\ncfn=row\ncalls=9 1\n8 99\n"
    table = rows(tmp_path, {"a.c": text, "run.out": costs})
    assert [(e.loop.span.start.line, e.is_driver) for e in table] == [(7, False), (6, True)]


def test_fix_leaves_cold_loops_alone_unless_they_are_named_or_race(tmp_path):
    def fixed(name, request):
        source = Source(tmp_path / name, FILES[name].encode())
        return api.fix(source, Options(), request, profile=profile)

    profile = profile_of(tmp_path)
    change = fixed("kernels.c", FixRequest(Action.PARALLELIZE))
    clear, _, rest = change.text.partition(b"void scale")
    assert b"#pragma" not in clear and b"#pragma" in rest
    assert "2 loops are cold" in change.skipped[-1]
    assert fixed("kernels.c", FixRequest(Action.PARALLELIZE, 2)).edits
    assert fixed("idle.c", FixRequest(Action.REPAIR)).edits


def test_a_profile_moves_with_its_project_and_serves_a_copy(tmp_path):
    (first := tmp_path / "first").mkdir()
    stored = store(first)
    assert api.read_profile(stored) == profile_of(first)
    second = shutil.copytree(first, tmp_path / "second")
    assert api.read_profile(second / stored.name).root == second
    assert found(api.read_profile(stored), second / "kernels.c", KERNELS)[8] == (0.6, False)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: text.replace('"share":0.6', '"share":NaN'), "is damaged"),
        (lambda text: text.replace('"number":2', '"number":3'), "is damaged"),
        (lambda text: text.replace("idle.c", "\\u0000"), "is damaged"),
        (lambda text: json.dumps(json.loads(text) | {"files": [3]}), "is damaged"),
        (lambda text: text.replace('"version":1', '"version":2'), "has version 2.*Upgrade"),
        (lambda text: "[" * 100_000, "is not a profile"),
        (lambda text: "{}", "is not a profile"),
    ],
)
def test_a_damaged_or_newer_profile_is_refused(tmp_path, damage, message):
    stored = store(tmp_path)
    stored.write_text(damage(stored.read_text()))
    with pytest.raises(ScoplensError, match=message):
        api.read_profile(stored)


def lines_of(table):
    return [(e.loop.span.start.line, e.is_driver, e.inside and e.inside[1].line) for e in table]


@pytest.mark.parametrize(
    ("call", "expected"),
    [("", [(3, False, None)]), ("report();", [(3, False, None), (4, False, 3)])],
)
def test_an_inner_loop_is_no_second_hot_spot(tmp_path, call, expected):
    text = f"""\
void report(void);
void f(int n, double a[restrict n][n], const int *restrict to) {{
  for (int i = 0; i < n; i++) {{
    for (int j = 0; j < n; j++)
      a[to[i]][j] *= 2;
    {call}
  }}
}}
"""
    costs = "events: Ir\nfl=a.c\nfn=f\n5 100\n"
    assert lines_of(rows(tmp_path, {"a.c": text, "run.out": costs})) == expected


def test_a_loop_that_is_too_small_for_threads_leaves_the_first_row_to_its_caller(tmp_path):
    text = """\
void report(double *);
static void fill(double *a) {
  for (int k = 0; k < 12; k++) a[k] = k;
}
void f(int n, double *a) {
  for (int i = 0; i < n; i++) { fill(a); report(a); }
}
"""
    costs = "events: Ir\nfl=a.c\nfn=fill\n3 99\nfn=f\n6 1\ncfn=fill\ncalls=9 1\n6 99\n"
    table = rows(tmp_path, {"a.c": text, "run.out": costs})
    assert lines_of(table) == [(6, False, None), (3, False, 6)]
    assert "too little work" in table[1].obstacle
    assert Action.PARALLELIZE not in (each.request.action for each in table[1].offers)


def test_the_table_tells_the_original_that_a_fix_has_kept(tmp_path):
    path = tmp_path / "a.c"
    text = "void f(int n, int *y, int *x) {\n  for (int i = 0; i < n; i++) y[i] = x[i];\n}\n"
    fixed = api.fix(Source(path, text.encode()), Options(), FixRequest(Action.SIMD)).text.decode()
    line = fixed.splitlines().index("    /* The original loop. */") + 2
    costs = f"events: Ir\nfl=a.c\nfn=f\n{line} 9\n"
    (row,) = rows(tmp_path, {"a.c": fixed, "run.out": costs})
    outdated = replace(row, loop=replace(row.loop, is_outdated=True))
    table = render_hot_loops(profile_of(tmp_path, {}), [row, outdated], 0, [])
    assert "'simd' has kept beside its new code. It runs where the fix's test fails." in table
    assert "Profile the new code." in table
