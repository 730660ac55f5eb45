"""Says values in the names that are visible just before the loop."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from typing import Literal

from scoplens.evolution.algebra import MOST_ITERATIONS
from scoplens.evolution.atoms import (
    POINTS_TO,
    Address,
    Applied,
    Divided,
    Load,
    Named,
    Object,
    Part,
    Select,
    Typed,
    Unknown,
    Value,
    Wrap,
    atoms_under,
)
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition
from scoplens.evolution.polynomials import Atom, Poly, integer_range, monomial_order
from scoplens.evolution.present import at_present, with_present_rows
from scoplens.evolution.records import pieces_of
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Access
from scoplens.ir.metadata import TypeCategory
from scoplens.ir.types import IRType
from scoplens.results.conditions import (
    AllOf,
    AnyOf,
    Choice,
    Comparison,
    Converted,
    Division,
    Factor,
    Floor,
    Name,
    Sum,
    Term,
    Test,
)
from scoplens.scop import subscripts
from scoplens.scop.lvalues import Lvalue, Pointer, Reading, Search, reading_of, whole_of
from scoplens.scop.wording import INTEGER_TYPES, say_sum


class Names:
    def __init__(self, evolution: ScalarEvolution) -> None:
        self._evolution = evolution
        self._entry = evolution.loop.entry
        self._loop = evolution.loop
        self._atoms: dict[Atom, Sum | None] = {}
        self._needs: dict[Atom, list[Atom]] = {}
        self._holders: dict[tuple[Atom, int], Lvalue | None] = {}
        self._pending: set[Atom] = set()
        self._circles = 0
        """How often an atom was needed for its own name."""

    @cached_property
    def _statics_in_scope(self) -> set[Object]:
        """clang does not say which block declares one. But it is one around the loop, if the
        declaration stands above the loop and the loop has the name.

            for (i = 0; i < n; i++) { static int m; a[i + m] = 0; }   // here `m` may be a global
        """
        return {
            base
            for each in self._loop.events()
            if isinstance(each, Access) and not each.site.helper
            if isinstance(base := each.address.base, Object) and base.storage == "static"
            if base.variable and base.variable.scope in self._entry.scopes
            if 0 < base.variable.line < self._loop.site.position.line
            if re.search(rf"(?<![\w.>]){re.escape(base.name)}\b", each.text)
        }

    def is_visible(self, variable: Object) -> bool:
        if variable.storage != "static" or variable.variable is None:
            return variable in self._entry.variables
        in_scope = variable.variable.scope is None or variable in self._statics_in_scope
        hidden = any(each.name == variable.name for each in self._entry.variables)
        return bool(variable.name) and variable.is_named and in_scope and not hidden

    @cached_property
    def _held(self) -> list[tuple[Object, int, Value]]:
        """Each visible value, with its variable and its offset there. Those in use come first."""
        used = {e.variable for e in self._evolution.loop.events() if isinstance(e, Access)}
        return [
            (variable, offset, piece)
            for variable, value in sorted(
                self._entry.variables.items(), key=lambda v: v[0] not in used
            )
            if value and not value.dubious
            for offset, piece in pieces_of(value)
            if not any(isinstance(a, Unknown) and a.uninitialised for a in atoms_under(piece.poly))
        ]

    @cached_property
    def scalars(self) -> list[tuple[Lvalue, Poly]]:
        scalars = []
        for variable, offset, value in self._held:
            place = Search(value.type, self._index).inside(whole_of(variable), Poly.of(offset))
            if place and value.is_integral:
                exact = self._evolution.algebra.interpreted(
                    value, place.type.form is TypeCategory.SIGNED
                )
                scalars.append((place, self._evolution.resolve(exact)))
        return scalars

    def routes(self, base: Atom) -> list[Object]:
        """The variables that lead to `base` on entry and that the loop reads."""
        used = {e.variable for e in self._evolution.loop.events() if isinstance(e, Access)}
        values = [(variable, value) for variable, value in self._entry.variables.items() if value]
        values += ((each.variable, each.start) for each in self._evolution.loop.carried)
        resolved = ((v, self._evolution.resolve(value.poly)) for v, value in values if v in used)
        return list(dict.fromkeys(v for v, poly in resolved if base in atoms_under(poly)))

    def sum(self, poly: Poly) -> Sum | None:
        terms: dict[tuple[Factor, ...], int] = {}
        for monomial in sorted(poly.terms, key=monomial_order, reverse=True):
            products = [Term(poly.terms[monomial])]
            for atom in monomial:
                if (named := self._atom(atom)) is None:
                    return None
                products = [
                    Term(left.coefficient * right.coefficient, left.factors + right.factors)
                    for left in products
                    for right in named.terms
                ]
            for term in products:
                terms[term.factors] = terms.get(term.factors, 0) + term.coefficient
        return Sum(tuple(Term(number, factors) for factors, number in terms.items() if number))

    def has(self, *atoms: Atom) -> bool:
        return all(self._atom(atom) is not None for atom in atoms)

    def text(self, poly: Poly) -> str | None:
        named = self.sum(poly)
        return say_sum(named) if named else None

    def needs(self, *polys: Poly) -> list[Atom]:
        """The loads and divisions that naming these makes, each after those that it needs."""
        atoms = [atom for poly in polys for atom in poly.atoms()]
        for atom in atoms:
            self._atom(atom)
        return list(dict.fromkeys(need for atom in atoms for need in self._needs.get(atom, ())))

    def comparison(self, poly: Poly, operator: Literal["==", "!=", ">="]) -> Comparison | None:
        """`poly` compared with 0, with the negative terms moved to the right."""
        named = self.sum(poly)
        if named is None:
            return None
        if operator == ">=" and (target := self._target_test(poly)):
            return target
        number = sum(term.coefficient for term in named.terms if not term.factors)
        left = tuple(term for term in named.terms if term.factors and term.coefficient > 0)
        right = tuple(
            Term(-t.coefficient, t.factors) for t in named.terms if t.factors and t.coefficient < 0
        )
        if operator != ">=":
            left, right, number = (left, right, number) if left else (right, left, -number)
            return Comparison(Sum(left), operator, Sum(right + Sum.of(-number).terms))
        strict = number == -1 or (number + 1 > 1 << 20 and (number + 1).bit_count() == 1)
        number += strict
        if right:
            return Comparison(Sum(right), "<" if strict else "<=", Sum(left + Sum.of(number).terms))
        return Comparison(Sum(left), ">" if strict else ">=", Sum.of(-number))

    def _target_test(self, poly: Poly) -> Comparison | None:
        """`f == square` for `(f == square ? 1 : 0) - 1 >= 0`, and so for its negation."""
        for value, holds in ((poly + 1, True), (-poly, False)):
            atom = value.atom
            is_target = isinstance(atom, Applied) and atom.opcode.startswith(POINTS_TO)
            if isinstance(atom, Applied) and is_target and (test := self._points_to(atom)):
                return test if holds else replace(test, operator="!=")
        return None

    def _points_to(self, atom: Applied) -> Comparison | None:
        pointer = atom.operands[0].atom
        place = self.holder(pointer) if pointer else None
        if pointer is None or place is None or place.is_cast:
            return None
        self._needs[atom] = self._needs.get(pointer, [])
        function = atom.opcode.removeprefix(POINTS_TO)
        return Comparison(
            _single(Name(place.text, 0, MOST_ITERATIONS, True)),
            "==",
            _single(Name(function, 0, MOST_ITERATIONS, True, is_function=True)),
        )

    def test(self, guard: PathCondition) -> Test | None:
        cases: list[Test] = []
        poly, is_equality = guard.predicate.poly, guard.predicate.is_equality
        for holds, arm in ((True, guard.high), (False, guard.low)):
            if arm is FALSE:
                continue
            if is_equality:
                literal = self.comparison(poly, "==" if holds else "!=")
            else:
                literal = self.comparison(poly if holds else -poly - 1, ">=")
            rest = literal if arm is TRUE else self.test(arm)
            if literal is None or rest is None:
                return None
            cases.append(literal if arm is TRUE else AllOf((literal, rest)))
        return cases[0] if len(cases) == 1 else AnyOf(tuple(cases))

    def _atom(self, atom: Atom) -> Sum | None:
        if atom in self._pending:
            self._circles += 1
        elif atom not in self._atoms and self._is_at_hand(atom) and not atom.is_pointer:
            self._pending.add(atom)
            self._atoms[atom] = self._stored(atom) or self._computed(atom) or self._solved(atom)
            self._pending.remove(atom)
        return self._atoms.get(atom)

    def _is_at_hand(self, atom: Atom) -> bool:
        return atom.depth < self._loop.depth

    def _stored(self, atom: Atom) -> Sum | None:
        place = self.holder(atom)
        if place is None:
            return None
        bits = 8 * (place.type.size or 0)
        if place.type.form is TypeCategory.UNKNOWN and isinstance(atom, Typed):
            either = Name(place.text, integer_range(bits, True)[0], integer_range(bits, False)[1])
            return _single(Converted(_single(either), bits, atom.signed))
        present = at_present(self._evolution.algebra, Poly.of(atom)).constant
        named = _single(replace(_name_of(place), present=present))
        if isinstance(atom, Load | Part) and atom.signed != (
            place.type.form is TypeCategory.SIGNED
        ):
            is_direct = any(poly.atom is atom for _, poly in self.scalars)
            return named if is_direct else _single(Converted(named, bits, atom.signed))
        return named

    def holder(self, atom: Atom) -> Lvalue | None:
        """The variable, field or element that holds `atom` just before the loop."""
        key, circles = (atom, self._evolution.hoisted_accesses), self._circles
        if key in self._holders:
            return self._holders[key]
        found = self._find_holder(atom)
        if circles == self._circles:
            self._holders[key] = found
        return found

    def _find_holder(self, atom: Atom) -> Lvalue | None:
        for place, poly in self.scalars:
            if poly.atom is atom:
                return place
        if isinstance(atom, Part):
            for variable, offset, piece in self._held:
                whole = piece.poly.atom
                source, start = (
                    (whole.whole, whole.offset) if isinstance(whole, Part) else (whole, 0)
                )
                is_whole = isinstance(whole, Typed) and whole.type.size == piece.type.size
                if is_whole and source is atom.whole and 0 <= atom.offset - start < piece.type.size:
                    at = Poly.of(offset + atom.offset - start)
                    if member := Search(atom.type, self._index).inside(whole_of(variable), at):
                        return member
        is_hoisted = isinstance(atom, Load) and atom.access is None and self._entry.keeps_memory
        if isinstance(atom, Load) and (is_hoisted or atom in self._entry.loads):
            address = self._evolution.resolve(atom.address)
            if found := self._lvalue(address, atom.type):
                self._needs[atom] = [*self.pointer_needs(found[1], address), atom]
                return found[0]
        return None

    def _computed(self, atom: Atom) -> Sum | None:
        operands: list[Poly] = []
        factor: Factor | None = None
        match atom:
            case Address(pointer=base):
                found = self.pointer(Poly.of(base))
                if found is None or (offset := self.sum(found.offset)) is None:
                    return None
                self._needs[atom] = self.pointer_needs(found, Poly.of(base))
                name = Name(found.text, 0, atom.high, True, element_size=found.target.size)
                return Sum((Term(1, (name,)), *offset.terms))
            case Named(texts=[text, *_]):
                span = integer_range(atom.type.bits, atom.signed)
                present = at_present(self._evolution.algebra, atom.present).constant
                factor = Name(text, *span, present=present)
            case Divided() if dividend := self.sum(atom.dividend):
                operands = [atom.dividend]
                if atom.truncates or atom.dividend.interval()[0] >= 0:
                    factor = Division(
                        "%" if atom.is_remainder else "/", dividend, Sum.of(atom.divisor)
                    )
                elif atom.is_remainder:
                    self._needs[atom] = self.needs(*operands)
                    return Sum(
                        (*dividend.terms, Term(-atom.divisor, (Floor(dividend, atom.divisor),)))
                    )
                else:
                    factor = Floor(dividend, atom.divisor)
            case Wrap() if (operand := self.sum(atom.operand)) and atom.bits in INTEGER_TYPES:
                operands, factor = [atom.operand], Converted(operand, atom.bits, atom.signed)
            case Select() if test := self.test(atom.condition):
                operands = [
                    *(p.poly for p in atom.condition.predicates()),
                    atom.if_true,
                    atom.if_false,
                ]
                if (first := self.sum(atom.if_true)) and (second := self.sum(atom.if_false)):
                    factor = Choice(test, first, second)
            case Applied() if atom.opcode.startswith(POINTS_TO):
                is_it = self._points_to(atom)
                return _single(Choice(is_it, Sum.of(1), Sum())) if is_it else None
            case Applied(opcode="/" | "%", operands=(left, right)):
                if (first := self.sum(left)) and (second := self.sum(right)):
                    self._needs[atom] = [*self.needs(left, right), atom]
                    return _single(Division("/" if atom.opcode == "/" else "%", first, second))
        if factor is None:
            return None
        self._needs[atom] = self.needs(*operands)
        return _single(factor)

    def _solved(self, atom: Atom) -> Sum | None:
        """After `n--`, the argument is `n + 1`."""
        for place, poly in self.scalars:
            sign = poly.terms.get((atom,), 0)
            rest = poly - Poly.of(atom) * sign
            if abs(sign) != 1 or poly.base or atom in atoms_under(rest):
                continue
            if named := self.sum(rest * -sign):
                self._needs[atom] = self.needs(rest)
                return Sum((Term(sign, (_name_of(place),)), *named.terms))
        return None

    def pointers(self, address: Poly) -> list[Pointer]:
        """The ways to reach `address`, the most direct first. Their offsets may have no name."""
        base = address.base
        found = [
            Pointer(place.text, place.type.target(), address - poly)
            for place, poly in self.scalars
            if base and poly.base is base
        ]
        if isinstance(base, Object) and self.is_visible(base):
            whole, offset = whole_of(base), address - Poly.of(base)
            if whole.type.form is TypeCategory.ARRAY:
                found.insert(0, Pointer(whole.text, whole.type.target(), offset, whole))
            else:
                found.insert(0, Pointer(f"&{whole.text}", whole.type, offset, whole))
        elif base and (place := self.holder(base)):
            found.append(Pointer(place.text, place.type.target(), address - Poly.of(base)))
        return sorted(found, key=_indirectness)

    def pointer(self, address: Poly) -> Pointer | None:
        return next((each for each in self.pointers(address) if self.sum(each.offset)), None)

    def pointer_needs(self, pointer: Pointer, address: Poly) -> list[Atom]:
        base = address.base
        is_variable = any(place.text == pointer.text for place, _ in self.scalars)
        own = self._needs.get(base, []) if base and not is_variable else []
        return [*own, *self.needs(pointer.offset)]

    def lvalue(self, address: Poly, type_: IRType) -> Lvalue | None:
        found = self._lvalue(address, type_)
        return found[0] if found else None

    def _lvalue(self, address: Poly, type_: IRType) -> tuple[Lvalue, Pointer] | None:
        """It is written with subscripts, and so is right for rows of any length."""
        address = with_present_rows(address)
        search = Search(type_, self._index, self._reading(address, type_))
        return search.reached(self.pointers(address))

    def _reading(self, address: Poly, type_: IRType) -> Reading:
        """From the program's own load of that address which shows the most."""
        for load in sorted(self._loads(), key=lambda each: not each.within):
            beyond = address.constant_above(self._resolved(load.address))
            if beyond is not None and 0 <= beyond < (load.size.constant or 0):
                return reading_of(load, beyond, type_, self._resolved)
        return Reading()

    def _loads(self) -> list[Access]:
        hoisted = (each for hoist in self._evolution.hoists.values() for each in hoist.accesses)
        return [*hoisted, *(each.access for each in self._entry.loads if each.access)]

    def _resolved(self, poly: Poly) -> Poly:
        return with_present_rows(self._evolution.resolve(poly))

    def _index(self, poly: Poly) -> str | None:
        named = self.sum(poly)
        return None if named is None else subscripts.as_c(named)

    def element(self, address: Poly, type_: IRType) -> Lvalue | None:
        """As `lvalue`, but for a reader: its subscripts are not fit to be evaluated."""
        found = Search(type_, self.plain_subscript, None).reached(self.pointers(address))
        return found[0] if found else None

    def plain_subscript(self, poly: Poly) -> str | None:
        named = self.sum(poly)
        return say_sum(named) if named and subscripts.is_plain(named) else None


def _indirectness(pointer: Pointer) -> int:
    """A row pointer saves terms, unless the way from it leads back to an earlier row."""
    return sum(1 if factor > 0 else 4 for factor in pointer.offset.where(bool).terms.values())


def _name_of(place: Lvalue) -> Name:
    bits = 1 if place.type.form is TypeCategory.BOOLEAN else 8 * (place.type.size or 0)
    return Name(place.text, *integer_range(bits, place.type.form is TypeCategory.SIGNED))


def _single(factor: Factor) -> Sum:
    return Sum((Term(1, (factor,)),))
