"""The named values that a loop's model could take for numbers, each with the test of that."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from scoplens.evolution.atoms import After, Carried, Load, Named, atoms_under, operands_of
from scoplens.evolution.polynomials import Atom, Poly, integer_range
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Access, Branch, Loop, Trace
from scoplens.results.conditions import Comparison, Condition, Name, Sum, Term
from scoplens.scop.naming import Names
from scoplens.scop.wording import say_test


@dataclass(frozen=True, slots=True, eq=False)
class Pin:
    key: Hashable
    kind: Literal["local", "row", "constant"]
    subject: str
    """Completes "the value of ..."."""
    tests: tuple[Condition, ...]
    """None can be written if it has no name before the loop."""
    is_forced: bool


def pins_of(trace: Trace, nests: Sequence[Loop], loose: Sequence[Named]) -> list[Pin]:
    """Those that are best kept symbolic come first."""
    names = Names(ScalarEvolution(trace.algebra, nests[0], frozenset()))
    accesses = [each for nest in nests for each in nest.events() if isinstance(each, Access)]
    in_bytes = atoms_under(*(poly for each in accesses for poly in _in_bytes(each)))
    forced = [*loose, *(each for each in in_bytes if isinstance(each, Named) and each.is_size)]
    found = dict.fromkeys([*forced, *_deciding(nests)])
    pins = [_pin(trace, names, each, each in forced) for each in found]
    return sorted(pins, key=lambda each: ("local", "row", "constant").index(each.kind))


def _in_bytes(access: Access) -> list[Poly]:
    """Where a `sizeof` must stay in step with the sizes of types, which are numbers in the IR.

    memcpy(to + i * m, from, m * sizeof *to);   *(cell *)(bytes + i * sizeof(cell)) = c;
    """
    address, size = access.address, access.size.constant or 1
    return [access.size, address.where(lambda monomial: address.terms[monomial] % size != 0)]


def _deciding(nests: Sequence[Loop]) -> Iterator[Named]:
    """Those that have a part in an address, a condition or the start of a running value."""
    polys = [each.start.poly for nest in nests for each in nest.carried]
    for event in (each for nest in nests for each in (nest, *nest.events())):
        guards = [event.guard, *(event.conditions if isinstance(event, Branch) else ())]
        polys += (predicate.poly for guard in guards for predicate in guard.predicates())
        if isinstance(event, Access):
            polys += event.address, event.size
    atoms = list(dict.fromkeys(atom for poly in polys for atom in poly.atoms()))
    seen = set(atoms)
    for atom in atoms:
        new = dict.fromkeys(a for poly in _made_of(atom) for a in poly.atoms() if a not in seen)
        atoms += new
        seen.update(new)
    return (each for each in atoms if isinstance(each, Named))


def _made_of(atom: Atom) -> list[Poly]:
    match atom:
        case Named():
            return [atom.present]
        case Carried():
            return [atom.start.poly, atom.next.poly]
        case After():
            return [atom.value.poly]
        case Load():
            return [atom.address]
    return operands_of(atom)


def _pin(trace: Trace, names: Names, atom: Named, is_forced: bool) -> Pin:
    if atom.is_local:
        holder = names.holder(atom)
        subject = f"'{holder.text}'" if holder else "a variable that is set before the loop"
        test = _local_test(trace, names, atom) if holder else None
        return Pin(atom.key, "local", subject, _conditions([test] if test else []), is_forced)
    if atom.present.constant is None:
        test = _local_test(trace, names, atom)
        return Pin(
            atom.key, "constant", f"'{atom.name}'", _conditions([test] if test else []), False
        )
    span, value = integer_range(atom.type.bits, atom.signed), atom.present.offset
    tests = [
        Comparison(Sum((Term(1, (Name(text, *span, present=value),)),)), "==", Sum.of(value))
        for text in atom.texts
    ]
    if atom.is_row:
        return Pin(atom.key, "row", "the length of a row", _conditions(tests), is_forced)
    return Pin(atom.key, "constant", f"'{atom.name}'", _conditions(tests), is_forced)


def _local_test(trace: Trace, names: Names, atom: Named) -> Comparison | None:
    difference = trace.algebra.address(Poly.of(atom)) - trace.algebra.address(atom.present)
    test = names.comparison(difference, "==")
    is_safe = all(isinstance(each, Load) and each.access for each in names.needs(difference))
    return test if test and is_safe and test.left != test.right else None


def _conditions(tests: Sequence[Comparison]) -> tuple[Condition, ...]:
    return tuple(Condition("constant", each, say_test(each)) for each in tests)
