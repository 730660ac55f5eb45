"""Builds isl's sets and relations from constraints, and the order of two statements' instances."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import islpy as isl

from scoplens.schedule.expressions import AstOperation, AstSum, Summand
from scoplens.schedule.regions import Affine, RegionStatement
from scoplens.scop.quota import CONTEXT

_PARAMETER, _IN, _OUT = isl.dim_type.param, isl.dim_type.in_, isl.dim_type.out
_Dimensions = Mapping[Summand, tuple[isl.dim_type, int]]


def points(count: int, *constraints: AstOperation) -> isl.Set:
    """A set of counters `i0`, `i1` and so on."""
    space = isl.Space.set_alloc(CONTEXT, 0, count)
    return _set(space, {f"i{n}": (_OUT, n) for n in range(count)}, constraints)


def values(*constraints: AstOperation) -> isl.Set:
    """A set of parameters."""
    return _set(isl.Space.params_alloc(CONTEXT, 0), {}, constraints)


def multiples(value: AstSum, start: AstSum, divisor: int) -> isl.Set:
    """The parameters for which `value - start` is a multiple of the divisor."""
    test = AstOperation(">=", (value, start))
    space, dimensions = _with_parameters(isl.Space.params_alloc(CONTEXT, 0), {}, test.symbols)
    function = _constraint(space, dimensions, test).get_aff()
    return isl.Set.from_basic_set(function.mod_val(divisor).zero_basic_set())


def _set(space: isl.Space, counters: _Dimensions, constraints: Sequence[AstOperation]) -> isl.Set:
    symbols = (name for each in constraints for name in each.symbols)
    space, dimensions = _with_parameters(space, counters, symbols)
    found = isl.Set.universe(space)
    for each in constraints:
        found = found.add_constraint(_constraint(space, dimensions, each))
    return found


def _with_parameters(
    space: isl.Space, counters: _Dimensions, symbols: Iterable[str]
) -> tuple[isl.Space, _Dimensions]:
    """They come in the order in which they are read, which becomes that of a bound's terms."""
    names = [each for each in dict.fromkeys(symbols) if each not in counters]
    space = space.add_dims(_PARAMETER, len(names))
    for n, name in enumerate(names):
        space = space.set_dim_name(_PARAMETER, n, name)
    return space, {**counters, **{name: (_PARAMETER, n) for n, name in enumerate(names)}}


def _constraint(space: isl.Space, dimensions: _Dimensions, test: AstOperation) -> isl.Constraint:
    left, right = map(AstSum.of, test.operands)
    excess = right - left if test.operator in ("<", "<=") else left - right
    make = (
        isl.Constraint.equality_alloc if test.operator == "==" else isl.Constraint.inequality_alloc
    )
    found = make(isl.LocalSpace.from_space(space))
    for name, factor in excess.terms.items():
        found = found.set_coefficient_val(*dimensions[name], factor)
    constant = excess.constant - (test.operator in ("<", ">"))
    return found.set_constant_val(constant) if constant else found


def pairs(sources: int, targets: int) -> isl.Map:
    """Every pair of instances."""
    return isl.Map.universe(isl.Space.alloc(CONTEXT, 0, sources, targets))


def where(relation: isl.Map, source: Affine, comparison: str, target: Affine) -> isl.Map:
    """The pairs whose values compare so."""
    if comparison == "!=":
        return where(relation, source, "<", target).union(where(relation, source, ">", target))
    counters: dict[Summand, tuple[isl.dim_type, int]] = {}
    counters.update((f"i{n}", (_IN, n)) for n in source.dimensions)
    counters.update((f"o{n}", (_OUT, n)) for n in target.dimensions)
    test = AstOperation(comparison, (source.of("i"), target.of("o")))
    return relation.add_constraint(_constraint(relation.get_space(), counters, test))


def occurs(relation: isl.Map, source: Affine, comparison: str, target: Affine) -> bool:
    return not where(relation, source, comparison, target).is_empty()


def stepping(relation: isl.Map, depth: int, sign: int) -> isl.Map:
    """The pairs in which the counter at that depth goes up (1), goes down (-1) or stays (0)."""
    if not sign:
        return relation.equate(_IN, depth, _OUT, depth)
    return (relation.order_lt if sign > 0 else relation.order_gt)(_IN, depth, _OUT, depth)


def within_iteration(relation: isl.Map, depths: Iterable[int]) -> isl.Map:
    """The pairs that agree in the counters at those depths."""
    for depth in depths:
        relation = stepping(relation, depth, 0)
    return relation


def same_prefix(sources: int, targets: int, depth: int) -> isl.Map:
    return within_iteration(pairs(sources, targets), range(depth))


def prefixes(domain: isl.Set, depth: int) -> isl.Set:
    """The iterations of the outer loops in which a statement runs at all."""
    return domain.project_out(isl.dim_type.set, depth, domain.n_dim() - depth)


def earlier(first: RegionStatement, second: RegionStatement) -> isl.Map:
    """The pairs of instances in which that of `first` runs before that of `second`."""
    signs = [axis.sign for axis in first.shared_axes(second)]
    return in_order(len(first.axes), len(second.axes), signs, first.number < second.number)


def in_order(sources: int, targets: int, signs: Sequence[int], ties: bool) -> isl.Map:
    """Lexicographic order on the shared counters. `ties` says whether equal ones count."""
    equal = pairs(sources, targets)
    found = isl.Map.empty(equal.get_space())
    for depth, sign in enumerate(signs):
        found = found.union_disjoint(stepping(equal, depth, sign))
        equal = stepping(equal, depth, 0)
    return found.union_disjoint(equal) if ties else found
