"""Prints a loop's conditions as a C guard that is itself free of undefined behaviour.

    guard = Guard(target)
    guard.require_all(loop.conditions)
    guard.clauses   # ['n > 0', 'BYTES_DISJOINT(y, n * sizeof *y, x, n * sizeof *x)']

A guard may be false where its conditions hold, but never the other way round: where a value could
overflow every type, the guard first tests that the names in it are of a sane size.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import TypeVar

from scoplens.fixes.arithmetic.helpers import Helper
from scoplens.fixes.arithmetic.integers import Expression, Precedence, Target, TooWide
from scoplens.fixes.arithmetic.ranges import KnownRanges, names_in
from scoplens.fixes.arithmetic.sums import SumPrinter, as_tree, join
from scoplens.results.conditions import (
    AllOf,
    AnyOf,
    Choice,
    Comparison,
    Condition,
    Disjoint,
    Extent,
    Scan,
    Sum,
    Term,
    Test,
)

_T = TypeVar("_T")
_SANE_BITS = (62, 60, 56, 48, 40, 31, 30, 28, 24, 20, 18, 15, 12, 10)
_MOST_CASES = 256
_LOWER_BOUND = re.compile(r"(.*) (>=?) (0|[1-9]\d*)")
_LOOSE_OPERATOR = re.compile(r" [<>=!&|^?]")


@dataclass(frozen=True, slots=True)
class SizeUnit:
    """A way to write a number of bytes, such as `sizeof *a`."""

    text: str
    size: int


@dataclass(frozen=True, slots=True)
class OverlapCall:
    helper: Helper
    sides: tuple[tuple[str, str, str], ...]
    """The pointer, the start and the length of each extent."""


@dataclass(slots=True)
class Guard:
    """A conjunction, built from left to right. Each step may rely on those before it.

    Its methods raise `TooWide` for what cannot be written in C.
    """

    target: Target
    facts: KnownRanges = field(default_factory=KnownRanges)
    parts: list[Expression] = field(default_factory=list)
    helpers: set[Helper] = field(default_factory=set)
    """What the text uses and the file must define."""
    never: bool = False
    """Whether the guard is sure to be false."""
    overlaps: dict[str, OverlapCall] = field(default_factory=dict)
    """By their text."""

    @property
    def clauses(self) -> list[str]:
        """The operands of `&&`; none if the guard is sure to be true."""
        return ["0"] if self.never else strongest(e.at(Precedence.AND) for e in self.parts)

    @property
    def text(self) -> str:
        return "0" if self.never else join("&&", self.parts or [Expression("1")]).text

    def require_all(self, conditions: Iterable[Condition]) -> None:
        for condition in conditions:
            self.require(condition.test)

    def require(self, test: Test) -> None:
        if self.never or (decided := self.facts.decide(test)):
            return
        if decided is False:
            self.never = True
            return
        match test:
            case AllOf(tests):
                for part in tests:
                    self.require(part)
            case AnyOf(tests):
                self._require_any(tests)
            case Disjoint():
                self._require_disjoint(test)
            case Scan():
                return  # It takes statements, which `editing/scanning.py` writes around the guard.
            case Comparison():
                printed = self._narrowing(test, lambda printer: printer.test(test))
                decided = self.facts.decide(test)
                self.never |= decided is False
                if decided is None:
                    self.add(printed)
        self.facts = self.facts.given(test)

    def add(self, part: Expression) -> None:
        """Appends a test that is already C, unless the guard has it."""
        self._note_helpers(part)
        if part not in self.parts:
            self.parts.append(part)

    def prefix(self, tests: Iterable[Comparison]) -> None:
        """Puts tests that need no others before all the rest."""
        printer = SumPrinter(self.target, KnownRanges())
        self.parts[:0] = map(printer.test, dict.fromkeys(tests))

    def value(self, value: Sum) -> Expression:
        """The exact value, for use where the guard has passed. It may lengthen the guard."""
        printed = self._narrowing(value, lambda printer: printer.exact(value))
        printer = SumPrinter(self.target, self.facts)
        with suppress(TooWide):
            printed = min(
                printed, printer.exact(as_tree(printer, value)), key=lambda e: len(e.text)
            )
        return self._note_helpers(printed)

    def size(self, extent: Extent) -> str:
        """Its length as a `size_t`, where the guard has shown that to be positive."""
        self._require_no_wrap(extent.length)
        return self._narrowing(extent.length, lambda printer: self._extent(printer, extent)[1])

    def _note_helpers(self, part: Expression) -> Expression:
        if Helper.SIZE_T.is_used_in(part.text):
            self.helpers.add(Helper.SIZE_T)
        return part

    def _narrowing(self, subject: Sum | Test, write: Callable[[SumPrinter], _T]) -> _T:
        """Writes `subject`, after the fewest range tests that keep it from overflowing."""

        def fits(tests: list[Comparison]) -> bool:
            with suppress(TooWide):
                write(SumPrinter(self.target, self.facts.given(AllOf(tuple(tests)))))
                return True
            return False

        with suppress(TooWide):
            return write(SumPrinter(self.target, self.facts))
        tests = next(filter(fits, self._range_tests(subject)), None)
        if tests is None:
            raise TooWide
        for test in list(tests):
            if fits(fewer := [other for other in tests if other != test]):
                tests = fewer
        for test in tests:
            self.require(test)
        if self.never:
            self.facts = self.facts.given(AllOf(tuple(tests)))
        return write(SumPrinter(self.target, self.facts))

    def _range_tests(self, subject: Sum | Test) -> Iterator[list[Comparison]]:
        # A name beyond 64 bits is left out: its own range test could not be written.
        found = (name for name in names_in(subject) if name.high - name.low < 1 << 64)
        names = [Sum.of(name) for name in dict.fromkeys(found)]
        for bits in _SANE_BITS:
            most = (1 << bits) - 1
            tests = [Comparison(name, ">=", Sum.of(-most)) for name in names]
            tests += [Comparison(name, "<=", Sum.of(most)) for name in names]
            yield [test for test in tests if not self.facts.decide(test)]

    def _require_any(self, tests: tuple[Test, ...]) -> None:
        facts, alternatives = self.facts, []
        for test in tests:
            branch = replace(self, facts=facts, parts=list(self.parts))
            branch.require(test)
            if branch.never:
                continue
            added = branch.parts[len(self.parts) :]
            if not added:
                return
            alternatives.append(join("&&", added))
            # A branch with range tests can also fail although its own test holds.
            with suppress(TooWide):
                SumPrinter(self.target, facts).test(test)
                facts = facts.given(test, holds=False)
        if alternatives:
            self.add(join("||", dict.fromkeys(alternatives)))
        else:
            self.never = True

    def _require_disjoint(self, test: Disjoint) -> None:
        sides = (test.first, test.second)
        for extent in sides:
            self._require_no_wrap(extent.length)
        written = self._narrowing(
            test, lambda printer: tuple((e.pointer, *self._extent(printer, e)) for e in sides)
        )
        helper = Helper.SAME_OR_DISJOINT if test.or_identical else Helper.DISJOINT
        self.helpers.add(helper)
        text = f"{helper}({', '.join(each for side in written for each in side[1:])})"
        self.overlaps[text] = OverlapCall(helper, written)
        self.add(Expression(text))

    def extent(self, extent: Extent) -> tuple[str, str]:
        """Its start and its length, for use where the guard has passed."""
        self._require_no_wrap(extent.length)
        whole = Disjoint(extent, extent, False)
        return self._narrowing(whole, lambda printer: self._extent(printer, extent))

    def _require_no_wrap(self, length: Sum) -> None:
        """A length is computed modulo the address space, which must not make it smaller."""
        space = 1 << self.target.pointer_bits
        if self.facts.range(length)[1] < space:
            return
        cases = list(islice(_cases(SumPrinter(self.target, self.facts).fold(length)), _MOST_CASES))
        if len(cases) == _MOST_CASES:
            raise TooWide
        for case in cases:
            weight = sum(abs(term.coefficient) for term in case.terms if term.factors)
            room = space - 1 - sum(term.coefficient for term in case.terms if not term.factors)
            if room < 2 * weight or room < 0:
                raise TooWide
            exponent = min(15, len(str(room // (2 * weight or 1))) - 1)
            for term in sorted(case.terms, key=lambda t: -self.facts.range(Sum((t,)))[1]):
                if term.factors and self.facts.range(case)[1] >= space:
                    self._require_below(term, exponent)

    def _require_below(self, term: Term, exponent: int) -> None:
        """Tests in floating point, which cannot overflow, that a term is far from doing so."""
        sign = 1 if term.coefficient > 0 else -1
        # Twice the limit leaves room for any rounding.
        sure = Comparison(Sum((Term(sign, term.factors),)), "<=", Sum.of(2 * 10**exponent))
        if self.facts.decide(sure):
            return
        # Named constants that came near the limit would describe no object.
        if (today := Sum((term,)).present) is not None and abs(today) < 1 << 40:
            self.facts = self.facts.given(sure)
            return
        text, *others = (self.value(Sum.of(factor)).at(Precedence.UNARY) for factor in term.factors)
        if others or self.target.casts_always:
            text = self.target.in_floating_point([text, *others])
        limit = f"< 1e{exponent}" if sign > 0 else f"> -1e{exponent}"
        self.add(Expression(f"{text} {limit}", Precedence.RELATION))
        self.facts = self.facts.given(sure)

    def _extent(self, printer: SumPrinter, extent: Extent) -> tuple[str, str]:
        if extent.whole:
            return extent.pointer, f"sizeof {extent.whole}"
        printer = replace(printer, target=replace(printer.target, has_size_t=True))
        units = _declared_units(extent)
        start = extent.pointer
        if (offset := printer.fold(extent.offset)).terms:
            added = _bytes(printer, offset, units)
            joint = f"- {added[2:]}" if added.startswith("- ") else f"+ {added}"
            start = f"(size_t){_operand(start)} {joint}"
        length = _bytes(printer, printer.fold(extent.length), units)
        return start, f"(size_t)0 {length}" if length.startswith("- ") else length


def strongest(clauses: Iterable[str]) -> list[str]:
    """Of `n > 0` and `n >= 2000` it keeps the latter, in the place of whichever comes first."""
    kept: dict[str, tuple[int, str]] = {}
    for clause in clauses:
        found = _LOWER_BOUND.fullmatch(clause)
        is_plain = found is not None and not _LOOSE_OPERATOR.search(found[1])
        key, least = clause, 0
        if found and is_plain:
            key, least = f"{found[1]} >=", int(found[3]) + (found[2] == ">")
        if key not in kept or least > kept[key][0]:
            kept[key] = least, clause
    return [clause for _, clause in kept.values()]


def _declared_units(extent: Extent) -> tuple[SizeUnit, ...]:
    """A `typedef` such as `sample_t` has another size in another configuration."""
    name = extent.pointer.removeprefix("&")
    levels = enumerate(extent.sizes, name == extent.pointer)
    return tuple(SizeUnit(f"sizeof {'*' * depth}{name}", size) for depth, size in levels if size)


def _operand(pointer: str) -> str:
    simple = all(c.isalnum() or c in "_.[]&" for c in pointer.replace("->", ""))
    return pointer if simple else f"({pointer})"


def _bytes(printer: SumPrinter, value: Sum, units: tuple[SizeUnit, ...]) -> str:
    """Terms to add to a `size_t`, in units where possible: `n * sizeof *a + sizeof **a`."""
    size_type = printer.target.size_type
    pieces: list[str] = []
    for unit in (*units, None):
        count, value = _in_units(value, unit.size) if unit else (value, Sum())
        if not count.terms:
            continue
        sign = "+"
        if all(term.coefficient < 0 for term in count.terms):
            sign, count = "-", count * -1
        printed = printer.modular(count, size_type)
        changes_sign = printed.type.signed and not printed.is_literal
        if printed.type.bits > size_type.bits or (changes_sign and printer.target.casts_always):
            printed = printer.cast(printed, size_type)
        if unit is None:
            precedence = Precedence.PRODUCT if pieces or sign == "-" else Precedence.SUM
            pieces.append(f"{sign} {printed.at(precedence)}")
        elif count.constant == 1:
            pieces.append(f"{sign} {unit.text}")
        else:
            pieces.append(f"{sign} {printed.at(Precedence.PRODUCT)} * {unit.text}")
    return " ".join(pieces).removeprefix("+ ") or "0"


def _in_units(value: Sum, size: int) -> tuple[Sum, Sum]:
    """A count of units, and the bytes that are left over."""
    count, rest = [], []
    for term in value.terms:
        whole = (2 * term.coefficient + size) // (2 * size)
        # 1201 * n elements are n rows of 1200 and n more; 700 * n are just elements.
        if term.factors and abs(term.coefficient - whole * size) > size // 16:
            whole = 0
        count.append(Term(whole, term.factors))
        rest.append(Term(term.coefficient - whole * size, term.factors))
    return Sum.total(count), Sum.total(rest)


def _cases(value: Sum) -> Iterator[Sum]:
    """Sums without choices, one of which is equal to `value`."""
    factors = [factor for term in value.terms for factor in term.factors]
    choices = list(dict.fromkeys(factor for factor in factors if isinstance(factor, Choice)))
    if not choices:
        yield value
        return
    for picked in product(*((choice.if_true, choice.if_false) for choice in choices)):
        chosen = {each: Sum.of(each) for each in factors} | dict(zip(choices, picked, strict=True))
        yield from _cases(value.substituted(chosen.__getitem__))
