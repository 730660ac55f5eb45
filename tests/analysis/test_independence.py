"""No answer depends on what was analysed, or asked, before it."""

from contextlib import contextmanager, suppress
from itertools import permutations

import islpy as isl
import pytest

from scoplens.analysis import verdicts
from scoplens.api import Workspace, analyze
from scoplens.checking.units import examine
from scoplens.picture.sketching import sketch
from scoplens.remarks.descriptions import describe_scop
from scoplens.remarks.new_schedules import describe_transform
from scoplens.results.inputs import Options
from scoplens.scop.quota import CONTEXT, quota
from scoplens.syntax.text import text_of
from tests.analysis.checking import source_of

PRODUCT = """
    for (int i = 0; i < p->n; i++)
      for (int j = 0; j < m; j++)
        for (int k = 0; k < (m + 1) / 2; k++)
          c[i * m + j] += a[i * lda + k + shift] * b[k * ldb + j];
"""


def function(name, body):
    return f"""
        void {name}(struct size *p, int m, int lda, int ldb, int shift, float *restrict c,
                    const float *a, const float *b) {{ {body} }}
    """


def file_of(*functions):
    return source_of("struct size { int n; };\n" + "".join(functions))


def test_questions_have_the_same_answers_in_any_order():
    def answers(order):
        unit = Workspace().unit(file_of(function("f", PRODUCT)), Options())
        found, text = examine(unit, "f"), text_of(unit)
        nest, scop = found.judgements, found.judgements[0].scop
        before = (
            dict(scop.affinator.parameters),
            list(scop.assumptions.made),
            scop.assumptions.facts,
        )
        questions = {
            "describe": lambda: describe_scop(text, nest),
            "draw": lambda: sketch(nest, None),
            "transform": lambda: describe_transform(text, found.transforms.at(nest[0].loop.span)),
        }
        given = {name: questions[name]() for name in order}
        assert before == (scop.affinator.parameters, scop.assumptions.made, scop.assumptions.facts)
        return given

    first, *others = map(answers, permutations(["describe", "draw", "transform"]))
    assert others == [first] * 5


def test_a_finished_scop_takes_no_assumption():
    unit = Workspace().unit(file_of(function("f", PRODUCT)), Options())
    scop = examine(unit, "f").judgements[0].scop.fork()
    with pytest.raises(AssertionError):
        scop.assumptions.exclude(scop.affinator.formula().to_parameters(), "no-wrap", "", None)


@pytest.fixture
def operations(monkeypatch):
    """isl's count for each loop that is judged. It can only be read by running out."""
    counts = []

    @contextmanager
    def counting():
        with quota(100_000):
            yield
            left = 0
            with suppress(isl.Error):
                while isl.Val.zero(CONTEXT) is not None:
                    left += 1
            counts.append(100_000 - left)
            CONTEXT.reset_operations()

    monkeypatch.setattr(verdicts, "quota", counting)
    return counts


@pytest.mark.parametrize(
    "functions",
    [[function("f", PRODUCT * 2)], [function("g", PRODUCT), function("f", PRODUCT)]],
    ids=["another loop", "another function"],
)
def test_a_verdict_and_its_cost_do_not_depend_on_earlier_work(operations, functions):
    def last_nest(*functions):
        loops = analyze(file_of(*functions), Options()).loops[-3:]
        return [(each.verdict, each.conditions) for each in loops], operations[-3:]

    answers, costs = last_nest(function("f", PRODUCT))
    assert len(operations) == 3
    # isl counts its allocations, and spares a few with the blocks that it has lately freed.
    assert last_nest(*functions) == (answers, pytest.approx(costs, rel=0.05))
