"""Recognises reductions: one associative operator, and no running value that escapes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.atoms import (
    After,
    Applied,
    Carried,
    Load,
    Object,
    Select,
    Typed,
    Value,
    Wrap,
    atoms_under,
)
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition, Predicate
from scoplens.evolution.polynomials import ONE, Atom, Poly
from scoplens.evolution.trace import Access, Branch, Loop, Obstacle, OwnBlock
from scoplens.ir.types import TypeKind
from scoplens.scop.arrays import Reference

_OPERATORS = {
    "fadd": "+",
    "fsub": "+",
    "fma": "+",
    "fmul": "*",
    "and": "&",
    "or": "|",
    "xor": "^",
    "fmin": "min",
    "fmax": "max",
}


@dataclass(frozen=True, slots=True)
class Accumulation:
    operator: str
    is_float: bool
    normalises: bool = False
    """Whether a clause could turn a true value into 1, where the loop leaves it as it is."""
    skips: str | None = None
    """What may be undefined and is skipped for some running values, as in `s = s || a[i]`."""


@dataclass(frozen=True, slots=True)
class Update:
    """A store to memory that accumulates, with the loads of the value that it replaces."""

    accumulation: Accumulation
    store: Access
    loads: tuple[Access, ...]


def variable_reduction(
    algebra: Algebra, carried: Carried, watched: Collection[Object]
) -> Accumulation | None:
    """`watched` are the other variables whose values outlive an iteration."""
    loop = carried.loop
    chain = _Chain(algebra, loop, carried)
    ends = [each.value for each in loop.results if each.variable is carried.variable]
    if not all(chain.accepts(value) for value in (carried.next, *ends)):
        return None
    accumulation = chain.accumulation(
        None, [each for each in watched if each is not carried.variable]
    )
    if (
        accumulation
        and accumulation.operator in ("&&", "||")
        and not carried.start.poly.within(0, 1)
    ):
        return replace(accumulation, is_float=False, normalises=True)
    return accumulation


def memory_update(
    algebra: Algebra,
    loop: Loop,
    store: Access,
    references: list[Reference],
    watched: Collection[Object],
) -> Update | None:
    """`references` are all those to the store's array, in order."""
    old = None
    for access in (each.access for each in references if each.access.order < store.order):
        if access.writes:
            old = old if _are_beside(access, store) else None
        elif access.loop is store.loop and (access.address, access.size) == (
            store.address,
            store.size,
        ):
            old = access.value.poly.atom if access.value else None
    if not isinstance(old, Load) or old.access is None or store.value is None:
        return None
    if old.type != store.value.type or old.access.loop is not store.loop:
        return None
    chain, value = _Chain(algebra, loop, old), store.value
    if chain.depends(store.guard):
        stored = algebra.select(store.guard.given(old.access.guard), value.poly, Poly.of(old))
        value = Value(stored, value.type, value.signed, value.unsigned)
    accumulation = chain.accumulation(store, watched) if chain.accepts(value) else None
    if accumulation is None:
        return None
    if accumulation.operator in ("&&", "||") and old.high > 1:
        accumulation = replace(accumulation, is_float=False, normalises=True)
    reads = (each.access for each in references if not each.writes)
    return Update(
        accumulation, store, tuple(a for a in reads if a.value and a.value.poly.atom is old)
    )


def _are_beside(first: Access, second: Access) -> bool:
    """Whether they are plainly different bytes, as the two parts of a complex number are."""
    gap, sizes = (
        (first.address - second.address).constant,
        (first.size.constant, second.size.constant),
    )
    return gap is not None and bool(sizes[0] and sizes[1] and not -sizes[0] < gap < sizes[1])


