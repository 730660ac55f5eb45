"""The check of a plan, on plans that are written out here and are often wrong."""

import pytest

from scoplens.checking.units import examine
from scoplens.results.inputs import Options
from scoplens.schedule.building import build_region
from scoplens.schedule.dependences import dependences_of
from scoplens.schedule.legality import check
from scoplens.schedule.regions import Affine, FaultError
from scoplens.schedule.schedule_tree import BandNode, LeafNode, SequenceNode, Tile, Tiles, Tunable
from scoplens.syntax.text import Text
from tests.engine import unit_of
from tests.fixes.checking import source_of

I, J = Affine((1, 0)), Affine((0, 1))  # noqa: E741

SHEAR = "a[i][j] = a[i - 1][j + 1];"
TWO = "{ a[i][j] = b[i - 1][j]; b[i][j] = a[i][j] + 1; }"


def passes(body, plan):
    source = source_of(f"""
        double a[99][99], b[99][99];
        void f(int n) {{
          for (int i = 1; i < n; i++)
            for (int j = 0; j < n; j++)
              {body}
        }}
    """)
    region = build_region(
        Text(source.text), [examine(unit_of(source, Options()), "f").judgements], False
    )
    try:
        check(region, plan, dependences_of(region))
    except FaultError:
        return False
    return True


def loop(value, body, **marks):
    return BandNode({0: value, 1: value}, None, body, **marks)


def tiles(value, name, body):
    return Tiles(Tile({0: value}, Tunable("SIZE", 4), name, f"t{name}0", f"t{name}1"), body)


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
