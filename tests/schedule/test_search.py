"""What the search for a better order costs."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from scoplens.checking.units import examine
from scoplens.limits import SpentError
from scoplens.results.changes import Tuning
from scoplens.results.inputs import Options
from scoplens.schedule import transforms
from scoplens.schedule.ast_generation import generate
from scoplens.schedule.building import build_region
from scoplens.schedule.decisions import Decisions
from scoplens.schedule.dependences import Group, dependences_of
from scoplens.schedule.legality import check
from scoplens.schedule.regions import UnsuitableError
from scoplens.schedule.scheduler import plan_of
from scoplens.schedule.storage import homes_of
from scoplens.scop.quota import quota
from scoplens.syntax.text import Text
from tests.engine import unit_of
from tests.fixes.checking import source_of

_PRODUCT = """
    void f(int n, float *restrict c, const float *restrict a, const float *restrict b) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++)
            c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
"""


def _analysis(text):
    return examine(unit_of(source_of(text), Options()), "f")


def _fits(region, operations):
    try:
        with quota(operations):
            dependences = dependences_of(region)
            plan = plan_of(Decisions(Tuning()), Group.of(region.statements, dependences))
            generate(region, plan, homes_of(region, plan, check(region, plan, dependences)))
    except SpentError:
        return False
    return True


def test_a_nest_takes_as_many_operations_cold_as_warm():
    """isl does not tell its count, so that is found by bisection.

    It counts allocations, and itself keeps a few blocks and names, so 1% may differ.
    """
    warm = next(_analysis(_PRODUCT).transforms.everywhere()).region
    too_few, enough = 1, 1 << 17
    assert _fits(warm, enough)
    while enough - too_few > 32:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if _fits(warm, middle) else (middle, enough)

    assert _in_new_process(enough + enough // 100)
    assert not _in_new_process(enough - enough // 100)


def _in_new_process(operations):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_fits_cold, operations).result()


def _fits_cold(operations):
    analysis = _analysis(_PRODUCT)
    region = build_region(Text(source_of(_PRODUCT).text), [analysis.judgements], False)
    return _fits(region, operations)


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("(j & 1 ? a : *rows)[i] = 0;", "it is not known which elements of"),
        ("a[i * n + j] = b[at[i * n + j]];", "its pointers may overlap, and that cannot be tested"),
    ],
)
def test_no_region_is_built_where_the_verdict_shows_it_in_vain(monkeypatch, statement, reason):
    analysis = _analysis(f"""
        void f(int n, float *a, const float *b, const int *at, float **rows) {{
          for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) {statement}
        }}
    """)
    with monkeypatch.context() as patch:
        built = []
        patch.setattr(transforms, "build_region", lambda *arguments: built.append(arguments))
        assert (list(analysis.transforms.everywhere()), built) == ([], [])
    with pytest.raises(UnsuitableError, match=reason):
        analysis.transforms.at(analysis.judgements[0].loop.span)
