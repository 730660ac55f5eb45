"""Turns the trace of a call into the model from which its inputs are made."""

from __future__ import annotations

from scoplens.evolution.atoms import (
    Address,
    InductionVariable,
    Load,
    Object,
    Typed,
    Unknown,
    Wrap,
    atoms_under,
)
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Access, Branch, Loop, Obstacle
from scoplens.ir.program import Call
from scoplens.ir.types import TypeKind
from scoplens.measure.errors import NoInputs
from scoplens.measure.model import (
    InputNumber,
    Limit,
    LoopBody,
    Nest,
    Stop,
    Touch,
    Workload,
    line_of,
)
from scoplens.measure.regions import InputAddress, InputMemory, InputRegion
from scoplens.measure.tracing import Traced
from scoplens.results.reports import Code


def build_model(traced: Traced) -> Workload:
    return _WorkloadBuilder(traced).model()


class _WorkloadBuilder:
    def __init__(self, traced: Traced) -> None:
        self._traced = traced
        self._evolution = traced.evolution
        self._memory = InputMemory(traced)
        self._nests: dict[Loop, Nest] = {}
        self._cells: dict[tuple[InputRegion, int], InputNumber] = {}
        self._tests: dict[Poly, None] = {}
        self._unfollowed: dict[str, None] = {}

    def model(self) -> Workload:
        body = self._block(self._traced.call)
        parameters: dict[Atom, InputNumber] = {}
        for atom, hoist in list(self._evolution.hoists.items()):
            for place in self._memory.places(hoist.address):
                if atom.is_pointer:
                    self._memory.pointee(place)
                elif parameter := self._parameter(place, hoist.value):
                    parameters[atom] = parameter
        for touch in body.all_touches():
            read = touch.access.value.poly.atom if touch.access.value else None
            if not isinstance(read, Load) or read.type.kind is not TypeKind.FLOAT:
                continue
            if touch.region is None or touch.access.writes:
                continue
            if parameter := self._parameter(InputAddress(touch.region, touch.offset), read):
                parameters[read] = parameter
        return Workload(
            body,
            self._nests[self._traced.target],
            tuple(self._memory.regions),
            parameters,
            tuple(self._tests),
            tuple(self._unfollowed),
        )

    def _parameter(self, place: InputAddress, value: Typed) -> InputNumber | None:
        offset = place.offset.constant
        if offset is None:
            return None
        name = place.region.cell(offset).path
        parameter = InputNumber(name, place.region, offset, value.type, value.low, value.high)
        return self._cells.setdefault((place.region, offset), parameter)

    def _block(self, loop: Loop) -> LoopBody:
        block = LoopBody(loop.weight + 1)
        for event in loop.body:
            match event:
                case Access(variable=None):
                    block.touches += self._touches(event)
                case Loop():
                    block.nests.append(self._nest(event))
                case Branch():
                    for condition in event.conditions:
                        tested = self._evolution.guard(condition).predicates()
                        self._tests |= dict.fromkeys(each.poly for each in tested)
                case Obstacle(code=Code.OPAQUE_CALL):
                    self._call(event, block)
        return block

    def _call(self, call: Obstacle, block: LoopBody) -> None:
        label = f"'{call.subject}' on line {line_of(call)}"
        if isinstance(call.site.instruction, Call) and call.site.instruction.callee is None:
            raise NoInputs(f"it calls the function pointer {label}")
        if call.returns:
            self._unfollowed[call.subject] = None
        else:
            block.stops.append(Stop(self._evolution.guard(call.guard), label))

    def _touches(self, access: Access) -> list[Touch]:
        address = self._evolution.resolve(access.address)
        guard, size = self._evolution.guard(access.guard), self._plain(access.size)
        places = self._memory.places(address)
        if access.callee and isinstance(size.atom, Unknown):
            if places:
                raise NoInputs(f"'{access.callee}' on line {line_of(access)} needs a string")
            return []
        base = address.base
        if not places and isinstance(base, Object) and base.size:
            return [
                Touch(access, guard, None, self._plain(address - Poly.of(base)), size, base.size)
            ]
        return [
            Touch(access, guard, each.region, self._plain(each.offset), size, each.region.size)
            for each in places
        ]

    def _nest(self, loop: Loop) -> Nest:
        counter = self._evolution.counter(loop)
        body = self._block(loop)
        self._nests[loop] = Nest(
            line_of(loop),
            self._evolution.guard(loop.guard),
            counter,
            self._plain(counter.start),
            self._plain(counter.step),
            self._limits(loop, counter, body),
            body,
        )
        return self._nests[loop]

    def _limits(self, loop: Loop, counter: InductionVariable, body: LoopBody) -> tuple[Limit, ...]:
        stays = self._evolution.guard(~loop.leaves)
        varying = [touch for touch in body.touches if touch.offset.mask & counter.mask]
        work = [*(touch.guard for touch in varying), *(nest.guard for nest in body.nests)]

        def limit(poly: Poly, holds: PathCondition) -> list[Limit]:
            factor = poly.factor_of(counter)
            rest = poly - factor * Poly.of(counter)
            if not factor or counter in atoms_under(factor, rest):
                return []
            if any(isinstance(atom, Address) for atom in rest.atoms()):
                raise NoInputs(
                    f"the loop on line {line_of(loop)} runs from one pointer to another, "
                    "and nothing says how far apart they are"
                )
            return [Limit(factor, rest, not all(guard.implies(holds) for guard in work))]

        bounds: list[Limit] = []
        goals: list[Limit] = []
        for predicate in stays.predicates():
            poly, holds = self._plain(predicate.poly, narrowest=0), predicate.holds
            if not predicate.is_equality and stays.implies(holds):
                bounds += limit(poly, holds)
            elif not predicate.is_equality and stays.implies(~holds):
                bounds += limit(-poly - 1, ~holds)
            elif stays.implies(~holds):
                # `i != n` is `i < n` or `i > n`, whichever the counter moves towards.
                goals += limit(poly - 1, ~holds) + limit(-poly - 1, ~holds)
        return tuple(bounds or goals)

    def _plain(self, poly: Poly, narrowest: int = 32) -> Poly:
        """Resolved, and without its conversions to wide types: the sizes chosen make none wrap."""

        def unwrapped(atom: Atom) -> Poly:
            if isinstance(atom, Wrap) and atom.bits >= narrowest:
                return atom.operand.substitute(unwrapped)
            return self._evolution.algebra.rewritten(atom, lambda each: each.substitute(unwrapped))

        return self._evolution.resolve(poly).substitute(unwrapped)
