"""The check of a plan, on plans that are written out here and are often wrong."""

from functools import cache

import pytest

from scoplens.checking.units import examine
from scoplens.results.inputs import Options
from scoplens.schedule.building import build_region
from scoplens.schedule.dependences import dependences_of
from scoplens.schedule.expressions import compare
from scoplens.schedule.legality import check
from scoplens.schedule.regions import Affine, FaultError
from scoplens.schedule.relations import points
from scoplens.schedule.schedule_tree import (
    BandNode,
    FilterNode,
    Full,
    LeafNode,
    Local,
    SequenceNode,
    Tile,
    Tiles,
    Tunable,
    Wavefront,
)
from scoplens.syntax.text import Text
from tests.engine import unit_of
from tests.fixes.checking import source_of

I, J = Affine((1, 0)), Affine((0, 1))  # noqa: E741

SHEAR = "a[i][j] = a[i - 1][j + 1];"
TWO = "{ a[i][j] = b[i - 1][j]; b[i][j] = a[i][j] + 1; }"
FREE = "a[i][j] = b[i][j];"
SUM = "a[i][0] += b[i][j];"
LEAF = LeafNode(0)


@cache
def region_of(body):
    source = source_of(f"""
        double a[99][99], b[99][99];
        void f(int n) {{
          for (int i = 1; i < n; i++)
            for (int j = 0; j < n; j++)
              {body}
        }}
    """)
    return build_region(
        Text(source.text), [examine(unit_of(source, Options()), "f").judgements], False
    )


def passes(body, plan):
    return is_legal(region_of(body), plan)


def is_legal(region, plan):
    try:
        check(region, plan, dependences_of(region))
    except FaultError:
        return False
    return True


def loop(value, body, **marks):
    return BandNode({0: value, 1: value}, None, body, **marks)


def tile(value, name):
    return Tile({0: value}, Tunable("SIZE", 4), name, f"t{name}0", f"t{name}1")


def tiles(value, name, body):
    return Tiles(tile(value, name), body)


def nest(body):
    return loop(I, loop(J, body))


@pytest.mark.parametrize(
    ("body", "plan"),
    [
        (SHEAR, nest(LeafNode(0))),
        (SHEAR, loop(I, loop(J, LeafNode(0), descends=True))),
        (SHEAR, loop(I, loop(J, LeafNode(0), threads=True))),
        (SHEAR, tiles(I, "1", tiles(I.plus(J), "2", nest(LeafNode(0))))),
        (TWO, loop(J, loop(I, SequenceNode((LeafNode(0), LeafNode(1)))), threads=True)),
        (TWO, loop(I, SequenceNode((loop(J, LeafNode(0)), loop(J, LeafNode(1)))))),
    ],
    ids=["original", "reversed", "inner-threads", "skewed-tiles", "interchange", "inner-split"],
)
def test_a_plan_that_keeps_every_dependence_passes(body, plan):
    assert passes(body, plan)


@pytest.mark.parametrize(
    ("body", "plan"),
    [
        (SHEAR, loop(J, loop(I, LeafNode(0)))),
        (SHEAR, loop(I, loop(J, LeafNode(0)), descends=True)),
        (SHEAR, loop(I, loop(J, LeafNode(0)), threads=True)),
        (SHEAR, loop(I, loop(J, LeafNode(0)), lanes=True)),
        (SHEAR, tiles(I, "1", tiles(J, "2", nest(LeafNode(0))))),
        (TWO, nest(SequenceNode((LeafNode(1), LeafNode(0))))),
        (TWO, SequenceNode((nest(LeafNode(0)), nest(LeafNode(1))))),
        (TWO, nest(LeafNode(0))),
        (TWO, nest(SequenceNode((LeafNode(0), LeafNode(1), LeafNode(1))))),
    ],
    ids=[
        *("interchange", "reversed", "threads", "lanes", "square-tiles"),
        *("swapped", "split", "dropped", "repeated"),
    ],
)
def test_a_plan_that_breaks_one_fails(body, plan):
    assert not passes(body, plan)


