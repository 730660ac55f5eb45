"""Conditions on polynomials, as binary decision diagrams.

Equal conditions are one object, so the two arms of an `if` join to what held before it. Older
predicates are tested first, which is the order in which the program evaluates them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.evolution.steps import take_steps


@dataclass(eq=False, slots=True)
class Predicate:
    """`poly == 0` or `poly >= 0`."""

    index: int
    poly: Poly
    is_equality: bool
    nodes: dict[tuple[PathCondition, PathCondition], PathCondition] = field(default_factory=dict)

    @property
    def holds(self) -> PathCondition:
        return _node(self, TRUE, FALSE)


class PathCondition:
    """`high` if the predicate holds, and `low` if not."""

    __slots__ = (
        "_conjoined",
        "_negated",
        "_tests",
        "depth",
        "high",
        "is_constant",
        "low",
        "mask",
        "predicate",
    )

    def __init__(
        self, predicate: Predicate, arms: tuple[PathCondition, PathCondition] | None
    ) -> None:
        self.predicate = predicate
        self.is_constant = arms is None
        self.high, self.low = arms or (self, self)
        self.depth: int = predicate.poly.depth
        self.mask: int = predicate.poly.mask
        for arm in arms or ():
            self.depth = max(self.depth, arm.depth)
            self.mask |= arm.mask
        self._negated: PathCondition | None = None
        self._tests: list[Predicate] | None = None
        self._conjoined: dict[PathCondition, PathCondition] = {}

    def __invert__(self) -> PathCondition:
        if self.is_constant:
            return FALSE if self is TRUE else TRUE
        if self._negated is None:
            self._negated = _node(self.predicate, ~self.high, ~self.low)
        return self._negated

    def __and__(self, other: PathCondition) -> PathCondition:
        if self is other or self is FALSE or other is TRUE:
            return self
        if other is FALSE or self is TRUE:
            return other
        if other not in self._conjoined:
            first = min(self.predicate, other.predicate, key=lambda each: each.index)
            (high, low), (other_high, other_low) = self._arms(first), other._arms(first)
            self._conjoined[other] = _node(first, high & other_high, low & other_low)
        return self._conjoined[other]

    def __or__(self, other: PathCondition) -> PathCondition:
        if self is FALSE or other is FALSE:
            return other if self is FALSE else self
        return ~(~self & ~other)

    def choose(self, if_true: PathCondition, if_false: PathCondition) -> PathCondition:
        return (self & if_true) | (~self & if_false)

    def implies(self, other: PathCondition) -> bool:
        return (self & ~other) is FALSE

    def given(self, care: PathCondition) -> PathCondition:
        """A simpler condition that agrees with this one wherever `care` holds."""
        done: dict[tuple[PathCondition, PathCondition], PathCondition] = {}

        def simplify(guard: PathCondition, care: PathCondition) -> PathCondition:
            if guard.is_constant or care.is_constant:
                return guard
            if (guard, care) not in done:
                high, low = care._arms(guard.predicate)
                if care.predicate.index < guard.predicate.index:
                    result = simplify(guard, care.high | care.low)
                elif low is FALSE:
                    result = simplify(guard.high, high)
                elif high is FALSE:
                    result = simplify(guard.low, low)
                else:
                    arms = simplify(guard.high, high), simplify(guard.low, low)
                    result = _node(guard.predicate, *arms)
                done[guard, care] = result
            return done[guard, care]

        return simplify(self, care)

    def fold(
        self, join: Callable[[Predicate, PathCondition, PathCondition], PathCondition]
    ) -> PathCondition:
        """Rebuilds the diagram from its leaves up."""
        done: dict[PathCondition, PathCondition] = {TRUE: TRUE, FALSE: FALSE}

        def visit(guard: PathCondition) -> PathCondition:
            if guard not in done:
                done[guard] = join(guard.predicate, visit(guard.high), visit(guard.low))
            return done[guard]

        return visit(self)

    def possibly(self, forget: Callable[[Predicate], bool]) -> PathCondition:
        """Holds if this does for some outcome of the forgotten predicates."""
        return self.fold(
            lambda each, high, low: high | low if forget(each) else _node(each, high, low)
        )

    def surely(self, forget: Callable[[Predicate], bool]) -> PathCondition:
        return ~(~self).possibly(forget)

    def predicates(self) -> list[Predicate]:
        if self._tests is None:
            self._tests = self._find_predicates()
        return list(self._tests)

    def _find_predicates(self) -> list[Predicate]:
        seen: set[PathCondition] = {TRUE, FALSE}
        waiting = [self]
        while waiting:
            if (guard := waiting.pop()) not in seen:
                seen.add(guard)
                waiting += (guard.high, guard.low)
        take_steps(len(seen) // 2)
        found = {guard.predicate for guard in seen if not guard.is_constant}
        return sorted(found, key=lambda each: each.index)

    def literals(self) -> list[tuple[Predicate, bool]] | None:
        """The predicates with their outcomes, if this is a conjunction."""
        found = []
        guard = self
        while not guard.is_constant:
            if FALSE not in (guard.high, guard.low):
                return None
            found.append((guard.predicate, guard.low is FALSE))
            guard = guard.high if guard.low is FALSE else guard.low
        return found if guard is TRUE else None

    def _arms(self, predicate: Predicate) -> tuple[PathCondition, PathCondition]:
        return (self.high, self.low) if self.predicate is predicate else (self, self)


_NONE = Predicate(1 << 62, ZERO, True)
TRUE = PathCondition(_NONE, None)
FALSE = PathCondition(_NONE, None)


def _node(predicate: Predicate, high: PathCondition, low: PathCondition) -> PathCondition:
    take_steps(3)
    if high is low:
        return high
    if (high, low) not in predicate.nodes:
        predicate.nodes[high, low] = PathCondition(predicate, (high, low))
    return predicate.nodes[high, low]
