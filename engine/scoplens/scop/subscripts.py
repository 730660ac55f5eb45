"""Writes an index between brackets, for a reader or as C that a guard evaluates.

The index is a mathematical integer, and the source may have reached it in wider types:

    for (j = 0; j < len[(size_t)y * w + x]; j++) ...   // `len[y * w + x]` would overflow
"""

from __future__ import annotations

from math import prod

from scoplens.results.conditions import (
    Choice,
    Comparison,
    Converted,
    Division,
    Factor,
    Name,
    Sum,
    Term,
)
from scoplens.scop.wording import INTEGER_TYPES, signed_terms

_LARGEST_COEFFICIENT = 1 << 20
_INT_MAX = 2**31 - 1
_LONG_MAX = 2**63 - 1


def is_plain(index: Sum) -> bool:
    """Whether a reader would take it for a subscript."""
    return all(
        abs(term.coefficient) <= _LARGEST_COEFFICIENT and all(map(_is_plain, term.factors))
        for term in index.terms
    )


def _is_plain(factor: Factor) -> bool:
    if isinstance(factor, Division):
        return is_plain(factor.dividend) and is_plain(factor.divisor)
    return isinstance(factor, Name)


def as_c(index: Sum) -> str | None:
    """C that reaches the same element; None if there is none, or none worth reading."""
    for term in index.terms:
        is_large = abs(term.coefficient) > _LARGEST_COEFFICIENT
        if is_large or not all(isinstance(e, Name | Division | Choice) for e in term.factors):
            return None
    return _sum(index, exact=False)


def _sum(value: Sum, exact: bool) -> str | None:
    """Unless `exact`, it need only be right modulo 2 ** 64, as an address is."""
    widens = not _fits_int(value) and (exact or not _is_neighbour(value))
    text = ""
    for sign, term in signed_terms(value):
        parts = [str(abs(term.coefficient))] * (abs(term.coefficient) != 1 or not term.factors)
        for place, factor in enumerate(term.factors):
            spelled = _factor(factor)
            if spelled is None or (exact and _is_size(factor)):
                return None
            is_wide = isinstance(factor, Name) and factor.high >= _LONG_MAX
            is_cast = widens and not is_wide and (place == 0 or not isinstance(factor, Name))
            parts.append(f"(long long){spelled}" if is_cast else spelled)
        text += sign + " * ".join(parts)
    is_writable = all(abs(term.coefficient) <= _LONG_MAX for term in value.terms)
    return (text or "0") if is_writable else None


def _factor(factor: Factor) -> str | None:
    match factor:
        case Name(is_pointer=False):
            return factor.text
        case Division():
            operands = [_operand(factor, each) for each in (factor.dividend, factor.divisor)]
            return None if None in operands else f"({operands[0]} {factor.operator} {operands[1]})"
        case Converted(bits=bits, signed=signed) if bits in INTEGER_TYPES and (bits < 64 or signed):
            sign = "unsigned " if not signed else "signed " if bits == 8 else ""
            operand = _sum(factor.operand, exact=False)
            return operand and f"({sign}{INTEGER_TYPES[bits]})({operand})"
        case Choice(Comparison(left, relation, right), if_true, if_false):
            parts = [_signed(each) for each in (left, right, if_true, if_false)]
            return (
                None
                if None in parts
                else "({} {} {} ? {} : {})".format(parts[0], relation, *parts[1:])
            )
    return None


def _signed(value: Sum) -> str | None:
    """C that is exact, and that no usual conversion changes beside another such."""
    name = _alone(value)
    if name and name.high > _INT_MAX and name.low >= 0:
        return None
    return name.text if name else _sum(value, exact=True)


def _operand(division: Division, value: Sum) -> str | None:
    """C converts both sides to one type. If that is unsigned, a negative dividend is lost."""
    name, dividend = _alone(value), _alone(division.dividend)
    if name and (name.low < 0 or (dividend and dividend.low >= 0)):
        return name.text
    text = _sum(value, exact=True)
    return text if text is None or name or value.constant is not None else f"({text})"


def _alone(value: Sum) -> Name | None:
    match value.terms:
        case (Term(1, (Name(is_pointer=False) as name,)),):
            return name
    return None


def _is_size(factor: Factor) -> bool:
    """Whether no signed type holds it."""
    return isinstance(factor, Name) and factor.high > _LONG_MAX


def _fits_int(value: Sum) -> bool:
    """Whether it is made of names that are so narrow that no step can leave `int`."""
    largest = 0
    for term in value.terms:
        names = [each for each in term.factors if isinstance(each, Name)]
        if len(names) < len(term.factors):
            return False
        largest += abs(term.coefficient) * prod(max(-each.low, each.high) for each in names)
    return largest <= _INT_MAX


def _is_neighbour(value: Sum) -> bool:
    """`rows[i + 1]` stays as it is: it overflows only at the very end of the counter's type."""
    match [term for term in value.terms if term.factors]:
        case [Term(1, (factor,))]:
            is_signed = isinstance(factor, Name) and factor.low < 0
            return is_signed or all(term.coefficient > 0 for term in value.terms)
    return False
