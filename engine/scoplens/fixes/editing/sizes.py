"""Gives names to the long extents of a guard. Its overlap tests then come last, as a statement.

int apart = n > 0 && step > 0;
if (apart) {
  /* Tests the arrays of the loop below for overlap. */
  const size_t out_size = (size_t)rows * ((n - 1) / step + 1) * sizeof *out;
  apart = BYTES_DISJOINT(out, out_size, in, n * sizeof *in);
}

So a size is computed once, and only after the tests that make its loads and its arithmetic safe.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from scoplens.fixes.arithmetic.guards import Guard
from scoplens.fixes.editing.layout import Place, conjunction, filled
from scoplens.fixes.editing.naming import Namer
from scoplens.syntax.extents import SIZES_NOTE, StatementExtent, opens_with, statements
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token

_LONG_TEST = 150
"""In characters, as is the next."""
_LONG_OPERAND = 30


@dataclass(frozen=True, slots=True)
class NamedSizes:
    flag: str
    names: dict[str, str]
    """For each value."""
    tests: dict[str, str]
    """For each of the guard's overlap tests, the same with those names."""

    @staticmethod
    def of(place: Place, namer: Namer, guard: Guard, flag: str | None) -> NamedSizes | None:
        """None if the guard reads well without. `flag` is that of a scan, if one follows."""
        calls = {each: guard.overlaps[each] for each in guard.clauses if each in guard.overlaps}
        if all(len(each) <= _LONG_TEST for each in calls):
            return None
        function, names, tests = place.loop.function, {}, {}
        for text, call in calls.items():
            operands = []
            for pointer, start, size in call.sides:
                stem = re.findall(r"[A-Za-z_]\w*", re.sub(r"\[.*\]", "", pointer))[-1]
                for value, role in ((start, "start"), (size, "size")):
                    if value not in names and value != pointer and len(value) > _LONG_OPERAND:
                        names[value] = namer.fresh(function, f"{stem}_{role}")
                    operands.append(names.get(value, value))
            tests[text] = f"{call.helper}({', '.join(operands)})"
        return NamedSizes(flag or namer.fresh(function, "apart"), names, tests) if names else None

    def others(self, tests: Sequence[str]) -> list[str]:
        """Those that the flag starts with."""
        return [each for each in tests if each not in self.tests]

    def statement(self, place: Place) -> str:
        def written(first: str, pieces: Sequence[str]) -> str:
            return place.lines(*filled(first, pieces, "    ", place.inner_margin))

        lines = [written(f"const size_t {name} = ", [f"{e};"]) for e, name in self.names.items()]
        lines.append(written(f"{self.flag} = ", conjunction([*self.tests.values()], after=";")))
        return place.when([self.flag], SIZES_NOTE, *lines)


@dataclass(frozen=True, slots=True)
class WrittenSizes:
    """Such a statement, as it now reads."""

    flag: str
    values: dict[str, Sequence[Token]]
    tests: list[Token]
    """With each value in the place of its name."""

    @staticmethod
    def read(text: Text, statement: StatementExtent) -> WrittenSizes | None:
        """None for another statement, and for one that has been given another form."""
        words = text.code_in(statement.range)
        if statement.word != "scan" or [each.text for each in words[3:5]] != [")", "{"]:
            return None
        block = next(statements(text, Range(words[4].start, words[4].end)))
        inside = [text.code_in(each.range) for each in statements(text, block.inside)]
        if not inside or not opens_with(text, block, SIZES_NOTE):
            return None
        *declared, last = inside
        heads = ([token.text for token in each[:4]] for each in declared)
        if any(each[:2] + each[3:] != ["const", "size_t", "="] for each in heads):
            return None
        if [each.text for each in last[:2]] != [words[2].text, "="]:
            return None
        values: dict[str, Sequence[Token]] = {each[2].text: each[4:-1] for each in declared}
        tests = [token for each in last[2:-1] for token in values.get(each.text, [each])]
        return WrittenSizes(words[2].text, values, tests)
