"""Puts into the trace what a summary says of a call, as `library_effects.py` does from its table.

scale(m, a + i * m);   // as `if (data && 0 <= x && x < m) a[i * m + x] *= gain;`, for an unknown x
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from operator import and_

from scoplens.evolution.algebra import value_of
from scoplens.evolution.atoms import (
    Argument,
    Load,
    Named,
    Object,
    Part,
    Unknown,
    Value,
    Within,
    Wrap,
    atoms_under,
)
from scoplens.evolution.library_effects import depending_on_data, on_data
from scoplens.evolution.path_conditions import FALSE, PathCondition
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.records import extract
from scoplens.evolution.summary import Gap, Summary
from scoplens.evolution.symbolic_executor import SymbolicExecutor
from scoplens.evolution.trace import Access, Obstacle, Site, SummarisedCall
from scoplens.evolution.translation import Translation
from scoplens.ir.spelling import source_name
from scoplens.ir.types import IRType, TypeKind
from scoplens.results.reports import Code


class SummaryUse:
    """One call, made from the machine's present state."""

    def __init__(
        self, machine: SymbolicExecutor, name: str, summary: Summary, arguments: list[Value]
    ) -> None:
        self._machine, self._name, self._summary = machine, name, summary
        self._algebra = machine.algebra
        self._given = dict(zip(summary.arguments, arguments, strict=True))
        self._polys = [each.poly for each in arguments]
        self._loads: dict[Load, Poly] = {}
        self._terms = Translation(self._algebra, self._term)
        self._goes_there = on_data(machine, self._polys)

    def run(self, type_: IRType) -> Value:
        machine, summary = self._machine, self._summary
        if summary.stops:
            self._stop(summary.stops)
        # A load that it changes comes before the stores, as all its reads do.
        for load in summary.loads:
            self._load(load)
        for touch in summary.touches:
            own = Translation(self._algebra, self._term)
            bounds = (self._algebra.nonnegative(own.poly(each)) for each in touch.bounds)
            self._access(touch.access, own, reduce(and_, bounds, own.guard(touch.access.guard)))
        machine.leak(*(Value(self._terms.poly(each), machine.pointer) for each in summary.leaks))
        for each in summary.loose:
            assert machine.symbols
            machine.symbols.adopt_loose(machine, each)
        self._note_cost()
        if summary.opaque:
            self._obstruct(summary.opaque)
        result = self._result(type_)
        if not summary.returns:
            machine.state.guard = FALSE
        return result

    def _term(self, atom: Atom) -> Poly | None:
        machine = self._machine
        match atom:
            case Argument():
                return self._algebra.interpreted(self._given[atom], atom.signed)
            case Part(whole=Argument() as whole):
                part = extract(
                    self._algebra, self._given[whole], atom.offset, atom.type, atom.signed
                )
                return self._algebra.interpreted(part, atom.signed)
            case Object():
                return machine.global_value(self._summary.globals[atom], in_helper=True).poly
            case Named():
                assert machine.symbols
                bases = {each.name: value.poly.base for each, value in self._given.items()}
                return machine.symbols.adopted(machine, atom, bases)
            case Load():
                return self._load(atom)
            case Unknown():
                free = Unknown(type=atom.type, signed=atom.signed, depth=machine.depth)
                free.low, free.high = atom.low, atom.high
                return Poly.of(self._algebra.primitive(free))
        return None

    def _load(self, load: Load) -> Poly:
        if load not in self._loads:
            read = self._summary.loads[load]
            access = self._access(read, self._terms, read.guard)
            atom = Load(address=access.address, access=access, type=load.type, signed=load.signed)
            atom.depth, atom.low, atom.high = self._machine.depth, load.low, load.high
            access.value = value_of(self._algebra.primitive(atom, access.address))
            sure = self._terms.guard(read.sure or FALSE)
            # Nothing would check that such a conversion keeps its value.
            sure = sure.surely(
                lambda test: any(isinstance(e, Wrap) and e.depth for e in atoms_under(test.poly))
            )
            access.sure = self._machine.state.guard & sure
            self._loads[load] = access.value.poly
        return self._loads[load]

    def _access(self, model: Access, terms: Translation, guard: PathCondition) -> Access:
        machine = self._machine
        address, size, within = terms.poly(model.address), terms.poly(model.size), model.within
        access = Access(**machine.here(), writes=model.writes, address=address, size=size)
        access.site, access.guard = self._site(model.site), access.guard & self._goes_there & guard
        access.operand, access.tag, access.rows = model.operand, model.tag, model.rows
        access.callee, access.is_summarised = source_name(self._name), True
        access.within = terms.within(within)
        if isinstance(base := model.address.base, Argument):
            pointer = self._given[base]
            moved = address - pointer.poly
            access.rows, access.via = (*pointer.rows, *model.rows), pointer.via
            access.within += tuple(
                Within(each.offset + moved, each.size, each.structure) for each in pointer.within
            )
        if access.guard is not FALSE:
            machine.note_memory(access)
            machine.record(access)
        return access

    def _site(self, inner: Site) -> Site:
        machine = self._machine
        calls = (*machine.calls_so_far(), *inner.calls[1:])
        return replace(inner, position=machine.position, calls=calls)

    def _stop(self, gap: Gap) -> None:
        machine = self._machine
        guard = self._terms.guard(gap.guard) & on_data(machine, self._polys)
        stop = Obstacle(**machine.here(), code=gap.cause.code, subject=gap.cause.subject)
        stop.site, stop.guard, stop.returns = self._site(gap.cause.site), stop.guard & guard, False
        stop.cause = gap.cause
        if stop.guard is not FALSE:
            machine.record(stop)

    def _obstruct(self, gap: Gap) -> None:
        machine = self._machine
        outside = machine.state.guard
        machine.state.guard &= self._terms.guard(gap.guard)
        if machine.state.guard is not FALSE:
            given = list(self._given.values())
            obstacle = machine.obstruct(Code.OPAQUE_CALL, source_name(self._name), given)
            obstacle.cause = gap.cause.cause or gap.cause
        machine.state.guard = outside

    def _note_cost(self) -> None:
        machine = self._machine
        cost = replace(self._summary.cost, work=self._terms.poly(self._summary.cost.work))
        machine.spend(max(1, cost.work.constant or 0))
        machine.record(SummarisedCall(**machine.here(), callee=self._name, cost=cost))

    def _result(self, type_: IRType) -> Value:
        is_integer = type_.kind is TypeKind.INTEGER and type_.bits > 1
        low, high = self._summary.result if is_integer and self._summary.result else (0, 0)
        if is_integer:
            half = 1 << type_.bits - 1
            low, high = max(low, -half), min(high, half - 1)
        return value_of(
            depending_on_data(self._machine, type_, self._polys, is_integer, low=low, high=high)
        )
