"""Which loops a fix has judged. Nothing is timed."""

import pytest

from scoplens.checking import functions
from scoplens.fixes import driver
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options
from scoplens.schedule.transforms import Finder
from scoplens.workspace import Workspace
from tests.fixes.checking import source_of

_TWO = source_of("""
    void f(int n, int m, int *a) {
      for (int t = 0; t < m; t++)
        for (int i = 0; i < n; i++) a[i] += t;
    }
    void g(int n, int *a) {
      for (int i = 0; i < n; i++) a[i + SHIFT] = a[i];
    }
""")


@pytest.fixture
def judged(monkeypatch):
    """The function and the depth of each loop, each time that it is judged."""
    calls, judge = [], functions.judge

    def noting(trace, loop, *others):
        calls.append((trace.function, loop.depth))
        return judge(trace, loop, *others)

    monkeypatch.setattr(functions, "judge", noting)
    return calls


def _simd(workspace, *flags, line=None):
    unit = workspace.unit(_TWO, Options(flags=flags))
    return driver.fix(unit, FixRequest(Action.SIMD, line))


def test_a_line_spares_other_functions_and_the_check_spares_outer_loops(judged, monkeypatch):
    monkeypatch.setattr(Finder, "everywhere", None)
    assert _simd(Workspace(), "-DSHIFT=0", line=3).edits
    assert sorted(judged) == [("f", 1), ("f", 2), ("f", 2), ("f", 2)]


def test_another_build_of_the_same_code_is_not_judged_again(judged):
    workspace = Workspace()
    first = _simd(workspace, "-DSHIFT=0")
    judged.clear()
    assert _simd(workspace, "-DSHIFT=0", "-DUNUSED") == first
    assert judged == []


def test_a_build_of_other_code_gets_its_own_fix():
    workspace = Workspace()
    first = _simd(workspace, "-DSHIFT=0")
    assert first != _simd(workspace, "-DSHIFT=1") == _simd(Workspace(), "-DSHIFT=1")
