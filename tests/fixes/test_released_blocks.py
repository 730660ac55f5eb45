"""The blocks of scoplens 0.1, which wrote each `released/NAME.fixed.c` from `NAME.c`."""

from pathlib import Path

import pytest

from tests.fixes.upkeep import change, edit, stale

FOLDER = Path(__file__).with_name("released")
EDITS = {
    "clause": ("2 * x[i]", "x[i] + x[i + 1]"),
    "columns": ("*= 2", "*= 3"),
    "frozen": ("n = 1000", "n = 2000"),
    "hoisted": ("255", "127"),
    "lanes": ("2 * x", "3 * x"),
    "remainder": ("2 * i", "3 * i"),
    "stencil": ("x[i - 1]", "x[i - 1] + x[i + 1]"),
    "threads": ("2 * i", "3 * i"),
}


def texts(name):
    return (FOLDER / f"{name}.c").read_bytes(), (FOLDER / f"{name}.fixed.c").read_bytes()


@pytest.mark.parametrize("name", EDITS)
def test_it_is_right_until_it_is_edited_and_can_be_reverted_or_refreshed(name):
    original, fixed = texts(name)
    assert stale(fixed) == []
    assert change("revert", fixed).text == original
    edited = edit(fixed, *EDITS[name], copy="last")
    assert len(stale(edited)) == 1
    refreshed = change("refresh", edited).text
    assert b"scoplens-fix" in refreshed
    assert stale(refreshed) == []
    assert change("revert", refreshed).text == edit(original, *EDITS[name])


@pytest.mark.parametrize("name", ["columns", "lanes"])
def test_an_edit_of_its_derived_copy_is_reported(name):
    assert len(stale(edit(texts(name)[1], *EDITS[name], copy="first"))) == 1


def test_an_edit_of_a_bound_is_reported():
    assert len(stale(edit(texts("columns")[1], "i < m;", "i < m - 1;", copy="last"))) == 1
