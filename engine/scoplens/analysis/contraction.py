"""Finds floating-point products that can feed a sum, which a compiler may fuse into one operation.

    t = a[i] * b[i];  s += t;                  // through a variable
    c[i] = a[i] * b[i];  c[i] += d[i];         // through memory

A fused multiply-add rounds once, so a result depends on which of them the compiler fuses.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from scoplens.evolution.atoms import After, Applied, Carried, Load, Select, operands_of
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.trace import Access, Branch, Loop
from scoplens.ir.types import TypeKind

_SUMS = ("fadd", "fsub")
_PRODUCTS = ("fmul", "pow", "powf", "powl", "powi", "cpow", "cpowf")
"""Compilers turn `pow(x, 2)` into a product."""
_PASSING = ("fneg", "fpext", "select", "extractelement", "insertelement", "shufflevector")


def has_multiply_add(loop: Loop) -> bool:
    """Also where a product outlives the loop in a variable, for a sum after it."""
    if any(each.cost.has_floats for each in loop.summarised_calls()):
        return True
    stores = [e for e in loop.events() if isinstance(e, Access) and e.writes and e.value]
    stored: dict[Atom | None, list[Poly]] = {}
    for store in stores:
        assert store.value
        stored.setdefault(store.variable or store.address.base, []).append(store.value.poly)

    def sources(atom: Atom) -> list[Poly]:
        """The values that it may be a copy of."""
        match atom:
            case Select():
                return [atom.if_true, atom.if_false]
            case Applied():
                return list(atom.operands) if _name(atom) in _PASSING else []
            case Load():
                return stored.get(atom.address.base, [])
            case Carried() | After():
                return stored.get(atom.variable, [])
        return operands_of(atom)

    computed = [each for each in _computed(loop) if isinstance(each, Applied)]
    if any(_is_unseen(each) for each in computed):
        return True
    added = [operand for each in computed if _name(each) in _SUMS for operand in each.operands]
    left = [poly for variable in loop.live_after for poly in stored.get(variable, [])]
    reached = _closure([*added, *left], sources)
    return any(isinstance(each, Applied) and _name(each) in _PRODUCTS for each in reached)


def _name(atom: Applied) -> str:
    return atom.opcode.split(".")[0]


def _is_unseen(atom: Applied) -> bool:
    """The result of a user's function that was not followed, but that a compiler may inline."""
    return atom.opcode.startswith("call ") and atom.type.kind is TypeKind.FLOAT


def _computed(loop: Loop) -> Iterator[Atom]:
    """The operations in the loop, without those that gave it its inputs."""
    known: set[Atom] = set()
    for event in loop.events():
        results: list[Poly] = []
        if isinstance(event, Branch):
            results = [each.poly for guard in event.conditions for each in guard.predicates()]
        elif isinstance(event, Access):
            results = [event.address]
            if event.value and event.writes:
                results.append(event.value.poly)
            elif event.value:
                known.update(event.value.poly.atoms())
        reached = _closure(results, lambda atom: [] if atom in known else operands_of(atom))
        yield from reached - known
        known.update(reached)


def _closure(polys: Iterable[Poly], inputs: Callable[[Atom], list[Poly]]) -> set[Atom]:
    found: set[Atom] = set()
    waiting = list(polys)
    while waiting:
        new = set(waiting.pop().atoms()) - found
        found |= new
        waiting += (poly for atom in new for poly in inputs(atom))
    return found
