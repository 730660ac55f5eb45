"""Compares what two runs of a program gave."""

from __future__ import annotations

import re
import signal
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest

from scoplens.results.speedups import SpeedupRequest

STANDARD_OUTPUT = "standard output"
_NUMBER = re.compile(r"((?<![\d.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4}(?!\d))?)")
_FEWEST_DIGITS_TO_ROUND = 3
_SHOWN = 100


@dataclass(frozen=True, slots=True)
class RunOutput:
    status: int
    contents: Mapping[str, bytes | None]
    """By the name under which a message knows each; None for a file that was not written."""


class OutputComparer:
    def __init__(self, request: SpeedupRequest) -> None:
        self._ignored = [re.compile(each) for each in request.ignored_lines]
        self.tolerance = request.tolerance

    def is_empty(self, output: RunOutput) -> bool:
        return not any(self._lines(each) for each in output.contents.values() if each)

    def difference(self, first: RunOutput, second: RunOutput, *, exact: bool = False) -> str | None:
        """Where they first differ, as a clause."""
        if first.status != second.status:
            return f"it {ending(first.status)}, and then it {ending(second.status)}"
        for name, ours in first.contents.items():
            if ours == (theirs := second.contents[name]):
                continue
            if ours is None or theirs is None:
                return f"{name} is written only once"
            if name != STANDARD_OUTPUT and b"\0" in ours:
                pairs = enumerate(zip_longest(ours, theirs), 1)
                return f"{name} differs at byte {next(n for n, (a, b) in pairs if a != b)}"
            if found := self._in_text(name, ours, theirs, None if exact else self.tolerance):
                return found
        return None

    def _in_text(self, name: str, first: bytes, second: bytes, error: float | None) -> str | None:
        for ours, theirs in zip_longest(self._lines(first), self._lines(second)):
            if ours is None or theirs is None:
                number, line = ours or theirs
                return f"line {number} of {name}, {_quoted(line, 0)}, is there only once"
            (number, old), (_, new) = ours, theirs
            if old != new and (error is None or not _is_close(old, new, Decimal(error))):
                at = next(n for n, (a, b) in enumerate(zip_longest(old, new)) if a != b)
                return f"line {number} of {name} is {_quoted(old, at)}, and then {_quoted(new, at)}"
        return None

    def _lines(self, data: bytes) -> list[tuple[int, str]]:
        lines = enumerate(data.decode(errors="surrogateescape").split("\n"), 1)
        kept = [(n, line) for n, line in lines if not any(e.search(line) for e in self._ignored)]
        return kept if any(line for _, line in kept) else []


def ending(status: int) -> str:
    """A shell gives 128 and the number of the signal that ended its command."""
    number = -status if status < 0 else status - 128
    if number in set(signal.Signals):
        return f"is ended by {signal.Signals(number).name}"
    return f"exits with {status}"


def _is_close(first: str, second: str, tolerance: Decimal) -> bool:
    """Columns are padded to fit their numbers, so the width of white space does not count."""
    ours, theirs = _NUMBER.split(first), _NUMBER.split(second)
    return (
        len(ours) == len(theirs)
        and all(a.split() == b.split() for a, b in zip(ours[::2], theirs[::2], strict=True))
        and all(_is_near(a, b, tolerance) for a, b in zip(ours[1::2], theirs[1::2], strict=True))
    )


def _is_near(first: str, second: str, tolerance: Decimal) -> bool:
    if first == second or (first.lstrip("+-").isdigit() and second.lstrip("+-").isdigit()):
        return first == second
    ours, theirs = Decimal(first), Decimal(second)
    _, digits, exponent = max(ours.as_tuple(), theirs.as_tuple(), key=lambda e: len(e.digits))
    # The least error can tip the rounding of the last digit that is printed.
    last_digit = Decimal(1).scaleb(int(exponent)) if len(digits) >= _FEWEST_DIGITS_TO_ROUND else 0
    # A residual such as 3e-16 is all rounding error, and has no digit that could agree.
    allowed = max(tolerance * max(abs(ours), abs(theirs)), tolerance**2, last_digit)
    return abs(ours - theirs) <= allowed


def _quoted(line: str, around: int) -> str:
    start = max(0, min(around - _SHOWN // 2, len(line) - _SHOWN))
    before, after = "..." if start else "", "..." if line[start + _SHOWN :] else ""
    shown = line[start : start + _SHOWN].strip().replace("\t", " ")
    return f"'{before}{shown}{after}'"
