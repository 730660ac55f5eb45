"""Prints sums and comparisons as C that computes exactly what they mean.

Each operation stays as written if its own type is sure to hold the result, and is widened if not.
Where no type would do, `TooWide` is raised, and the caller may narrow the ranges with a test.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from scoplens.evolution.polynomials import integer_range
from scoplens.fixes.arithmetic.integers import (
    INT,
    TYPES,
    UNSIGNED,
    UNSIGNED_WIDE,
    WIDE,
    Expression,
    IntegerType,
    Precedence,
    Target,
    TooWide,
    common_type,
    type_of,
)
from scoplens.fixes.arithmetic.ranges import (
    MIRRORED,
    Comparator,
    KnownRanges,
    Limits,
    split,
    within,
)
from scoplens.results.conditions import (
    AllOf,
    AnyOf,
    Choice,
    Comparison,
    Converted,
    Disjoint,
    Division,
    Factor,
    Floor,
    Name,
    Scan,
    Sum,
    Term,
    Test,
)

_NARROW_TYPES = {
    (8, True): "signed char",
    (8, False): "unsigned char",
    (16, True): "short",
    (16, False): "unsigned short",
}
_DEEPEST_CHOICE = 5


def join(operator: str, parts: Iterable[Expression]) -> Expression:
    """`&&` or `||` of at least one part, with the parentheses that -Wparentheses asks for."""
    first, *others = parts
    if not others:
        return first
    binding = Precedence.AND if operator == "&&" else Precedence.OR
    texts = (
        p.text if p.binding is binding else p.at(Precedence.RELATION) for p in (first, *others)
    )
    return Expression(f" {operator} ".join(texts), binding)


@dataclass(frozen=True, slots=True)
class SumPrinter:
    target: Target
    facts: KnownRanges

    def given(self, test: Test, holds: bool = True) -> SumPrinter:
        return replace(self, facts=self.facts.given(test, holds))

    def exact(self, value: Sum) -> Expression:
        """An expression whose C value is the sum's."""
        value = self.fold(value)
        try:
            return self._polynomial(value, None)
        except TooWide:
            if not UNSIGNED_WIDE.holds(self.facts.range(value)):
                raise
        return self.modular(value, UNSIGNED_WIDE)

    def modular(self, value: Sum, type_: IntegerType) -> Expression:
        """An expression that gives the sum modulo 2 ** bits once converted to unsigned `type_`."""
        return self._polynomial(self.fold(value), type_)

    def test(self, test: Test) -> Expression:
        """An expression that is true exactly if the test holds."""
        decided = self.facts.decide(test)
        if decided is not None:
            return Expression(str(int(decided)))
        match test:
            case Comparison():
                return self._comparison(test)
            case Disjoint() | Scan():
                raise TooWide
            case AllOf(tests) | AnyOf(tests):
                printer, parts, conjunction = self, [], isinstance(test, AllOf)
                for part in tests:
                    if printer.facts.decide(part) is None:
                        parts.append(printer.test(part))
                        printer = printer.given(part, conjunction)
                return join("&&" if conjunction else "||", parts)

    def fold(self, value: Sum) -> Sum:
        """The same value, without the choices and conversions that the facts settle."""
        return value.substituted(self._fold_factor)

    def cast(self, operand: Expression, type_: IntegerType) -> Expression:
        if operand.type == type_:
            return operand
        size = type_ == self.target.size_type and self.target.has_size_t
        spelling = "size_t" if size else self.target.spell(type_)
        return Expression(f"({spelling}){operand.at(Precedence.UNARY)}", Precedence.UNARY, type_)

    def _fold_factor(self, factor: Factor) -> Sum:
        low, high = self.facts.range(Sum.of(factor))
        if low == high:
            return Sum.of(low)
        match factor:
            case Choice(test, if_true, if_false) if (taken := self.facts.decide(test)) is not None:
                return self.fold(if_true if taken else if_false)
            case Converted(operand, bits, signed):
                if within(self.facts.range(operand), integer_range(bits, signed)):
                    return self.fold(operand)
                if signed and bits not in (8, 16, 32, 64):
                    half = Sum.of(1 << bits - 1)
                    return self.fold(Sum.of(Converted(operand + half, bits, False))) - half
            case Floor(dividend, 1):
                return self.fold(dividend)
        return Sum.of(factor)

    def _polynomial(self, value: Sum, ring: IntegerType | None) -> Expression:
        """Exact if `ring` is None, and otherwise right modulo that type."""
        terms = list(value.terms) or [Term(0)]
        first = next((term for term in terms if term.coefficient > 0), terms[0])
        terms.remove(first)
        so_far = Sum((first,))
        result = self._term(first, ring)
        for term in terms:
            size = Term(abs(term.coefficient), term.factors)
            total = so_far + Sum((term,))
            operator = "+" if term.coefficient > 0 else "-"
            operand = self._term(size, ring)
            result = self._apply(result, operator, operand, (so_far, Sum((size,)), total), ring)
            so_far = total
        return result

    def _term(self, term: Term, ring: IntegerType | None) -> Expression:
        coefficient = term.coefficient
        if ring and abs(coefficient) >> 63:
            coefficient %= 1 << ring.bits
        if not term.factors:
            return self.target.literal(coefficient)
        first, *others = term.factors
        so_far, result = Sum.of(first), self._factor(first, ring)
        for factor in others:
            total = so_far * Sum.of(factor)
            operand = self._factor(factor, ring)
            result = self._apply(result, "*", operand, (so_far, Sum.of(factor), total), ring)
            so_far = total
        if term.coefficient == 1:
            return result
        values = (so_far, Sum.of(term.coefficient), Sum((term,)))
        negates = term.coefficient == -1 and result.binding is Precedence.UNARY
        if negates and result.type.signed and result.type.holds(*map(self.facts.range, values)):
            return Expression(f"-{result.text}", Precedence.UNARY, result.type)
        return self._apply(result, "*", self.target.literal(coefficient), values, ring)

    def _apply(
        self,
        left: Expression,
        operator: str,
        right: Expression,
        values: tuple[Sum, Sum, Sum],
        ring: IntegerType | None,
    ) -> Expression:
        """`values` are what the operands and the result stand for."""
        ranges = [self.facts.range(value) for value in values]
        natural = common_type(left.type, right.type)
        if ring and ring in (left.type, right.type):
            if natural != ring:
                left, right = self.cast(left, ring), self.cast(right, ring)
        elif not natural.holds(*ranges):
            wider = ring or _widest(ranges)
            left, right = self._promote(left, right, wider)
        if self.target.casts_always and not (type_ := common_type(left.type, right.type)).signed:
            left, right = self._alike(left, right, type_)
        binding = Precedence.PRODUCT if operator in "*/%" else Precedence.SUM
        if operator == "*" and right.is_literal and left.binding is Precedence.UNARY:
            left, right = right, left
        text = f"{left.at(binding)} {operator} {right.at(Precedence(binding + 1))}"
        return Expression(text, binding, common_type(left.type, right.type))

    def _promote(
        self, left: Expression, right: Expression, type_: IntegerType
    ) -> tuple[Expression, Expression]:
        """The operands, with the fewest casts that make C compute in `type_`."""
        left, right = (
            self.cast(side, type_) if common_type(side.type, type_) != type_ else side
            for side in (left, right)
        )
        if type_ in (left.type, right.type):
            return left, right
        if left.is_literal or (left.binding < right.binding and not right.is_literal):
            return left, self.cast(right, type_)
        return self.cast(left, type_), right

    def _factor(self, factor: Factor, ring: IntegerType | None) -> Expression:
        match factor:
            case Name():
                return self._name(factor, ring)
            case Floor(dividend, divisor):
                return self._floor(dividend, divisor)
            case Division(operator, dividend, divisor):
                printer = self.given(Comparison(divisor, ">", Sum()))
                operands = printer.exact(dividend), printer.exact(divisor)
                values = (dividend, divisor, dividend)
                return printer._apply(operands[0], operator, operands[1], values, None)
            case Converted(operand, bits, signed):
                return self._converted(operand, bits, signed)
            case Choice():
                return self._choice(factor, ring)

    def _name(self, name: Name, ring: IntegerType | None) -> Expression:
        if name.is_pointer:
            type_ = self.target.size_type
            return self.cast(Expression(name.text), type_)
        if known := type_of(name):
            return Expression(name.text, Precedence.UNARY, known)
        span = self.facts.range(Sum.of(name))
        chosen = next((type_ for type_ in TYPES if type_.holds(span)), ring)
        if chosen is None:
            raise TooWide
        return Expression(f"({self.target.spell(chosen)}){name.text}", Precedence.UNARY, chosen)

    def _floor(self, dividend: Sum, divisor: int) -> Expression:
        if self.facts.range(dividend)[0] < 0:
            below = dividend - (divisor - 1)
            dividend = Sum.of(Choice(Comparison(dividend, ">=", Sum()), dividend, below))
        return self._factor(Division("/", dividend, Sum.of(divisor)), None)

    def _converted(self, operand: Sum, bits: int, signed: bool) -> Expression:
        if bits > 64:
            raise TooWide
        ring = UNSIGNED if bits <= 32 else UNSIGNED_WIDE
        inner = self.modular(operand, ring)
        if spelling := _NARROW_TYPES.get((bits, signed)):
            return Expression(f"({spelling}){inner.at(Precedence.UNARY)}", Precedence.UNARY, INT)
        if bits in (32, 64):
            return self.cast(inner, IntegerType(bits, signed))
        masked = f"({self.cast(inner, ring).at(Precedence.UNARY)} & {(1 << bits) - 1:#x}u)"
        return Expression(masked, Precedence.UNARY, ring)

    def _choice(self, choice: Choice, ring: IntegerType | None) -> Expression:
        decided = self.facts.decide(choice.test)
        if decided is not None:
            return self._polynomial(self.fold(Sum.of(choice)), ring)
        sides = []
        for outcome, value in ((True, choice.if_true), (False, choice.if_false)):
            printer = self.given(choice.test, outcome)
            sides.append(printer.modular(value, ring) if ring else printer.exact(value))
        span = self.facts.range(Sum.of(choice))
        type_ = common_type(sides[0].type, sides[1].type)
        if ring and any(side.type == ring for side in sides):
            type_ = ring
        elif not type_.holds(span):
            type_ = ring or _widest([span])
        first, second = self._alike(sides[0], sides[1], type_)
        test = self.test(choice.test).at(Precedence.OR)
        text = f"{test} ? {first.at(Precedence.OR)} : {second.at(Precedence.OR)}"
        return Expression(text, Precedence.CHOICE, type_)

    def _alike(
        self, left: Expression, right: Expression, type_: IntegerType
    ) -> tuple[Expression, Expression]:
        """As `_promote`, but with no change of sign left for -Wsign-compare to find."""
        left, right = self._promote(left, right, type_)
        if type_.signed:
            return left, right
        left, right = (
            self.cast(side, type_)
            if side.type.signed and not (side.is_literal and side.text[0] != "-")
            else side
            for side in (left, right)
        )
        return left, right

    def _comparison(self, test: Comparison) -> Expression:
        left, right = self.fold(test.left), self.fold(test.right)
        difference = left - right
        gains = Sum(tuple(term for term in difference.terms if term.coefficient > 0))
        forms = [
            (left, test.operator, right),
            (gains, test.operator, gains - difference),
            *_tighter_forms(difference, test.operator),
        ]
        return _shortest(partial(self._compare, *form) for form in forms)

    def _compare(self, left: Sum, relation: Comparator, right: Sum) -> Expression:
        if left.constant is not None:
            left, relation, right = right, MIRRORED[relation], left
        match left.terms:
            case (Term(1, (Name(text, is_pointer=True),)),) if right.constant == 0:
                null = relation in ("==", "<=")
                return Expression(f"{text} {'==' if null else '!='} 0", Precedence.RELATION)
        ranges = [self.facts.range(left), self.facts.range(right)]
        first, second = self.exact(left), self.exact(right)
        type_ = common_type(first.type, second.type)
        first, second = self._alike(
            first, second, type_ if type_.holds(*ranges) else _widest(ranges)
        )
        text = f"{first.at(Precedence.SUM)} {relation} {second.at(Precedence.SUM)}"
        return Expression(text, Precedence.RELATION)


