"""Delinearization: recovers an array's dimensions from the offsets at which it is accessed.

    a[(b*T + t)*C + i]    a[b*T*C + t*C + i]    row = a + (b*T + t)*C, row[i]

are all `a[b][t][i]` in a shape whose strides are `T*C`, `C` and 1.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import gcd

from scoplens.evolution.atoms import InductionVariable
from scoplens.evolution.polynomials import Atom, Monomial, Poly, divide_monomial


@dataclass(frozen=True, slots=True)
class Shape:
    origin: Poly
    """The part of the offset that is fixed and that all accesses share."""
    strides: tuple[Poly, ...]
    """In bytes, from the outermost dimension in. The last is a constant."""
    carries: bool = False
    """Whether a subscript may run over into the next or the previous row."""

    @property
    def unit(self) -> int:
        return self.strides[-1].offset

    @property
    def sizes(self) -> list[Poly] | None:
        """Of all dimensions but the first, if each stride is a multiple of the next."""
        pairs = zip(self.strides, self.strides[1:], strict=False)
        divisions = [outer.divided(inner) for outer, inner in pairs]
        return None if any(rest for _, rest in divisions) else [size for size, _ in divisions]

    def subscripts(self, offset: Poly) -> list[Poly]:
        *outer, rest = _divide(offset - self.origin, self.strides[:-1])
        return [*outer, rest.exactly_divided(self.unit)]


def shapes(
    offsets: Sequence[Poly], sizes: Sequence[Poly], rows: Sequence[int], depth: int
) -> list[Shape]:
    """The shapes worth trying, the one with the most dimensions first.

    `rows` are the declared sizes of fixed-length rows, and `depth` is that of the analysed loop.
    """
    first = offsets[0]
    origin = first.where(
        lambda m: (
            bool(m)
            and all(atom.depth < depth for atom in m)
            and all(offset.terms.get(m) == first.terms[m] for offset in offsets)
        )
    )
    rests = [offset - origin for offset in offsets]
    needed = _strides(rests, lambda atom: atom.depth >= depth)
    # In a[i*n + j] -= a[k*n + j], the rows show even where only j varies.
    visible = _strides(
        rests, lambda atom: atom.depth >= depth or isinstance(atom, InductionVariable)
    )
    declared = [Poly.of(row) for row in sorted(set(rows), reverse=True)]
    rich = [*(visible or _common_factor(rests)), *declared]
    return list(dict.fromkeys(_shape(origin, strides, rests, sizes) for strides in (rich, needed)))


def _shape(origin: Poly, strides: list[Poly], rests: list[Poly], sizes: Sequence[Poly]) -> Shape:
    divided = [_divide(rest, strides) for rest in rests]
    used = [stride for n, stride in enumerate(strides) if any(each[n] for each in divided)]
    parts = [*(each[-1] for each in divided), *used, *sizes]
    unit = reduce(gcd, (part.content for part in parts), 0) or 1
    return Shape(origin, (*(stride for stride in used if stride.constant != unit), Poly.of(unit)))


def _divide(offset: Poly, strides: Sequence[Poly]) -> list[Poly]:
    """A quotient for each stride, and then what is left."""
    parts = []
    for stride in strides:
        quotient, offset = offset.divided(stride)
        parts.append(quotient)
    return [*parts, offset]


def _strides(offsets: Sequence[Poly], counts: Callable[[Atom], bool]) -> list[Poly]:
    """What multiplies the atoms that count, where that is not a constant; the largest first."""
    families: dict[Monomial, list[tuple[Poly, int]]] = {}
    for offset in offsets:
        factors: dict[Monomial, list[tuple[Monomial, int]]] = {}
        for monomial, coefficient in offset.terms.items():
            if counting := tuple(filter(counts, monomial)):
                rest = tuple(atom for atom in monomial if not counts(atom))
                factors.setdefault(counting, []).append((rest, coefficient))
        for counting, terms in factors.items():
            factor = Poly.total(terms)
            if factor.degree:
                families.setdefault(factor.leading, []).append((factor, counting[0].depth))
    ranked = []
    for leading, family in families.items():
        simplest = min((factor for factor, _ in family), key=lambda factor: len(factor.terms))
        primitive = simplest.exactly_divided(simplest.content * _sign(simplest))
        common = reduce(gcd, (factor.terms[leading] for factor, _ in family))
        stride = primitive * max(1, abs(common) // abs(primitive.terms[leading]))
        ranked.append(((-len(leading), min(depth for _, depth in family)), stride))
    return [stride for _, stride in sorted(ranked, key=lambda each: each[0])]


def _sign(factor: Poly) -> int:
    """-1 for `-m` or `1 - m`. A difference such as `width - kernel + 1` is taken as written."""
    greatest = (c for monomial, c in factor.terms.items() if len(monomial) == factor.degree)
    return -1 if all(each < 0 for each in greatest) else 1


def _common_factor(offsets: Sequence[Poly]) -> list[Poly]:
    """The `n` of a[p*n + j] and a[q*n + j]."""
    products = {m: c for offset in offsets for m, c in offset.terms.items() if len(m) > 1}
    if len(products) < 2:
        return []
    common: Monomial = ()
    for atom in next(iter(products)):
        if all(divide_monomial(m, (*common, atom)) is not None for m in products):
            common = (*common, atom)
    return [Poly({common: reduce(gcd, products.values())})] if common else []
