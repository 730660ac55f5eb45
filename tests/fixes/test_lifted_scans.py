"""A scan runs once in a loop that cannot change its tables, and each time in one that can."""

import pytest

from tests.fixes.checking import fixed
from tests.fixes.test_scans import LAYOUTS, TABLES
from tests.fixes.upkeep import change, edit, line_of, made, stale

STEPS = """\
#include <stdio.h>
#ifndef TURNS
#define TURNS 0
#endif
void touch(float **u);
int relax(int steps, int n, int m, float **u, float **v) {
  float **other = u, *row;
  // scoplens: assume steps >= 0
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        v[i][j] = (u[i - 1][j] + u[i + 1][j]) / 2;
    for (int i = 1; i < n - 1; i++)
      for (int j = 0; j < m; j++)
        u[i][j] = v[i][j] + t;
    printf("%d\\n", t);
  }
  return 0;
}
"""
LAST = 'printf("%d\\n", t);'
CHANGES = [
    "u[1] = v[2];",
    "other = u, u = v, v = other;",
    "n--;",
    "touch(u);",
    'printf("abc%n", &n);',
    "if (TURNS) other[1] = other[2];",
    "\n#ifdef TURNING\n    u[1] = u[2];\n#endif",
]


def test_it_runs_once_and_is_paid_for_by_all_steps():
    text = TABLES + STEPS.replace("*row;", "*row = *other; (void)row;")
    calls = [f"relax(3, 30, 30, rows(0, {each}), rows(1, 2000, 40, 7))" for each in LAYOUTS]
    result = fixed("parallelize", text, calls=calls, min_work=1)
    assert result.index("int scanned2 = -1;") < result.index("assume steps")
    assert "if (scanned < 0)" in result
    assert "* m * steps)" in result


@pytest.mark.parametrize("statement", CHANGES)
def test_not_in_a_loop_that_may_change_the_tables(statement):
    assert b"scanned" not in made("parallelize", STEPS.replace(LAST, statement), line=10)


@pytest.fixture(scope="module")
def lifted():
    second = made("parallelize", STEPS.encode(), line=13)
    return made("parallelize", second, line=line_of(second, "for (int i = 1"))


def test_each_is_lifted_beside_the_other(lifted):
    assert lifted.count(b"= -1;") == 2
    assert not stale(lifted)
    assert not stale(edit(lifted, LAST, "u[0][0] = t;"))
    assert change("revert", lifted).text == STEPS.encode()
    assert change("revert", lifted, line=line_of(lifted, "int apart")).text.count(b"= -1;") == 1


@pytest.mark.parametrize("statement", [CHANGES[0], CHANGES[1], CHANGES[-1]])
def test_an_edit_that_changes_the_tables_makes_it_stale(lifted, statement):
    edited = edit(lifted, LAST, statement)
    assert len(stale(edited)) == 2
    refreshed = change("refresh", edited).text
    assert b"scanned" not in refreshed
    assert not stale(refreshed)


def test_so_does_a_loop_that_comes_between():
    text = STEPS.replace("  // scoplens", "  while (*u) {\n  // scoplens")
    text = made("parallelize", text.replace("  return", "  *u = u[n];\n  }\n  return"), line=11)
    declaration = text.split(b"\n")[line_of(text, "= -1;") - 1].decode() + "\n"
    moved = edit(edit(text, declaration, ""), "  while", declaration + "  while")
    assert "runs only once" in stale(moved)[0]


@pytest.mark.parametrize(
    ("old", "new"),
    [("int scanned = ", "unsigned int scanned = "), (LAST, "scanned = 1;")],
)
def test_so_does_an_edit_of_its_variable(lifted, old, new):
    edited = edit(lifted, old, new)
    (message,) = stale(edited)
    assert "keeps its scan's outcome" in message
    assert not stale(change("refresh", edited).text)


def test_two_scans_may_not_share_a_variable(lifted):
    shared = lifted.replace(b"int scanned2 = -1;", b"").replace(b"scanned2", b"scanned")
    assert len(stale(shared)) == 2
