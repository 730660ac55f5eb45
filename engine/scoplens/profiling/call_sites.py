"""Where the text calls each function, for the stacks that do not show it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from scoplens.profiling.outlines import WrittenFunction


class SourceFrame(NamedTuple):
    function: WrittenFunction
    line: int


def call_sites(functions: Iterable[WrittenFunction]) -> Mapping[str, list[SourceFrame]]:
    found: dict[str, list[SourceFrame]] = defaultdict(list)
    for function in functions:
        for index, (name, following) in enumerate(pairwise(function.tokens)):
            if following.text == "(" and name.is_identifier and name.text != function.name:
                found[name.text].append(SourceFrame(function, function.position_of(index).line))
    return found
