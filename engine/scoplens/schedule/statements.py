"""Turns drafts into statements, with their uses of memory and the definitions that they need."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import islpy as isl

from scoplens.evolution import library
from scoplens.evolution.atoms import Applied, Object, Select, operands_of
from scoplens.evolution.polynomials import Atom
from scoplens.evolution.trace import Access, Loop, Obstacle
from scoplens.ir.metadata import TypeCategory
from scoplens.ir.program import Call
from scoplens.ir.types import TypeKind
from scoplens.schedule.reading import Draft, unrolled_length
from scoplens.schedule.regions import (
    Affine,
    Axis,
    MemoryUse,
    RegionStatement,
    Temporary,
    UnsuitableError,
)
from scoplens.schedule.relations import prefixes, same_prefix
from scoplens.schedule.strides import exact_stride, guessed_trips, usual_distances
from scoplens.schedule.temporaries import Web, webs_of
from scoplens.scop.arrays import Array, Reference
from scoplens.scop.scop import Scop
from scoplens.syntax.text import Range, Text

_CHEAP = 2
"""A definition with no more operations may be made again in an inner loop."""
_INNER_LOOP_OPERATIONS = 32


class Statements:
    def __init__(
        self, scop: Scop, text: Text, drafts: list[Draft], scratch: dict[Array, Temporary]
    ) -> None:
        """`scratch` has the arrays of which the iterations can have copies."""
        self._scop = scop
        self._text = text
        self._drafts = drafts
        self._scratch = scratch
        self._references = {
            each.access: (array, each)
            for array in (*scop.arrays.by_base.values(), *scop.arrays.private.values())
            for each in array.references
            if not each.hoist
        }
        self._webs = [web for variable in self._variables() for web in self._webs_of(variable)]
        self._definitions: set[Draft] = set()
        self._needs: dict[Draft, list[Draft]] = {each: [] for each in drafts}
        for draft in drafts:
            self._try_as_definition(draft)
        self._temporaries = {
            web: Temporary(web.variable.name, web.depth, web.variable.size)
            for web in self._webs
            if web.depth
        }

    def all(self) -> list[RegionStatement]:
        drafts = [each for each in self._drafts if each not in self._definitions]
        loops = dict.fromkeys(loop for each in drafts for loop in each.loops)
        trips = guessed_trips(self._scop, drafts)
        axes = {loop: self._axis(loop, trips[loop]) for loop in loops}
        return [self._statement(n, each, axes) for n, each in enumerate(drafts)]

    def _axis(self, loop: Loop, trips: int) -> Axis:
        scop = self._scop
        step = scop.domains.stepping(loop).step.offset
        return Axis(scop.counter_name(loop), loop.depth - scop.loop.depth, step, trips)

    def _variables(self) -> list[Object]:
        """Those that a statement writes, and that outlast it."""
        found = []
        for draft in self._drafts:
            for access in draft.accesses:
                variable = access.variable
                if variable and access.writes and variable.name and not access.site.helper:
                    is_own = variable.depth > draft.loops[-1].depth or (
                        draft.is_compound and self._is_declared_in(variable, draft.place)
                    )
                    found += [variable] * (not is_own)
        return list(dict.fromkeys(found))

    def _is_declared_in(self, variable: Object, place: Range) -> bool:
        return variable.declared is not None and self._text.offset(variable.declared) in place

    def _webs_of(self, variable: Object) -> list[Web]:
        users = [d for d in self._drafts if any(each.variable is variable for each in d.accesses)]
        return webs_of(self._scop, variable, users, variable in self._scop.loop.live_after)

    def _try_as_definition(self, draft: Draft) -> None:
        webs = [web for web in self._webs if draft in (*web.readers, *web.writers)]
        if len(webs) != 1 or draft.is_compound:
            return
        web, depth = webs[0], len(draft.loops)
        if web.writers != [draft] or draft in web.readers or web.depth != depth:
            return
        stores = [each for each in draft.accesses if each.writes and not each.site.helper]
        memory = [self._references[each][0] for each in draft.accesses if each in self._references]
        words = [token.text for token in self._text.code_in(draft.place)]
        if len(stores) != 1 or not draft.is_sure(stores[0]) or any(each.writes for each in memory):
            return
        if "=" not in words or words[words.index("=") - 1] != web.variable.name:
            return
        if not self._is_worth_repeating(draft, stores[0], web):
            return
        # After `if (j > 0) q = x / j;` a reader of `q` may also run where `j` is 0.
        if not all(prefixes(each.domain, depth).is_subset(draft.domain) for each in web.readers):
            return
        self._webs.remove(web)
        self._definitions.add(draft)
        for reader in web.readers:
            self._needs[reader] += [*self._needs[draft], draft]

    def _is_worth_repeating(self, draft: Draft, store: Access, web: Web) -> bool:
        if store.value is None or any(isinstance(each, Loop | Obstacle) for each in draft.events):
            return False
        if store.value.is_integral:
            atoms = self._scop.evolution.resolve(store.value.poly).atoms()
            if all(map(self._scop.affinator.is_structured, atoms)):
                return True
        operations = sum(_operations(each) for each in (*self._needs[draft], draft))
        is_beside = len(web.readers) == 1 and web.readers[0].loops == draft.loops
        return is_beside or operations * len(web.readers) <= _CHEAP

    def _statement(self, number: int, draft: Draft, axes: dict[Loop, Axis]) -> RegionStatement:
        needed = [each for each in self._drafts if each in self._needs[draft]]
        parts = [*needed, draft]
        events = [event for part in parts for event in part.events]
        calls = (
            a.opcode.split(".")[0] for p in parts for a in _computed(p) if isinstance(a, Applied)
        )
        is_slow = any(name.startswith("call ") or library.may_set_errno(name) for name in calls)
        is_slow |= any(each.callee for part in parts for each in part.accesses)
        written = [each.value for each in draft.accesses if each.writes and each.value]
        return RegionStatement(
            number,
            draft.place,
            tuple(loop.site.position for loop in draft.loops),
            tuple(axes[loop] for loop in draft.loops),
            draft.domain,
            [*(u for part in parts for u in self._memory_uses(part, draft)), *self._scalars(draft)],
            tuple(each.place for each in needed),
            operations=max(1, sum(map(_operations, parts))),
            is_floating=any(value.type.kind is TypeKind.FLOAT for value in written),
            has_loops=any(
                isinstance(each, Loop) and not unrolled_length(self._scop, each) for each in events
            ),
            has_calls=is_slow or any(isinstance(each, Obstacle) for each in events),
        )

    def _scalars(self, draft: Draft) -> Iterator[MemoryUse]:
        count = len(draft.loops)
        for web in (each for each in self._webs if draft in (*each.readers, *each.writers)):
            temporary, variable = self._temporaries.get(web), web.variable
            depth = temporary.depth if temporary else 0
            relation = same_prefix(count, depth, depth).intersect_domain(draft.domain)
            strides = tuple(int(n < depth) for n in range(count))
            use = MemoryUse(
                temporary or variable, variable.name, False, relation, strides, strides, 1
            )
            form = variable.variable.type.form if variable.variable else None
            use = replace(use, size=variable.size or 1, is_variable=True, form=form)
            if draft in web.readers:
                yield use
            if draft in web.writers:
                stores = (a for a in draft.accesses if a.writes and a.variable is variable)
                is_sure = any(map(draft.is_sure, stores))
                is_number = form in (TypeCategory.FLOAT, TypeCategory.SIGNED, TypeCategory.UNSIGNED)
                yield replace(use, writes=True, is_conditional=is_number and not is_sure)

    def _memory_uses(self, part: Draft, user: Draft) -> Iterator[MemoryUse]:
        """`part` is the statement itself, or a definition that it needs."""
        for access in part.accesses:
            if access not in self._references:
                continue
            array, reference = self._references[access]
            is_private = array.base in self._scop.arrays.private
            is_row = (
                access in self._scop.evolution.table_reads and _form(access) is TypeCategory.POINTER
            )
            if is_row or (is_private and array not in self._scratch):
                continue
            size = reference.size.constant or 1
            yield MemoryUse(
                self._scratch.get(array, array),
                self._scop.array_name(array),
                access.writes,
                self._relation(array, reference, user) if array.writes else None,
                tuple(exact_stride(self._scop, reference, loop, size) for loop in user.loops),
                usual_distances(self._scop, reference, user.loops, size),
                size,
                (reference.offset, reference.size, reference.keys),
                self._place(access, part) if array not in self._scratch else None,
                self._subscripts(array, reference, user),
                form=_form(access),
            )

    def _relation(self, array: Array, reference: Reference, user: Draft) -> isl.Map:
        if array.shape is None:
            name = self._scop.array_name(array)
            raise UnsuitableError(f"it is not known which elements of '{name}' are written")
        touched = self._scop.relations.of(reference, array.shape).may
        count = len(user.loops)
        touched = touched.project_out(
            isl.dim_type.in_, count, touched.dim(isl.dim_type.in_) - count
        )
        touched = touched.intersect_domain(user.domain)
        if temporary := self._scratch.get(array):
            return same_prefix(count, temporary.depth, temporary.depth).flat_range_product(touched)
        return touched

    def _subscripts(
        self, array: Array, reference: Reference, user: Draft
    ) -> tuple[Affine, ...] | None:
        if array.shape is None or array in self._scratch:
            return None
        own = [(self._scop.domains.stepping(loop).counter,) for loop in user.loops]
        polys = [*reference.keys, *array.shape.subscripts(reference.offset)]
        if any(monomial and monomial not in own for poly in polys for monomial in poly.terms):
            return None
        return tuple(Affine(tuple(p.terms.get(m, 0) for m in own), p.offset) for p in polys)

    def _place(self, access: Access, part: Draft) -> Range | None:
        is_call = isinstance(access.site.instruction, Call)
        if access.site.helper or is_call or not part.is_sure(access):
            return None
        place = self._text.range(self._text.postfix_span(access.position))
        words = [token.text for token in self._text.code_in(place)]
        is_element = len(words) > 3 and words[-1] == "]" and words[1] != "("
        is_number = _form(access) in (
            TypeCategory.FLOAT,
            TypeCategory.SIGNED,
            TypeCategory.UNSIGNED,
        )
        if not (is_element and is_number and part.place.covers(place)):
            return None
        # `*(int *)&bytes[i]` touches more than the element that it names.
        before = self._text.code_in(Range(part.place.start, place.start))
        is_cast = "".join(each.text for each in before).rstrip("(").endswith("*)&")
        return None if is_cast else place


def _form(access: Access) -> TypeCategory | None:
    if access.operand is None or not access.size.constant:
        return None
    return access.site.spelling.accessed(access.operand, access.size.offset).type.form


def _computed(draft: Draft) -> list[Atom]:
    """The operations between what it reads and what it writes."""
    given = {each.value.poly.atom for each in draft.accesses if not each.writes and each.value}
    written = (each.value.poly for each in draft.accesses if each.writes and each.value)
    found = list(dict.fromkeys(atom for poly in written for atom in poly.atoms()))
    for atom in found:
        if atom not in given:
            inner = (each for poly in operands_of(atom) for each in poly.atoms())
            found += [each for each in dict.fromkeys(inner) if each not in found]
    return [atom for atom in found if atom not in given]


def _operations(draft: Draft) -> int:
    total = _INNER_LOOP_OPERATIONS * sum(isinstance(each, Loop) for each in draft.events)
    total += _INNER_LOOP_OPERATIONS * sum(each.callee is not None for each in draft.accesses)
    for atom in _computed(draft):
        if isinstance(atom, Applied) and atom.operands:
            name = atom.opcode.split(".")[0]
            total += 4 if name in ("fdiv", "/", "%") else library.cost(name)
        total += isinstance(atom, Select)
    return total
