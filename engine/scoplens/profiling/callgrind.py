"""Reads callgrind's files.

They hold each function's own costs and the cost of each call, but no stacks. As in gprof, a
function's costs are divided among its callers in proportion to the costs of their calls.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scoplens.profiling.samples import (
    CallStack,
    CodeAddress,
    CodeLine,
    Samples,
    is_openmp_runtime,
    is_users,
)
from scoplens.results.inputs import ScoplensError
from scoplens.results.profiles import Profiler

CALLGRIND_SIGN = re.compile(rb"(?m)^(?:# callgrind format|events: )")

_NAMED = re.compile(r"(\(\d+\))? ?(.*)")
_KINDS = {"ob": "ob", "cob": "ob", "fn": "fn", "cfn": "fn", "jfn": "fn"}
"""Of names, each with its own numbers. All others are files."""
_LEAST_PART = 1e-5
"""The callers of less than that are not followed further."""
_NO_ADDRESSES = (
    "The file has no addresses, so a loop's share lacks the functions that were inlined into it. "
    "Run callgrind with --dump-instr=yes."
)


class _Routine(NamedTuple):
    binary: str
    file: str
    name: str

    @property
    def is_runtime(self) -> bool:
        return is_openmp_runtime(self.binary, self.name)


def read_callgrind(files: Sequence[Path]) -> Samples:
    """One file for each process of a run."""
    graph = _CallGraph()
    for file in files:
        with file.open(errors="surrogateescape") as rows:
            try:
                graph.read(rows)
            except (ValueError, IndexError, KeyError):
                raise ScoplensError(f"'{file}' is not a whole callgrind file.") from None
    notes = [] if graph.has_addresses else [_NO_ADDRESSES]
    return Samples(Profiler.CALLGRIND, graph.total, graph.stacks(), notes)


class _CallGraph:
    def __init__(self) -> None:
        self.total = 0
        self.has_addresses = False
        self._own: dict[_Routine, Counter[CallStack]] = defaultdict(Counter)
        self._calls: dict[_Routine, Counter[tuple[_Routine, CallStack]]] = defaultdict(Counter)
        """By callee: the cost of each caller's call from each place."""

    def read(self, rows: Iterable[str]) -> None:
        names: dict[tuple[str, str], str] = {}
        now = {"ob": "", "fl": "", "fi": ""}
        columns = {"line": 0}
        routine = _Routine("", "", "")
        callee: _Routine | None = None
        for row in rows:
            if row[0] in "0123456789+-*":
                words = row.split()
                for column, word in zip(columns, words, strict=False):
                    columns[column] = _position(word, columns[column])
                cost = int(words[len(columns)]) if len(words) > len(columns) else 0
                place = _frame(routine, now["fi"], columns)
                if callee:
                    self._calls[callee][routine, place] += cost
                else:
                    self._own[routine][place] += cost
                    self.total += cost
                callee = None
            elif row.startswith("positions:"):
                columns = dict.fromkeys(row.split()[1:], 0)
                self.has_addresses |= "instr" in columns
            elif row.startswith("calls="):
                binary, file = now.pop("cob", now["ob"]), now.pop("cfi", now["fi"])
                callee = _Routine(binary, file, now["cfn"])
            elif stated := re.match(r"(c?(?:ob|f[lien])|jf[in])=(.*)", row):
                key = {"fe": "fi", "cfl": "cfi"}.get(stated[1], stated[1])
                now[key] = _name(names, _KINDS.get(key, "fl"), stated[2])
                if key in ("fl", "fn"):
                    now["fi"] = now["fl"]
                if key == "fn":
                    routine = _Routine(now["ob"], now["fl"], now["fn"])

    def stacks(self) -> dict[CallStack, float]:
        found: dict[CallStack, float] = defaultdict(float)
        for routine, own in self._own.items():
            if not routine.is_runtime and own.total():
                for callers, part in self._callers(routine, own.total()).items():
                    for place, cost in own.items():
                        found[place + callers] += cost * part
        # These count as idle, and show from where each parallel region is entered.
        for callee, calls in self._calls.items():
            for (caller, place), cost in calls.items():
                if callee.is_runtime and place and not caller.is_runtime:
                    for callers, part in self._callers(caller, cost).items():
                        found[None, *place, *callers] += cost * part
        return found

    def _callers(self, start: _Routine, cost: int) -> dict[CallStack, float]:
        """The stacks that lead to a function, each with its part of the function's cost."""
        found: dict[CallStack, float] = defaultdict(float)
        waiting: list[tuple[tuple[_Routine, ...], CallStack, float]] = [((start,), (), 1.0)]
        while waiting:
            route, stack, part = waiting.pop()
            calls = list(self._calls_of(route))
            total = sum(each for _, _, each in calls)
            if route[-1].is_runtime:
                # All regions pass through the same few functions, whose callers would get mixed.
                found[*stack, None] += part
            elif not total or (len(calls) > 1 and part * cost < _LEAST_PART * self.total):
                found[stack] += part
            else:
                waiting += (((*route, r), stack + at, part * c / total) for r, at, c in calls)
        return found

    def _calls_of(self, route: Sequence[_Routine]) -> Iterator[tuple[_Routine, CallStack, int]]:
        for (caller, place), cost in self._calls.get(route[-1], {}).items():
            if caller not in route:
                yield caller, place, cost


def _position(word: str, last: int) -> int:
    if word == "*":
        return last
    return int(word, 16 if "x" in word else 10) + (last if word[0] in "+-" else 0)


def _name(names: dict[tuple[str, str], str], kind: str, text: str) -> str:
    """`(3) main` gives a name a number, and `(3)` uses it."""
    parts = _NAMED.fullmatch(text)
    assert parts
    number, name = parts.groups()
    if number and name:
        names[kind, number] = name
    return names[kind, number] if number else str(name)


def _frame(routine: _Routine, file: str, columns: dict[str, int]) -> CallStack:
    if (routine.binary and not is_users(routine.binary)) or routine.is_runtime:
        return ()
    if "instr" in columns and routine.binary:
        return (CodeAddress(routine.binary, columns["instr"]),)
    return (CodeLine(file, columns.get("line", 0)),)