def _tighter_forms(difference: Sum, relation: Comparator) -> list[tuple[Sum, Comparator, Sum]]:
    """Other ways to write `difference relation 0`: `n - 1 < m` is also `n <= m`."""
    multiple, core, constant = split(difference)
    if multiple < 0:
        multiple, constant, relation = -multiple, -constant, MIRRORED[relation]
    bounds: list[tuple[Comparator, int]] = []
    if not multiple:
        return []
    if relation in ("<", "<="):
        most = (-constant - (relation == "<")) // multiple
        bounds = [("<=", most), ("<", most + 1)]
    elif relation in (">", ">="):
        least = -((constant - (relation == ">")) // multiple)
        bounds = [(">=", least), (">", least - 1)]
    elif constant % multiple == 0:
        bounds = [(relation, -constant // multiple)]
    gains = Sum(tuple(term for term in core.terms if term.coefficient > 0))
    losses = (core - gains) * -1
    return [(gains, form, losses + bound) for form, bound in bounds]


def _widest(ranges: list[Limits]) -> IntegerType:
    for type_ in (WIDE, UNSIGNED_WIDE):
        if type_.holds(*ranges):
            return type_
    raise TooWide


def _shortest(attempts: Iterable[Callable[[], Expression]]) -> Expression:
    printed = []
    for attempt in attempts:
        with suppress(TooWide):
            printed.append(attempt())
    if not printed:
        raise TooWide
    # A character or two is no reason to leave the form that the analysis chose.
    return min(printed, key=lambda found: len(found.text) - 2 * (found is printed[0]))


def as_tree(printer: SumPrinter, value: Sum, room: int = _DEEPEST_CHOICE) -> Sum:
    """The same value, with each choice outside all arithmetic and all tests.

    That shortens the nested choices of which trip counts are made: `min(max(n, 0), max(m, 0))`
    spells each `max` twice, and becomes `n >= 0 && m >= 0 ? (n <= m ? n : m) : 0`.
    """
    value = printer.fold(value)
    test = _innermost_test(printer, value)
    if test is None or not room:
        return value
    plain = Comparison(printer.fold(test.left), test.operator, printer.fold(test.right))
    branches = (printer.given(plain, holds).given(test, holds) for holds in (True, False))
    yes, no = (as_tree(branch, value, room - 1) for branch in branches)
    if not (yes - no).terms:
        return Sum.total(yes.terms)
    match yes.terms:
        case (term,) if term.coefficient == 1 and len(term.factors) == 1:
            inner = term.factors[0]
            if isinstance(inner, Choice) and inner.if_false == no:
                return Sum.of(Choice(AllOf((test, inner.test)), inner.if_true, no))
    return Sum.of(Choice(test, yes, no))


def _innermost_test(printer: SumPrinter, value: Sum) -> Comparison | None:
    for term in value.terms:
        for factor in term.factors:
            if isinstance(factor, Choice) and isinstance(test := factor.test, Comparison):
                sides = (printer.fold(side) for side in (test.left, test.right))
                inner = (_innermost_test(printer, side) for side in sides)
                return next(filter(None, inner), test)
    return None