class _Chain:
    """Follows a value back to the accumulator's old value, through one operator only."""

    def __init__(self, algebra: Algebra, loop: Loop, old: Typed) -> None:
        self._algebra = algebra
        self._loop = loop
        self._old = old
        self._operators: set[str] = set()
        self._visited: set[Atom] = {old}
        self._values: list[Poly] = []
        self._wraps = False
        self._mask = 1 << old.mask.bit_length() - 1
        inner = loop.nest()[1:]
        links = [(c, c.start.poly.mask | c.next.poly.mask) for each in inner for c in each.carried]
        results = [(r, r.value.poly.mask) for each in inner for r in each.results]
        known = 0
        while known != self._mask:
            known = self._mask
            for atom, sources in (*links, *results):
                if sources & self._mask:
                    self._mask |= atom.mask

    def depends(self, value: Poly | PathCondition | Atom) -> bool:
        return bool(value.mask & self._mask)

    def accepts(self, value: Value) -> bool:
        return not self._old.is_pointer and self._stored(value, self._old.signed)

    def accumulation(
        self, store: Access | None, watched: Collection[Object]
    ) -> Accumulation | None:
        """What was accepted, unless a running value goes anywhere but to `store`."""
        if len(self._operators) != 1:
            return None
        (operator,) = self._operators
        if self._wraps and operator in ("min", "max"):
            return None
        loop, skips = self._loop, None
        kept = [each.next for each in loop.carried if each.variable in watched]
        kept += (each.value for each in loop.results if each.variable in watched)
        if any(self.depends(value.poly) for value in kept) or self.depends(loop.leaves):
            return None
        for event in loop.events():
            match event:
                case Access(variable=None) if event is not store:
                    if self.depends(event.address) or self.depends(event.size):
                        return None
                    stores = event.writes and event.value and self.depends(event.value.poly)
                    if stores or (event.writes and self.depends(event.guard)):
                        return None
                    if self.depends(event.guard) and not event.repeated:
                        skips = skips or f"the read of '{event.text}'"
                case Obstacle() | OwnBlock() if event.mask & self._mask or self.depends(
                    event.guard
                ):
                    return None
                case Loop() if self.depends(event.guard) or self.depends(event.leaves):
                    return None
        if operator in ("&&", "||"):
            skips = skips or ("a division" if self._may_skip_division() else None)
        elif skips:
            return None
        return Accumulation(operator, self._old.type.kind is TypeKind.FLOAT, skips=skips)

    def _may_skip_division(self) -> bool:
        """`s = s || n / i`. A division is no event, so any branch on the running value counts."""
        branches = (each for each in self._loop.events() if isinstance(each, Branch))
        return any(self.depends(test) for each in branches for test in each.conditions) and any(
            isinstance(atom, Applied) and atom.opcode in ("/", "%")
            for atom in atoms_under(*self._values)
        )

    def _stored(self, value: Value, signed: bool) -> bool:
        self._values.append(value.poly)
        if value.type.kind is TypeKind.INTEGER:
            self._wraps |= not (value.signed if signed else value.unsigned)
        return value.type.bits >= self._old.type.bits and self._follows(value.poly)

    def _follows(self, poly: Poly) -> bool:
        running = [atom for atom in poly.atoms() if self.depends(atom)]
        if len(running) != 1:
            return False
        factor = poly.factor_of(running[0])
        rest = poly - factor * Poly.of(running[0])
        if self.depends(factor) or (rest and factor != ONE):
            return False
        if rest or factor != ONE:
            self._operators.add("+" if rest else "*")
        return self._follows_atom(running[0])

    def _follows_atom(self, atom: Atom) -> bool:
        if atom in self._visited:
            return True
        self._visited.add(atom)
        match atom:
            case Carried():
                return self._stored(atom.start, atom.signed) and self._stored(
                    atom.next, atom.signed
                )
            case After():
                return self._stored(atom.value, atom.signed)
            case Wrap():
                self._wraps = True
                return atom.bits >= self._old.type.bits and self._follows(atom.operand)
            case Select() if self.depends(atom.condition):
                return self._follows_test(atom)
            case Select():
                return self._follows_arm(atom.if_true) and self._follows_arm(atom.if_false)
            case Applied():
                return self._follows_operation(atom)
        return False

    def _follows_arm(self, arm: Poly) -> bool:
        """`if (c) found = 1;` is `found = found || c`, if `found` starts as 0 or 1."""
        old = self._old
        if arm.constant in (0, 1) and isinstance(old, Carried) and old.start.poly.within(0, 1):
            self._operators.add("||" if arm else "&&")
            return old.type.kind is TypeKind.INTEGER
        return self._follows(arm)

    def _follows_operation(self, applied: Applied) -> bool:
        name = applied.opcode.split(".")[0]
        running = [operand for operand in applied.operands if self.depends(operand)]
        only = {"fsub": 0, "fma": -1}.get(name)
        if len(running) != 1 or (only is not None and running[0] is not applied.operands[only]):
            return False
        if name in _OPERATORS:
            self._operators.add(_OPERATORS[name])
        elif name not in ("fpext", "fptrunc"):
            return False
        return applied.type.bits >= self._old.type.bits and self._follows(running[0])

    def _follows_test(self, select: Select) -> bool:
        tests = [each for each in select.condition.predicates() if self.depends(each.poly)]
        if len(tests) != 1:
            return False
        if select.if_true == ONE and not select.if_false:
            return self._follows_logic(select.condition, tests[0])
        takes, new, old = select.condition, select.if_true, select.if_false
        if self.depends(new):
            takes, new, old = ~takes, old, new
        holds = tests[0].holds
        literal = next((each for each in (holds, ~holds) if takes.implies(each)), None)
        if literal is None or self.depends(new):
            return False
        operator = self._extreme(literal, new, old)
        self._operators.add(operator or "")
        return operator is not None and self._follows(old)

    def _extreme(self, replaces: PathCondition, new: Poly, old: Poly) -> str | None:
        """`max` if `new` replaces `old` when it is greater, and `min` if when it is less."""
        comparison = (replaces.predicate.poly + 1).atom
        if isinstance(comparison, Applied) and comparison.opcode.startswith("fcmp"):
            relation = comparison.opcode.split(".")[0][-2:]
            sides = tuple(map(unconverted, comparison.operands))
            # Rounding keeps the order, so the new value may be compared before it is rounded.
            wanted = unconverted(unconverted(new, "fptrunc")), unconverted(old)
            if relation not in ("lt", "le", "gt", "ge") or sides not in (wanted, wanted[::-1]):
                return None
            flips = (relation[0] == "l") + (sides != wanted) + (replaces.high is FALSE)
            return "min" if flips % 2 else "max"
        for operator, gain in (("max", new - old), ("min", old - new)):
            if replaces in (self._algebra.nonnegative(gain), self._algebra.nonnegative(gain - 1)):
                return operator
        return None

    def _follows_logic(self, result: PathCondition, test: Predicate) -> bool:
        tested = test.poly.atoms()
        if len(tested) != 1:
            return False
        is_zero = self._algebra.zero(Poly.of(tested[0]))
        if is_zero.predicate is not test or isinstance(tested[0], Wrap):
            return False
        keeps_true, keeps_false = (~is_zero).implies(result), is_zero.implies(~result)
        self._operators.add("||" if keeps_true else "&&")
        return result is not TRUE and keeps_true != keeps_false and self._follows_atom(tested[0])


def unconverted(poly: Poly, opcode: str = "fpext") -> Poly:
    atom = poly.atom
    return (
        atom.operands[0] if isinstance(atom, Applied) and atom.opcode.startswith(opcode) else poly
    )
