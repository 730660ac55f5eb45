"""Conditions and expressions as text for a reader."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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

INTEGER_TYPES = {8: "char", 16: "short", 32: "int", 64: "long long"}


def say_sum(expression: Sum) -> str:
    return "".join(sign + _say_term(term) for sign, term in signed_terms(expression)) or "0"


def signed_terms(expression: Sum) -> Iterator[tuple[str, Term]]:
    """The terms in the order for reading, each with what stands before it."""
    terms = sorted(expression.terms, key=lambda term: (not term.factors, term.coefficient < 0))
    if terms and terms[0].coefficient < 0 and terms[-1].coefficient > 0:
        terms.insert(0, terms.pop())
    for number, term in enumerate(terms):
        sign = "-" if term.coefficient < 0 else "+"
        yield f" {sign} " if number else sign.strip("+"), term


def _say_term(term: Term) -> str:
    size = abs(term.coefficient)
    number = f"2^{size.bit_length() - 1}" if size > 1 << 20 and size.bit_count() == 1 else str(size)
    factors = [_say_factor(factor) for factor in term.factors]
    return " * ".join(factors if size == 1 and factors else [number, *factors])


def _grouped(expression: Sum) -> str:
    text = say_sum(expression)
    terms = expression.terms
    is_single = len(terms) == 1 and len(terms[0].factors) + (terms[0].coefficient != 1) <= 1
    return text if is_single or not terms else f"({text})"


def _say_factor(factor: Factor) -> str:
    match factor:
        case Name(text=text, is_pointer=is_pointer):
            return f"(char *){text}" if is_pointer else text
        case Floor(dividend=dividend, divisor=divisor):
            return f"floor({_grouped(dividend)} / {divisor})"
        case Division(operator=operator, dividend=dividend, divisor=divisor):
            return f"({_grouped(dividend)} {operator} {_grouped(divisor)})"
        case Converted(operand=operand, bits=bits, signed=signed):
            name = INTEGER_TYPES.get(bits, f"_BitInt({bits})")
            return f"({'' if signed else 'unsigned '}{name}){_grouped(operand)}"
        case Choice(test=test, if_true=if_true, if_false=if_false):
            return f"({say_test(test)} ? {say_sum(if_true)} : {say_sum(if_false)})"


def say_test(test: Test) -> str:
    match test:
        case Comparison(Sum((Term(1, (Name(text, is_pointer=True),)),)), ">" | "<=", Sum(())):
            return f"{text} {'!=' if test.operator == '>' else '=='} NULL"
        case Comparison(
            Sum((Term(1, (Name(text),)),)), _, Sum((Term(1, (Name(function, is_function=True),)),))
        ):
            return f"{text} {test.operator} {function}"
        case Comparison(left=left, operator=operator, right=right):
            return f"{say_sum(left)} {operator} {say_sum(right)}"
        case Disjoint(first=first, second=second, or_identical=or_identical):
            alternative = " or identical" if or_identical else ""
            return f"{first.label} and {second.label} are disjoint{alternative}"
        case Scan():
            return "a scan passes"
        case AnyOf(tests=tests):
            return " or ".join(map(_say_inner, tests)) or "false"
        case AllOf(tests=tests):
            return " and ".join(map(_say_inner, tests)) or "true"


def _say_inner(test: Test) -> str:
    return f"({say_test(test)})" if isinstance(test, AnyOf | AllOf) else say_test(test)


def listed(items: Sequence[str], most: int = 6) -> str:
    """`a, b and c`."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 1 else items)


def quoted(names: Sequence[str]) -> str:
    return listed([f"'{name}'" for name in dict.fromkeys(names)])


def promised(promises: Sequence[str]) -> str:
    return f"promise{'s' * (len(promises) > 1)} {quoted(promises)}"
