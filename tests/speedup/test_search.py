"""Which fixes are tried and kept. Builds, runs and fixes are real; shares and times are given."""

from math import prod
from pathlib import Path

import pytest

from scoplens.cli.speedup import _apply
from scoplens.remarks.formats.speedup import render_speedup
from scoplens.results.inputs import ScoplensError
from scoplens.results.places import Position
from scoplens.results.profiles import LoopShare
from scoplens.speedup import driver
from scoplens.speedup.budget import TimeBudget
from scoplens.speedup.workload import ProgramWorkload
from tests.cli.command import scoplens, write
from tests.speedup.programs import request

MAIN = """\
#include <stdio.h>
int a[600][600], b[600][600];
void first(void), second(void);
int main(void) {
  first();
  second();
  printf("%d %d\\n", a[5][7], b[7][5]);
}
"""
FIRST = """\
extern int a[600][600];
void first(void) {
  for (int i = 0; i < 600; i++)
    for (int j = 0; j < 600; j++)
      a[i][j] = i + j;
}
"""
SECOND = FIRST.replace("first", "second").replace("a[", "b[")


@pytest.fixture
def searched(monkeypatch):
    """`loops` are a place, a share and the caller's index. `seconds` is given the patched texts."""

    def search(files, loops, seconds, on_progress=lambda _: None, **settings):
        for name, text in ({"main.c": MAIN, "first.c": FIRST, "second.c": SECOND} | files).items():
            write(name, text)

        def hot_loops(_request, workload, _copy, _budget):
            found = []
            for place, share, caller in loops:
                name, line = place.split(":")
                text = Path(name).read_text().splitlines()[int(line) - 1]
                at = Position(int(line), text.index("for") + 1)
                path, callers = workload.folder / name, () if caller is None else ((caller, share),)
                found.append(LoopShare(len(found), path, path.stem, at, "", share, None, callers))
            return found

        def run(workload, program, _rival=None):
            real_run(workload, program)
            texts = {path.name: text.decode() for path, text in program.texts.items()}
            program.seconds[:] = [seconds(texts)] * len(program.seconds)
            return program.seconds[-1]

        real_run = ProgramWorkload.run
        monkeypatch.setattr(ProgramWorkload, "run", run)
        monkeypatch.setattr(driver, "_hot_loops", hot_loops)
        monkeypatch.setenv("OMP_NUM_THREADS", "2")
        return driver.speed_up(request(**settings), on_progress)

    return search


def factors(**of_file):
    return lambda texts: prod(of_file[name.removesuffix(".c")] for name in texts)


def outcomes(result):
    return {
        (f"{loop.path.name}:{loop.position.line}", each.action, each.outcome, each.together)
        for loop in result.loops
        for each in loop.attempts
        if each.outcome != "refused"
    }


WARM = [("first.c:3", 0.2, None), ("second.c:3", 0.1, None)]


def test_warm_loops_are_timed_together(searched):
    result = searched({}, WARM, factors(first=0.9, second=0.99))
    assert outcomes(result) == {(place, "parallelize", "kept", 2) for place, *_ in WARM}
    assert result.speedup == pytest.approx(1 / 0.9 / 0.99)


def test_hot_loops_that_gain_only_together_are_kept(searched):
    loops = [("first.c:3", 0.5, None), ("second.c:3", 0.4, None)]
    result = searched({}, loops, lambda texts: [1, 1.15, 0.6][len(texts)])
    assert outcomes(result) == {(place, "parallelize", "kept", 2) for place, *_ in loops}


@pytest.mark.parametrize("harm", [1.08, 2])
def test_a_fix_that_does_harm_is_taken_out_of_its_batch(searched, harm):
    result = searched({}, WARM, factors(first=0.9, second=harm))
    assert [each.source.path.name for each in result.files] == ["first.c"]


def test_a_fix_that_changes_the_output_is_taken_out_of_its_batch(searched):
    moved = FIRST.replace("i + j", "__LINE__")
    result = searched({"first.c": moved}, WARM, factors(first=0.5, second=0.9))
    assert [each.source.path.name for each in result.files] == ["second.c"]
    assert "the output changes: line 1 of standard output is '5 12'" in result.loops[0].obstacle


@pytest.mark.parametrize(("outer", "kept"), [(0.5, "first.c"), (0.97, "second.c")])
def test_a_callee_gets_threads_only_in_place_of_its_caller(searched, outer, kept):
    files = {
        "first.c": "extern int a[600][600];\nvoid second(int n, int *row);\nvoid first(void) {\n"
        "  for (int i = 0; i < 600; i++)\n    second(600, a[i]);\n}\n",
        "second.c": "void second(int n, int *row) {\n"
        "  for (int j = 0; j < n; j++)\n    row[j] = j;\n}\n",
        "main.c": MAIN.replace("  second();\n", "").replace(", second(void)", ""),
        "Makefile": "",
    }

    def seconds(texts):
        threaded = {name: text for name, text in texts.items() if "omp parallel" in text}
        assert len(threaded) <= 1
        return factors(first=outer, second=0.6)(threaded)

    result = searched(files, [("first.c:4", 0.9, None), ("second.c:2", 0.9, 0)], seconds)
    assert [each.source.path.name for each in result.files] == [kept]


