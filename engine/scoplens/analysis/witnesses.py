"""Proves a dependence, by two iterations and small values for it, in the user's own names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, islice

import islpy as isl

from scoplens.analysis.dependences import Conflict, by_iteration, onwards
from scoplens.evolution.atoms import Address, After, Applied, Carried, Drift, Load, atoms_under
from scoplens.evolution.polynomials import Atom, Poly, integer_range
from scoplens.evolution.trace import Obstacle
from scoplens.ir.metadata import TypeCategory
from scoplens.results.reports import Witness
from scoplens.scop.affinator import Affinator, parameter_names
from scoplens.scop.arrays import Reference, Shape
from scoplens.scop.constraints import (
    isl_value,
    variable,
)
from scoplens.scop.examples import Valuation, example, fixed
from scoplens.scop.parameter_solver import Facts, ParameterSolver
from scoplens.scop.scop import Scop
from scoplens.scop.surroundings import facts_at_entry
from scoplens.scop.wording import listed
from scoplens.toolchain.c_functions import HiddenState

_MOST_ATTEMPTS = 24
_PHRASES = {
    "flow": ("reads", "wrote"),
    "anti": ("overwrites", "read"),
    "output": ("overwrites", "wrote"),
}


def find_witness(
    scop: Scop,
    name: str,
    found: Iterable[Conflict],
    shape: Shape,
    reads: Mapping[Reference, isl.Map] | None = None,
    only: isl.Map | None = None,
) -> Witness | None:
    """`reads` narrows the later reads that count, and `only` the pairs of iterations."""

    def sink(reference: Reference) -> isl.Map:
        whole = scop.relations.of(reference, shape).must
        if reads is None or reference.writes:
            return whole
        return reads.get(reference, isl.Map.empty(whole.get_space()))

    sure = (
        (conflict, first, second)
        for conflict in found
        if not (_rests_on_guesses(conflict, shape) or _ignores_rows(scop, conflict, shape))
        if not (first := scop.relations.of(conflict.earlier, shape).must).plain_is_empty()
        and not (second := sink(conflict.later)).plain_is_empty()
    )
    for conflict, first, second in islice(sure, _MOST_ATTEMPTS):
        first, second = by_iteration(first), by_iteration(second)
        pairs = first.apply_range(second.reverse()).intersect(onwards(scop))
        pairs = pairs if only is None else pairs.intersect(only)
        values = _example_of(scop, pairs, shape.strides)
        if values is not None:
            counters, element = _first_meeting(scop, pairs, (first, second), values)
            collision = _Collision(conflict, shape, values, counters, element)
            divisions = scop.affinator.divisions(conflict.earlier.offset, conflict.later.offset)
            involved = [*_involved(scop, pairs), *(each.divisor for each in divisions)]
            return _worded(scop, name, collision, involved)
    return None


def find_state_witness(scop: Scop) -> Witness | None:
    """Two iterations that surely make one call which changes the library's hidden state.

    for (i = 0; i < n; i++) a[i] = rand();
    """
    events = (each for each in scop.loop.events() if isinstance(each, Obstacle))
    calls = {(e.loop, e.guard): e for e in events if e.state and e.state_depth < scop.loop.depth}
    for call in islice(calls.values(), _MOST_ATTEMPTS):
        assert call.state
        made = by_iteration(isl.Map.from_domain(scop.domains.of(call).must)).domain()
        pairs = onwards(scop).intersect_domain(made).intersect_range(made)
        values = None if pairs.is_empty() else _example_of(scop, pairs, ())
        if values is None:
            continue
        numbers, labels = _iterations(scop, _first_pair(scop, pairs, values), values)
        named, involved = _named_values(scop, values), _involved(scop, pairs)
        where = f" in '{call.site.helper}'" if call.site.helper else ""
        opening = _opening([each for each in named if each.poly in involved])
        text = state_text(opening, labels, f"'{call.subject}'{where}", call.state)
        listed_values = tuple((each.text, each.value) for each in named)
        positions = call.site.position, call.site.position
        linked = call.site.linked, None
        return Witness("output", numbers, call.state.name, listed_values, positions, text, linked)
    return None


def state_text(opening: str, labels: list[str], callee: str, state: HiddenState) -> str:
    """`opening` ends in the word "iteration"."""
    return (
        f"{opening}s {labels[0]} and {labels[1]} both call {callee}, which changes "
        f"{state.description}, so their order matters."
    )


def dependence_text(opening: str, labels: list[str], kind: str, memory: str, distance: int) -> str:
    does, did = _PHRASES[kind]
    return (
        f"{opening} {labels[1]} {does} '{memory}', which iteration {labels[0]} {did} "
        f"({kind} dependence, distance {distance})."
    )


def _example_of(scop: Scop, pairs: isl.Map, strides: Iterable[Poly]) -> Valuation | None:
    if _tests_one_value_twice(scop, pairs):
        return None
    stepping = scop.domains.stepping(scop.loop)
    for poly in (*strides, stepping.start, stepping.step):
        for atom in poly.atoms():
            scop.affinator.parameter((atom,))
    return _reachable_example(scop, pairs.params())


def _reachable_example(scop: Scop, conflicting: isl.Set) -> Valuation | None:
    """The model leaves out some tests around the loop, and these may rule its example out.

    for (r = j + 1; r < j; r++) for (c = 0; c < 4; c++) t = t * 2 + c;
    """
    facts = scop.assumptions.facts
    values = _steady_example(scop, facts, conflicting)
    if values is None:
        return None
    # An affinator of its own spares the model parameters that it seldom needs.
    aside = ParameterSolver(Affinator(scop.loop.depth, scop.failed_speculations.real_wraps))
    around = aside.adding(Facts(), *facts_at_entry(scop.evolution, aside.affinator, whole=True))
    if example(aside, around, fixed(aside, values)) is not None:
        return values
    whole = scop.context.adding(facts, *facts_at_entry(scop.evolution, scop.affinator, whole=True))
    return _steady_example(scop, whole, conflicting)


def _steady_example(scop: Scop, facts: Facts, conflicting: isl.Set) -> Valuation | None:
    """One in which, if possible, memory that was read twice had one value.

    for (j = 0; j < *n; j++) { a[j] = 0; row = a + j * *n; ... }
    """
    values = example(scop.context, facts, conflicting)
    if values is None:
        return None
    loads = [m[0] for m in values if len(m) == 1 and isinstance(m[0], Load)]
    twins = [
        (first, second)
        for first, second in combinations(loads, 2)
        if (first.address, first.type) == (second.address, second.type)
    ]
    if all(values[first,] == values[second,] for first, second in twins):
        return values
    name = scop.affinator.parameter
    equations = (variable(name((a,))).equals(variable(name((b,)))) for a, b in twins)
    steady = scop.affinator.formula().to_parameters(*equations)
    return example(scop.context, facts, conflicting, steady) or values


def _rests_on_guesses(conflict: Conflict, shape: Shape) -> bool:
    """Whether the subscripts have a value that the function computes in a way that is not known.

    An input may be anything, but two such values may always be equal, or never be 0.
    """
    offsets = (each.offset - shape.origin for each in (conflict.earlier, conflict.later))
    guessed = Carried | After | Drift | Address
    return any(isinstance(a, guessed) or _is_opaque(a) for a in atoms_under(*offsets))


def _ignores_rows(scop: Scop, conflict: Conflict, shape: Shape) -> bool:
    """Whether declared rows were given up, so that `a[1][8]` may pass for `a[2][0]`."""
    both = [conflict.earlier, conflict.later]
    lost = {Poly.of(row) for each in both for row in each.access.rows} - set(shape.strides)
    return bool(lost) and any(lost & set(each.strides) for each in scop.candidate_shapes(both))


def _tests_one_value_twice(scop: Scop, pairs: isl.Map) -> bool:
    """isl takes `x < 0.0` and `x > 0.0`, or `x & 2` and `x & 6`, for unrelated parameters."""
    parameters = scop.affinator.parameters
    used = atoms_under(*(Poly({parameters[name]: 1}) for name in parameter_names(pairs)))
    known = [monomial[0] for monomial in parameters.values() if len(monomial) == 1]
    return any(
        other is not atom and other.mask & atom.mask and atom not in atoms_under(Poly.of(other))
        for atom in used
        if _is_opaque(atom)
        for other in known
    )


def _is_opaque(atom: Atom) -> bool:
    return isinstance(atom, Applied) and atom.opcode not in ("/", "%")


def _first_meeting(
    scop: Scop, pairs: isl.Map, touched: tuple[isl.Map, isl.Map], values: Valuation
) -> tuple[list[int], list[int]]:
    """The counters of the first pair of iterations, and the subscripts that they share."""
    chosen, counters = fixed(scop.context, values), _first_pair(scop, pairs, values)
    shared = [
        relation.intersect_params(chosen).fix_val(isl.dim_type.in_, 0, isl_value(counter)).range()
        for relation, counter in zip(touched, counters, strict=True)
    ]
    return counters, _coordinates(shared[0].intersect(shared[1]).lexmin())


def _first_pair(scop: Scop, pairs: isl.Map, values: Valuation) -> list[int]:
    points = pairs.intersect_params(fixed(scop.context, values)).wrap().flatten()
    is_upwards = scop.domains.stepping(scop.loop).sign > 0
    return _coordinates(points.lexmin() if is_upwards else points.lexmax())


def _coordinates(points: isl.Set) -> list[int]:
    point = points.sample_point()
    count = points.dim(isl.dim_type.set)
    return [point.get_coordinate_val(isl.dim_type.set, n).to_python() for n in range(count)]


def _involved(scop: Scop, pairs: isl.Map) -> list[Poly]:
    """The parameters that decide which iterations conflict, and not just how many run."""
    shifts = isl.Map.from_basic_map(pairs.affine_hull())
    return [
        Poly({scop.affinator.parameters[name]: 1})
        for n, name in enumerate(parameter_names(shifts))
        if shifts.involves_dims(isl.dim_type.param, n, 1)
    ]


@dataclass(frozen=True, slots=True)
class _Collision:
    """With these values, the iterations with these two counters touch one element."""

    conflict: Conflict
    shape: Shape
    values: Valuation
    counters: list[int]
    element: list[int]


@dataclass(frozen=True, slots=True)
class _NamedValue:
    text: str
    poly: Poly
    value: int


def _worded(scop: Scop, name: str, collision: _Collision, involved: list[Poly]) -> Witness:
    """The sentence states the values of `involved`, and any others that fix the element."""
    conflict, values = collision.conflict, collision.values
    (earlier, later), labels = _iterations(scop, collision.counters, values)
    named = _named_values(scop, values)
    stated, origin = _stated(scop, collision, named, involved)
    memory = _memory(scop, name, collision, origin)
    text = dependence_text(_opening(stated), labels, conflict.kind, memory, later - earlier)
    positions = conflict.earlier.access.position, conflict.later.access.position
    listed_values = tuple((each.text, each.value) for each in named)
    linked = conflict.earlier.access.site.linked, conflict.later.access.site.linked
    return Witness(conflict.kind, (earlier, later), memory, listed_values, positions, text, linked)


def _iterations(
    scop: Scop, counters: list[int], values: Valuation
) -> tuple[tuple[int, int], list[str]]:
    """Their numbers, counted from 0, and what a sentence calls them."""
    stepping = scop.domains.stepping(scop.loop)
    start = _evaluated(scop, stepping.start, values) or 0
    step = _evaluated(scop, stepping.step, values) or 1
    earlier, later = ((counter - start) // step for counter in counters)
    counter_name = scop.counter_name(scop.loop)
    return (earlier, later), [
        f"{counter_name} = {_as_stored(scop, counter)}" if counter_name else str(number)
        for counter, number in zip(counters, (earlier, later), strict=True)
    ]


def _opening(stated: list[_NamedValue]) -> str:
    shown = [f"{each.text} = {each.value}" for each in stated]
    return f"With {listed(shown)}, iteration" if shown else "Iteration"


def _as_stored(scop: Scop, counter: int) -> int:
    """The model's counter runs on where the variable wraps."""
    variable = scop.evolution.counter(scop.loop).variable
    carried = next(each for each in scop.loop.carried if each.variable is variable)
    low, high = integer_range(carried.type.bits, carried.signed)
    return (counter - low) % (high - low + 1) + low


