"""Analyses the functions of one file in as many processes as the workspace allows."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import TypeVar

from scoplens.checking.processes import Crash, as_finished, crashed
from scoplens.workspace import TranslationUnit

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_LEAST_LOOPS = 8
"""For which a process is worth starting."""


def shared(
    unit: TranslationUnit,
    work: Callable[[Sequence[_Item]], list[_Result]],
    loops: Mapping[_Item, int],
    hands_a_core: int = 2,
) -> dict[_Item, _Result]:
    """The result for each function or piece of one, given its number of loops.

    They are dealt out in more hands than there are cores, since some loops take far longer.
    """
    cores = unit.workspace.cores
    count = min(hands_a_core * cores, len(loops), sum(loops.values()) // _LEAST_LOOPS)
    if cores == 1 or count < 2:
        return dict(zip(loops, work(list(loops)), strict=True))
    hands: list[list[_Item]] = [[] for _ in range(count)]
    sizes = [0] * count
    for name in sorted(loops, key=lambda name: -loops[name]):
        smallest = sizes.index(min(sizes))
        hands[smallest].append(name)
        sizes[smallest] += loops[name]

    def attempt(hand: Sequence[_Item]) -> list[_Result] | Exception:
        try:
            return work(hand)
        except Exception as error:
            error.add_note(traceback.format_exc())  # Its own does not survive the pipe.
            return error

    found: dict[_Item, _Result] = {}
    with closing(as_finished(attempt, hands, cores)) as results:
        for index, result in results:
            if isinstance(result, Crash | Exception):
                raise crashed(unit.source.path, result) if isinstance(result, Crash) else result
            found.update(zip(hands[index], result, strict=True))
    return found