@pytest.mark.parametrize(("reordered", "kept"), [(0.49, "parallelize"), (0.4, "optimize")])
def test_a_larger_diff_must_be_clearly_better(searched, reordered, kept):
    def seconds(texts):
        return (reordered if "1: optimize" in texts["first.c"] else 0.5) if texts else 1

    columns = FIRST.replace("a[i][j]", "a[j][i]")
    result = searched({"first.c": columns}, [("first.c:3", 0.9, None)], seconds)
    assert [action for _, action, outcome, _ in outcomes(result) if outcome == "kept"] == [kept]
    assert len(outcomes(result)) == 2


def test_a_patch_that_does_not_hold_against_the_original_is_dropped(searched):
    steps = []

    def seconds(texts):
        return 0.5 if texts and "whole patch" not in steps[-1] else 1

    result = searched({}, [("first.c:3", 0.9, None)], seconds, steps.append)
    assert (result.files, result.speedup) == ((), 1)
    assert outcomes(result) == {("first.c:3", "parallelize", "dropped", 1)}


def test_the_budget_ends_with_the_best_patch_so_far(searched, monkeypatch):
    def spend_it(step):
        if step.endswith("kept"):
            monkeypatch.setattr(TimeBudget, "left", 0)

    loops = [("first.c:3", 0.6, None), ("second.c:3", 0.4, None)]
    result = searched({}, loops, factors(first=0.7, second=0.7), spend_it)
    assert outcomes(result) == {("first.c:3", "parallelize", "kept", 1)}
    assert result.speedup == pytest.approx(1 / 0.7) and "ran out" in result.notes[0]
    assert result.loops[1].obstacle == "The search ended before its turn."


def test_a_patch_is_not_applied_once_any_source_has_changed(searched):
    result = searched({}, WARM, factors(first=0.9, second=0.9))
    write("main.c", f"{MAIN}\n")
    with pytest.raises(ScoplensError, match=r"'main\.c' has changed meanwhile"):
        _apply(result)
    assert (Path("first.c").read_text(), Path("second.c").read_text()) == (FIRST, SECOND)


def test_a_loop_that_is_left_has_its_promise_or_its_dependence(searched):
    files = {
        "first.c": "int n, to[9], out[9];\nvoid first(void) {\n"
        "  for (int i = 0; i < n; i++)\n    out[to[i]] = i;\n}\n",
        "second.c": SECOND.replace("b[i][j] = i + j", "b[0][0] = b[0][0] / 2 + i"),
    }
    result = searched(files, WARM, lambda _: 1)
    scattered, carried = result.loops
    assert scattered.promise.line == 3
    assert scattered.promise.comments == ("// scoplens: assume distinct(to)",)
    assert "reads 'b[0][0]', which iteration i = 0 wrote" in carried.obstacle
    assert result.files == ()
    assert "above line 3 and run again:\n    // scoplens: assume" in render_speedup(result)


def test_rounding_changes_only_on_request_and_within_the_tolerance(searched):
    files = {
        "first.c": "#include <stdio.h>\nvoid first(void) {\n  double sum = 0;\n"
        "  for (int i = 1; i < 2000000; i++)\n    sum += 1.0 / i;\n"
        '  printf("%.17g\\n", sum);\n}\n'
    }
    loops, seconds = [("first.c:4", 0.9, None)], factors(first=0.5)
    assert "--reassociate allows that" in searched(files, loops, seconds).loops[0].obstacle
    result = searched(files, loops, seconds, tolerance=1e-6)
    assert result.files and not result.identical
    assert "numbers that agree within 1e-06" in render_speedup(result)


def test_what_optimize_has_written_is_not_tried_again(searched):
    write("first.c", "int n = 600;\n" + FIRST.replace("a[i][j]", "a[j][i]").replace("< 600", "< n"))
    scoplens("fix", "first.c", "--action=optimize")
    text = Path("first.c").read_text()
    lines = [n for n, e in enumerate(text.splitlines(), 1) if e.startswith("    for (")]
    loops = [(f"first.c:{lines[0]}", 0.6, None), (f"first.c:{lines[-1]}", 0.3, None)]
    new, original = searched({"first.c": text}, loops, factors()).loops
    assert new.obstacle == "'optimize' has written it already." and not new.attempts
    assert "original that 'optimize' has kept" in original.obstacle and not original.attempts