def _evaluated(scop: Scop, poly: Poly, values: Valuation) -> int | None:
    def replace(atom: Atom) -> Poly:
        if (atom,) in values:
            return Poly.of(values[atom,])
        return scop.algebra.rewritten(atom, lambda operand: operand.substitute(replace))

    return poly.substitute(replace).constant


def _named_values(scop: Scop, values: Valuation) -> list[_NamedValue]:
    places = {place.text: poly for place, poly in scop.names.scalars}
    for atom in (monomial[0] for monomial in values if len(monomial) == 1):
        if place := scop.names.holder(atom):
            places[place.text] = Poly.of(atom)
    return [
        _NamedValue(text, poly, value)
        for text, poly in places.items()
        if (value := _evaluated(scop, poly, values)) is not None
    ]


def _stated(
    scop: Scop, collision: _Collision, named: list[_NamedValue], involved: list[Poly]
) -> tuple[list[_NamedValue], Poly]:
    """The values that the sentence states, and the array's origin once they are put in.

    An origin that is no plain subscript, as in `b[i * 1073741824u + j]`, is given as a number.
    """
    origin = collision.shape.origin
    number = _evaluated(scop, origin, collision.values)
    if number is not None and not scop.names.plain_subscript(origin):
        stated = [each for each in named if each.poly in involved or each.poly.mask & origin.mask]
        return stated, Poly.of(number)
    stated = [each for each in named if each.poly in involved]
    numbers = {each.poly: Poly.of(each.value) for each in stated}
    return stated, origin.substitute(lambda atom: numbers.get(Poly.of(atom), Poly.of(atom)))


def _memory(scop: Scop, name: str, collision: _Collision, origin: Poly) -> str:
    access, element = collision.conflict.later.access, collision.element
    base = scop.evolution.resolve(access.address).base
    if access.variable or base is None:
        return name
    strides = [_evaluated(scop, each, collision.values) or 0 for each in collision.shape.strides]
    offset = origin + sum(stride * index for stride, index in zip(strides, element, strict=True))
    place = scop.names.element(Poly.of(base) + offset, access.value.type) if access.value else None
    if place and not place.is_cast:
        return place.text
    pointer = scop.names.pointer(Poly.of(base))
    if pointer and pointer.target.form is TypeCategory.ARRAY and not pointer.target.size:
        # The rows have a variable length, which only the access's own spelling shows.
        spelled = access.text.removesuffix("]").split("][")
        if len(element) == len(spelled) and not collision.shape.origin:
            return name + "".join(f"[{index}]" for index in element)
        return access.text
    bytes_ = scop.names.text(pointer.offset + offset) if pointer else None
    if pointer is None or bytes_ is None:
        return access.text
    is_bytes = pointer.target.size == 1
    return f"{pointer.text}[{bytes_}]" if is_bytes else f"((char *){pointer.text})[{bytes_}]"
