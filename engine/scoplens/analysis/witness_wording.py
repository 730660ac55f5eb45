"""Says a witness in the user's own names."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.analysis.dependences import Conflict
from scoplens.evolution.polynomials import Atom, Poly, integer_range
from scoplens.ir.metadata import TypeCategory
from scoplens.results.reports import Witness
from scoplens.scop.delinearization import Shape
from scoplens.scop.examples import Valuation
from scoplens.scop.scop import Scop
from scoplens.scop.wording import listed

_PHRASES = {
    "flow": ("reads", "wrote"),
    "anti": ("overwrites", "read"),
    "output": ("overwrites", "wrote"),
}


@dataclass(frozen=True, slots=True)
class Collision:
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


def worded(scop: Scop, name: str, collision: Collision, involved: list[Poly]) -> Witness:
    """The sentence states the values of `involved`, and any others that fix the element."""
    conflict, values = collision.conflict, collision.values
    stepping = scop.domains.stepping(scop.loop)
    start = _evaluated(scop, stepping.start, values) or 0
    step = _evaluated(scop, stepping.step, values) or 1
    earlier, later = ((counter - start) // step for counter in collision.counters)
    counter_name = scop.counter_name(scop.loop)
    labels = [
        f"{counter_name} = {_as_stored(scop, counter)}" if counter_name else str(number)
        for counter, number in zip(collision.counters, (earlier, later), strict=True)
    ]
    named = _named_values(scop, values)
    stated, origin = _stated(scop, collision, named, involved)
    memory = _memory(scop, name, collision, origin)
    does, did = _PHRASES[conflict.kind]
    shown = [f"{each.text} = {each.value}" for each in stated]
    opening = f"With {listed(shown)}, iteration" if shown else "Iteration"
    text = (
        f"{opening} {labels[1]} {does} '{memory}', which iteration {labels[0]} {did} "
        f"({conflict.kind} dependence, distance {later - earlier})."
    )
    positions = conflict.earlier.access.position, conflict.later.access.position
    listed_values = tuple((each.text, each.value) for each in named)
    return Witness(conflict.kind, (earlier, later), memory, listed_values, positions, text)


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
    scop: Scop, collision: Collision, named: list[_NamedValue], involved: list[Poly]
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


def _memory(scop: Scop, name: str, collision: Collision, origin: Poly) -> str:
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
