"""Integer expressions over symbols: the constraints of a schedule, and the bounds of its loops.

`i0`, `i1`, ... are a statement's counters, and `o0`, `o1`, ... those of a dependence's target.
`p0`, `p1`, ... are the region's parameters. Other symbols stand for names that a printer chooses.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

_FUNCTIONS = ("min", "max", "floord")
"""The last is a division that rounds down."""


class AstExpression:
    """Two are equal if they read the same."""

    def spelled(self, names: Mapping[str, str]) -> str:
        """As C, with those names for its symbols and functions."""
        raise NotImplementedError

    def walk(self) -> Iterator[AstExpression | str]:
        """Itself, and then its parts, symbols and functions as they are read."""
        raise NotImplementedError

    @property
    def symbols(self) -> list[str]:
        """Its functions are among them."""
        return [each for each in self.walk() if isinstance(each, str)]

    @cached_property
    def _text(self) -> str:
        return self.spelled({})

    def __str__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AstExpression) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)


Summand = AstExpression | str


@dataclass(frozen=True, eq=False)
class AstSum(AstExpression):
    """A sum of multiples of symbols and calls."""

    terms: Mapping[Summand, int] = field(default_factory=dict)
    constant: int = 0

    @staticmethod
    def of(value: Summand | int) -> AstSum:
        if isinstance(value, AstSum):
            return value
        return AstSum({}, value) if isinstance(value, int) else AstSum({value: 1})

    def __add__(self, addend: Summand | int) -> AstSum:
        other = AstSum.of(addend)
        names = dict.fromkeys((*self.terms, *other.terms))
        terms = {name: self.terms.get(name, 0) + other.terms.get(name, 0) for name in names}
        return AstSum({n: f for n, f in terms.items() if f}, self.constant + other.constant)

    def __mul__(self, factor: int) -> AstSum:
        terms = {name: each * factor for name, each in self.terms.items() if factor}
        return AstSum(terms, self.constant * factor)

    def __sub__(self, other: Summand | int) -> AstSum:
        return self + AstSum.of(other) * -1

    def spelled(self, names: Mapping[str, str]) -> str:
        parts = []
        for each, factor in self._positive_first():
            name = names.get(each, each) if isinstance(each, str) else each.spelled(names)
            parts.append((factor, name if abs(factor) == 1 else f"{abs(factor)} * {name}"))
        if self.constant or not parts:
            is_first = self.constant > 0 and bool(parts) and parts[0][0] < 0
            parts.insert(0 if is_first else len(parts), (self.constant, str(abs(self.constant))))
        text = "".join(f" {'-' if factor < 0 else '+'} {each}" for factor, each in parts)
        return text[3:] if text[1] == "+" else f"-{text[3:]}"

    def walk(self) -> Iterator[Summand]:
        yield self
        for each, _ in self._positive_first():
            yield from (each,) if isinstance(each, str) else each.walk()

    def _positive_first(self) -> list[tuple[Summand, int]]:
        return sorted(self.terms.items(), key=lambda term: term[1] < 0)


@dataclass(frozen=True, eq=False)
class AstOperation(AstExpression):
    operator: str
    """A function, a binary operator of C, or `()` for a pair of parentheses."""
    operands: tuple[AstExpression, ...]

    @staticmethod
    def of(operator: str, *operands: Summand | int) -> AstOperation:
        parts = (each if isinstance(each, AstExpression) else AstSum.of(each) for each in operands)
        return AstOperation(operator, tuple(parts))

    def spelled(self, names: Mapping[str, str]) -> str:
        parts = [each.spelled(names) for each in self.operands]
        if self.operator in _FUNCTIONS:
            return f"{names.get(self.operator, self.operator)}({', '.join(parts)})"
        return f"({parts[0]})" if self.operator == "()" else f" {self.operator} ".join(parts)

    def walk(self) -> Iterator[Summand]:
        yield self
        if self.operator in _FUNCTIONS:
            yield self.operator
        for each in self.operands:
            yield from each.walk()


def compare(left: Summand | int, relation: str, right: Summand | int) -> AstOperation:
    return AstOperation.of(relation, left, right)
