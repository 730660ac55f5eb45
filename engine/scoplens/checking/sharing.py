"""Analyses the functions of one file in several processes."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from scoplens.checking.files import Work, analyze_again
from scoplens.checking.reporting import FunctionReport
from scoplens.cli.processes import Crash, as_finished, crashed
from scoplens.results.reports import FileReport
from scoplens.workspace import TranslationUnit

_HANDS_A_CORE = 2
_LEAST_FUNCTIONS = 4
"""For which a process is worth starting."""


def analyze_on(cores: int, unit: TranslationUnit) -> FileReport:
    return analyze_again(unit, share=partial(_share, unit.source.path, cores))


def _share(path: Path, cores: int, work: Work, names: Sequence[str]) -> list[FunctionReport]:
    """Deals the functions out, in more hands than there are cores, since some take far longer."""
    count = min(_HANDS_A_CORE * cores, len(names) // _LEAST_FUNCTIONS)
    if cores == 1 or count < 2:
        return work(names)
    hands = [names[first::count] for first in range(count)]

    def attempt(hand: Sequence[str]) -> list[FunctionReport] | Exception:
        try:
            return work(hand)
        except Exception as error:
            error.add_note(traceback.format_exc())  # Its own does not survive the pipe.
            return error

    reports: dict[str, FunctionReport] = {}
    with closing(as_finished(attempt, hands, cores)) as results:
        for index, result in results:
            if isinstance(result, Crash | Exception):
                raise crashed(path, result) if isinstance(result, Crash) else result
            reports.update(zip(hands[index], result, strict=True))
    return [reports[name] for name in names]
