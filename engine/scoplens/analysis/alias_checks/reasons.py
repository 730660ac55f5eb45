"""What to say of the arrays that may overlap, and of the loads that may then change."""

from __future__ import annotations

from scoplens.analysis.alias_checks.pairs import (
    MOST_TESTS,
    AliasChecks,
    Overlaps,
    OverlapTest,
    Pair,
    Side,
)
from scoplens.analysis.culprits import is_affine, non_affine, unhoistable
from scoplens.analysis.findings import Note, Reason, Weight, related
from scoplens.results.reports import Code
from scoplens.scop.scop import Scop
from scoplens.scop.wording import quoted


def overlap_reasons(
    scop: Scop,
    aliasing: AliasChecks,
    overlaps: Overlaps,
    tests: dict[Pair, OverlapTest],
    decides: bool,
) -> list[Reason]:
    """`decides` says that nothing else stands in the way, so that tests have been looked for."""
    reasons: list[Reason] = []
    for pair in overlaps.pairs:
        weight = Weight.BLOCKS if decides and pair not in tests else Weight.MATTERS
        for hoist, store in pair.threats:
            reasons += (
                unhoistable(load, store.access, "may change", weight) for load in hoist.accesses
            )
    calls = [pair.other for pair in overlaps.pairs if not pair.other.references[0].access.operand]
    reasons += (
        r for side in calls for r in non_affine(scop, side.array, side.references[0], Weight.BLOCKS)
    )
    plain = [p for p in overlaps.pairs if not p.other.is_only_hoisted and p.other not in calls]
    untested = [pair for pair in plain if pair not in tests] if decides else []
    if decides and len(overlaps.pairs) > MOST_TESTS:
        message = (
            f"More than {MOST_TESTS} pairs of pointers may overlap, which is too many to test."
        )
        reasons.append(Reason(Code.TOO_COMPLEX, scop.position, message))
    if plain:
        reasons.append(_may_alias(scop, aliasing, untested or plain, tests, decides))
    for side in (each for pair in untested for each in (pair.written, pair.other)):
        vague = [each for each in side.references if not is_affine(scop, side.array, each)]
        reasons += (
            r for each in vague[:1] for r in non_affine(scop, side.array, each, Weight.MATTERS)
        )
    return reasons


def _may_alias(
    scop: Scop,
    aliasing: AliasChecks,
    pairs: list[Pair],
    tests: dict[Pair, OverlapTest],
    decides: bool,
) -> Reason:
    untestable = decides and pairs[0] not in tests
    written = [scop.array_name(pair.written.array) for pair in pairs]
    others = [scop.array_name(pair.other.array) for pair in pairs]
    rest = [name for name in others if name not in written]
    if len(set(written)) == 1:
        subject = f"{quoted(written)} may overlap {quoted(others)}"
    else:
        subject = f"{quoted(written)} may overlap each other" + (
            f" or {quoted(rest)}" if rest else ""
        )
    counter = scop.counter_name(scop.loop)
    loop = f"the loop over '{counter}'" if counter else "the loop"
    if untestable:
        settling = [each.first or each.second for each in map(aliasing.overlap, pairs)]
        names = [name for name in settling if name]
        promise = "if nothing else ever reaches the same memory"
        remedy = f"; {promise}, 'restrict' on {quoted(names)} would settle it"
        remedy = remedy if all(settling) else ""
        message = f"{subject}, and that cannot be tested before {loop}{remedy}."
    elif decides:
        # For y[i] = x[i + 1], the ranges may be identical, but the pointers may not.
        wanted = (tests[pair].test for pair in pairs)
        may_be_equal = all(e.or_identical and e.first.offset == e.second.offset for e in wanted)
        in_place = " or identical" if may_be_equal else ""
        message = f"{subject}, so {loop} is parallel only if they are disjoint{in_place}."
    else:
        message = f"{subject}."
    weight = Weight.BLOCKS if untestable else Weight.MATTERS if decides else Weight.DETAIL
    sides = {side.array: side for pair in pairs for side in (pair.written, pair.other)}
    places = [place for side in sides.values() for place in _places(scop, side)]
    return Reason(Code.MAY_ALIAS, scop.position, message, weight, tuple(places))


def _places(scop: Scop, side: Side) -> list[Note]:
    access = max(side.references, key=lambda each: each.writes).access
    name = scop.array_name(side.array)
    declared = [v.declared for v in scop.loop.entry.variables if v.name == name and v.declared]
    return [related(access), *((each, f"'{name}' is declared here") for each in declared)]
