"""Relations between the instances of two statements: the original order, and a level's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

import islpy as isl

from scoplens.schedule.regions import Affine, RegionStatement
from scoplens.scop.affinator import counters
from scoplens.scop.quota import CONTEXT

_NAME = re.compile(r"\b[ptv]\d+\b")


def _parameters(constraint: str) -> str:
    return f"[{', '.join(dict.fromkeys(_NAME.findall(constraint)))}]"


@lru_cache(maxsize=4096)
def points(count: int, constraint: str) -> isl.Set:
    """A set of counters `i0`, `i1` and so on."""
    space = f"[{', '.join(counters(count))}]"
    return isl.Set.read_from_str(
        CONTEXT, f"{_parameters(constraint)} -> {{ {space} : {constraint} }}"
    )


@lru_cache(maxsize=4096)
def values(constraint: str) -> isl.Set:
    """A set of parameters."""
    return isl.Set.read_from_str(CONTEXT, f"{_parameters(constraint)} -> {{ : {constraint} }}")


@lru_cache(maxsize=4096)
def pairs(sources: int, targets: int, constraint: str) -> isl.Map:
    """A relation from counters `i0`, ... to counters `o0`, ...."""
    space = f"[{', '.join(counters(sources))}] -> [{', '.join(counters(targets, 'o'))}]"
    return isl.Map.read_from_str(
        CONTEXT, f"{_parameters(constraint)} -> {{ {space} : {constraint} }}"
    )


def same_prefix(sources: int, targets: int, depth: int) -> isl.Map:
    return pairs(sources, targets, " and ".join(f"i{n} = o{n}" for n in range(depth)) or "true")


def prefixes(domain: isl.Set, depth: int) -> isl.Set:
    """The iterations of the outer loops in which a statement runs at all."""
    return domain.project_out(isl.dim_type.set, depth, domain.n_dim() - depth)


def earlier(first: RegionStatement, second: RegionStatement) -> isl.Map:
    """The pairs of instances in which that of `first` runs before that of `second`."""
    signs = [axis.sign for axis in first.shared_axes(second)]
    return in_order(len(first.axes), len(second.axes), signs, first.number < second.number)


def in_order(sources: int, targets: int, signs: Sequence[int], ties: bool) -> isl.Map:
    """Lexicographic order on the shared counters. `ties` says whether equal ones count."""
    equal = [f"i{n} = o{n}" for n in range(len(signs))]
    cases = [[*equal[:n], f"{sign}*(o{n} - i{n}) > 0"] for n, sign in enumerate(signs)]
    cases += [equal or ["true"]] * ties
    return pairs(sources, targets, " or ".join(f"({' and '.join(c)})" for c in cases) or "false")


def occurs(relation: isl.Map, source: Affine, comparison: str, target: Affine) -> bool:
    """Whether some pair has values that compare so."""
    constraint = f"{source.text()} {comparison} {target.text('o')}"
    wanted = pairs(len(source.factors), len(target.factors), constraint)
    return not relation.intersect(wanted).is_empty()
