"""The loop's accesses, grouped by the pointer that they are derived from."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace

import islpy as isl

from scoplens.evolution.algebra import MOST_ITERATIONS
from scoplens.evolution.atoms import Load, Object, TableEntry, Unknown
from scoplens.evolution.polynomials import ZERO, Atom, Poly
from scoplens.evolution.scalar_evolution import Hoist, ScalarEvolution, is_private_to
from scoplens.evolution.trace import Access, Loop, Obstacle
from scoplens.ir.types import IRType, TypeKind
from scoplens.scop.affinator import Affinator
from scoplens.scop.divisions import recomposed, regrouped
from scoplens.scop.domains import Domains
from scoplens.scop.tables import Indirection, Tables

_DEEPEST_TABLE = 4


@dataclass(frozen=True, slots=True)
class Shape:
    """An array's dimensions, as delinearization finds them."""

    origin: Poly
    """The part of the offset that is fixed and that all accesses share."""
    strides: tuple[Poly, ...]
    """In bytes, from the outermost dimension in. The last is a constant."""
    carries: bool = False
    """Whether a subscript may run over into the next or the previous row."""
    row_choices: tuple[tuple[Poly, Poly], ...] = ()
    """Each term that chooses between whole rows, and the same as a multiple of their stride."""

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
        for term, multiple in self.row_choices:
            if offset.terms.get(term.leading) == term.terms[term.leading]:
                offset += multiple - term
        *outer, rest = (offset - self.origin).divided_in_turn(self.strides[:-1])
        return [*outer, rest.exactly_divided(self.unit)]


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    access: Access
    offset: Poly
    """In bytes from the array's base, with assumed conversions left out."""
    size: Poly
    converted: Poly = ZERO
    """The offset with those conversions."""
    hoist: Hoist | None = None
    """Set where it stands for a load that is taken to be invariant."""
    indirection: Indirection | None = None
    """Set in a keyed array, where `offset` counts from its head."""

    @property
    def keys(self) -> tuple[Poly, ...]:
        return self.indirection.keys if self.indirection else ()

    @property
    def writes(self) -> bool:
        return self.access.writes

    @property
    def loop(self) -> Loop:
        assert self.access.loop
        return self.access.loop

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for references that touch the same bytes at the same points."""
        return self.loop, self.access.guard, self.offset, self.size, self.keys


@dataclass(eq=False, slots=True)
class Array:
    base: Atom | None
    is_fixed: bool
    """Whether the base is the same in every iteration."""
    references: list[Reference] = field(default_factory=list)
    shape: Shape | None = None
    """One in which different subscripts are different memory, once that has been looked for."""
    name: str | None = None
    """That of its table, if it is made of rows."""
    is_accumulated: bool = False
    """Whether its rows are only updated, as one reduction, so that they need not be apart."""

    @property
    def is_keyed(self) -> bool:
        """Whether keys of tables lead its subscripts. Different keys must then be kept apart."""
        return self.references[0].indirection is not None

    @property
    def writes(self) -> list[Reference]:
        return [reference for reference in self.references if reference.writes]

    @property
    def variable(self) -> Object | None:
        base = self.base
        return base if isinstance(base, Object) and base.storage != "heap" else None


def distinct(references: list[Reference]) -> list[Reference]:
    found: dict[tuple[object, ...], Reference] = {}
    for reference in references:
        found.setdefault((*reference.key, reference.writes), reference)
    return list(found.values())


def when_made(domains: Domains, references: list[Reference]) -> isl.Set:
    """The parameter values for which one of these may be made."""
    return domains.when_any(each.access for each in references)


def _in_slice(tables: Tables, base: Atom, reference: Reference) -> Reference:
    address = Poly.of(base) + reference.offset
    found = tables.indirection(address)
    return replace(reference, offset=address - found.head, indirection=found)


class Arrays:
    def __init__(self, evolution: ScalarEvolution, affinator: Affinator, pointer_bits: int) -> None:
        self.by_base: dict[Atom | None, Array] = {}
        """Without the tracked variables, and without what each iteration has its own of."""
        self.private: dict[Atom | None, Array] = {}
        """The local objects of which each iteration has its own."""
        self.pure_reads: dict[Access, str] = {}
        """What stands for the reads of a function that is taken to be pure, with its name."""
        self._evolution = evolution
        self._affinator = affinator
        self._pointer_bits = pointer_bits
        self._listed: set[tuple[Atom, Access]] = set()
        for event in evolution.loop.events():
            if isinstance(event, Access) and not event.variable:
                self._add(event, event.address, evolution.resolve(event.size), None)
        for array in self.by_base.values():
            if affinator.divisions(*(each.offset for each in array.references)):
                self._simplify_divisions(array)

    def _simplify_divisions(self, array: Array) -> None:
        """They are only cancelled if all are, since the others need the rows that they show."""
        algebra, affinator = self._evolution.algebra, self._affinator
        offsets = [each.converted for each in array.references]
        plain = [recomposed(algebra, each, affinator.depth) for each in offsets]
        if None in plain:
            offsets = [regrouped(algebra, each, affinator.depth) for each in offsets]
        else:
            offsets = [each for each in plain if each is not None]
        array.references = [
            replace(reference, offset=affinator.unwrapped(offset), converted=offset)
            for reference, offset in zip(array.references, offsets, strict=True)
        ]

    def detach(self) -> None:
        """For a copy, which must not give shapes to the arrays of its original."""
        for arrays in (self.by_base, self.private):
            arrays.update({base: replace(array) for base, array in arrays.items()})

    def add_hoists(self) -> None:
        """Gives every load that has been taken for invariant a reference of its own."""
        for hoist in list(self._evolution.hoists.values()):
            for access in hoist.accesses:
                if (hoist.value, access) not in self._listed:
                    self._listed.add((hoist.value, access))
                    self._add(access, hoist.address, Poly.of(hoist.value.type.size), hoist)

    def add_pure_call(self, call: Obstacle) -> None:
        """It may read whatever its arguments or the globals lead to."""
        pointer = IRType(TypeKind.POINTER, self._pointer_bits)
        anywhere = Unknown(type=pointer, signed=False, depth=len(call.enclosing()))
        address = Poly.of(self._evolution.algebra.shared_primitive(call, anywhere))
        place = {name: getattr(call, name) for name in ("order", "loop", "guard", "site")}
        access = Access(**place, writes=False, address=address, size=Poly.of(MOST_ITERATIONS))
        self.pure_reads[access] = call.subject
        self._add(access, address, access.size, None)

    def give_keys(self, tables: Tables, sliced: Collection[Atom]) -> None:
        """Makes one array of all the rows of a table, and keys those whose bases are `sliced`."""
        families: dict[Hashable, Array] = {}
        for base, array in sorted(self.by_base.items(), key=lambda each: each[1].is_fixed):
            if base in sliced:
                assert base
                array.references = [_in_slice(tables, base, each) for each in array.references]
            elif isinstance(base, Load) and not any(each.hoist for each in array.references):
                levels = [0] if isinstance(base, TableEntry) else range(1, _DEEPEST_TABLE + 1)
                ways = (tables.indirection(Poly.of(base), each) for each in levels)
                row = next((e for e in ways if e.pattern in families or levels == [0]), None)
                if row:
                    keyed = [replace(each, indirection=row) for each in array.references]
                    array.references = []
                    families.setdefault(row.pattern, array).references += keyed
        self.by_base = {base: array for base, array in self.by_base.items() if array.references}
        for array in families.values():
            array.references.sort(key=lambda each: each.access.order)

    def unlisted_hoists(self) -> list[Hoist]:
        hoists = self._evolution.hoists.values()
        return [
            h for h in hoists if any((h.value, access) not in self._listed for access in h.accesses)
        ]

    def _add(self, access: Access, address: Poly, size: Poly, hoist: Hoist | None) -> None:
        address = self._evolution.algebra.modulo(
            self._evolution.resolve(address), self._pointer_bits
        )
        base = address.base
        arrays = self.private if is_private_to(base, self._evolution.loop) else self.by_base
        if base not in arrays:
            is_fixed = base is not None and not self._affinator.varies(base)
            arrays[base] = Array(base, is_fixed or arrays is self.private)
        offset = address - Poly.of(base) if base else address
        size = self._evolution.algebra.modulo(size, self._pointer_bits)
        reference = Reference(access, self._affinator.unwrapped(offset), size, offset, hoist)
        arrays[base].references.append(reference)
