"""Which pointers a value may be derived from."""

from __future__ import annotations

from collections.abc import Container, Iterable

from scoplens.evolution.atoms import After, Carried, Named, Select, operands_of
from scoplens.evolution.polynomials import Atom, Poly


def _sources(atom: Atom) -> list[Poly] | None:
    """The values of which `atom` is a copy."""
    match atom:
        case Select():
            return [atom.if_true, atom.if_false]
        case Carried():
            return [atom.start.poly, atom.next.poly]
        case After():
            return [atom.value.poly]
        case Named():
            return [atom.present]
    return None


def roots(base: Atom | None) -> list[Atom]:
    """The pointers from one of which `base` is derived."""
    reached = [base] if base else []
    for atom in reached:
        bases = (source.base for source in _sources(atom) or ())
        reached += (each for each in dict.fromkeys(bases) if each and each not in reached)
    return [atom for atom in reached if _sources(atom) is None]


def held_in(values: Iterable[Poly], known: Container[Atom] = ()) -> set[Atom]:
    """The pointers that someone who has these values can get at without a load."""
    found: set[Atom] = set()
    waiting = list(values)
    while waiting:
        for atom in waiting.pop().atoms():
            if atom in found or atom in known:
                continue
            found.add(atom)
            waiting += _sources(atom) or operands_of(atom)
    return found
