"""Each example on a fix's page is what that fix does."""

import re
from pathlib import Path

import pytest

from scoplens.results.changes import Action
from tests.fixes.checking import fixed

PAGES = Path(__file__).parents[2] / "docs" / "fixes"
ON_STRUCTURES = {
    "halve": "halve(&(struct vector){50, NULL}, floats), 0",
    "ramp": "({ double all[9] = {0}; ramp(9, &(struct vector){0, all}); all[1] + all[8]; })",
}


def without(sign, diff):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != sign)


@pytest.mark.parametrize("action", [each for each in Action if each not in ("refresh", "revert")])
def test_the_examples_are_true(action):
    """All but the first leave the thresholds out, and none shows the macros above the function."""
    first, *others = re.findall(r"```diff\n(.*?)```", (PAGES / f"{action}.md").read_text(), re.S)
    for diff, min_work in [(first, None), *((each, 0) for each in others)]:
        calls = [call for name, call in ON_STRUCTURES.items() if f" {name}(" in diff] or None
        line = 2 if action == "promise" else None
        result = fixed(action, without("+", diff), min_work=min_work, calls=calls, line=line)
        assert result.endswith(without("-", diff))