@pytest.mark.parametrize(
    "plan",
    [LEAF, loop(I, LEAF), loop(I, loop(I, LEAF)), tiles(J, "1", loop(I, LEAF))],
    ids=["no-loops", "one-loop", "one-loop-twice", "a-tile-for-a-loop"],
)
def test_every_instance_needs_an_iteration_of_its_own(plan):
    assert not passes(FREE, plan)


def test_skewed_loops_tell_the_instances_apart():
    assert passes(FREE, loop(I.plus(J), loop(I, LEAF)))
    assert not passes(FREE, loop(I.plus(J), loop(I.plus(J).scaled(2), LEAF)))


def wavefront(first, second):
    return Wavefront(tile(first, "1"), tile(second, "2"), nest(LEAF))


def test_a_wavefront_needs_every_dependence_to_go_forward_in_both_directions():
    assert passes(SHEAR, wavefront(I, I.plus(J)))
    assert not passes(SHEAR, wavefront(I, J))
    assert not passes(SHEAR, wavefront(J, I))
    assert not passes(SHEAR, wavefront(I.scaled(-1), I.plus(J)))


def rows(relation, number):
    return FilterNode({0: points(2, compare("i0", relation, number))}, nest(LEAF))


def test_filters_may_split_the_instances_in_their_order():
    assert passes(SHEAR, SequenceNode((rows("<", 5), rows(">=", 5))))
    assert passes(SHEAR, rows(">=", 1))


@pytest.mark.parametrize(
    ("body", "plan"),
    [
        (SHEAR, SequenceNode((rows(">=", 5), rows("<", 5)))),
        (FREE, SequenceNode((rows("<", 5), rows(">", 5)))),
        (FREE, SequenceNode((rows("<=", 5), rows(">=", 5)))),
        (FREE, rows("<", 5)),
        (FREE, SequenceNode((FilterNode({}, rows("<", 5)),))),
    ],
    ids=["swapped", "gap", "overlap", "alone", "nested"],
)
def test_a_bad_filter_fails(body, plan):
    assert not passes(body, plan)


def test_both_branches_of_a_full_tile_are_checked():
    block, good, bad = tile(I, "1"), nest(LEAF), loop(J, loop(I, LEAF))
    assert passes(SHEAR, Tiles(block, Full((block,), (), good, nest(LEAF))))
    assert not passes(SHEAR, Tiles(block, Full((block,), (), bad, good)))
    assert not passes(SHEAR, Tiles(block, Full((block,), (), good, bad)))
    assert not passes(SHEAR, Tiles(block, Full((block,), (), loop(I, LEAF), good)))


def test_a_full_tile_must_be_one_that_lies_around_it():
    assert not passes(FREE, Full((tile(I, "1"),), (), nest(LEAF), nest(LEAF)))


def copy_passes(body, name, *, writes, along, around=None):
    """With a local copy of that operand in tiles along those loops, of which `around` are made."""
    region = region_of(body)
    use = next(e for e in region.statements[0].uses if (e.name, e.writes) == (name, writes))
    blocks = tuple(tile(value, str(number)) for number, value in enumerate(along))
    plan = Local(0, use, blocks, nest(LEAF))
    for block in reversed(blocks[:around]):
        plan = Tiles(block, plan)
    return is_legal(region, plan)


def test_a_local_copy_may_hold_a_sum_or_what_is_only_read():
    assert copy_passes(SUM, "a", writes=True, along=[I])
    assert copy_passes(SUM, "b", writes=False, along=[I, J])


@pytest.mark.parametrize(
    ("body", "name", "writes", "along", "around"),
    [
        ("a[i][j] = a[i - 1][j];", "a", True, [I, J], None),
        ("a[i][j] = a[i - 1][j];", "a", False, [I, J], None),
        (SUM, "a", False, [I], None),
        (SUM, "a", True, [I, J], None),
        (SUM, "b", False, [I], None),
        (SUM, "a", True, [I], 0),
    ],
    ids=["hides-writes", "goes-stale", "not-stored", "two-copies", "too-small", "no-tile"],
)
def test_a_bad_local_copy_fails(body, name, writes, along, around):
    assert not copy_passes(body, name, writes=writes, along=along, around=around)
