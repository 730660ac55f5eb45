"""Where the build's compiler picks the multiply-adds that it fuses, a fix may change rounding."""

import pytest

from scoplens.results.changes import Action
from scoplens.results.inputs import Options
from tests import engine
from tests.fixes.checking import change_for, fixed_but_not_run, refusal, source_of
from tests.fixes.test_optimize import COLUMNS

FUSING = ("--compiler=gcc", "-march=haswell")
PRODUCT = """
    void f(int n, const float *a, const float *b, float *c) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++)
            c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("c[i] += a[i] * b[i];", True),
        ("float t = -(a[i] * b[i]); c[i] = b[i] - t;", True),
        ("c[i] = (i & 1 ? a[i] * b[i] : 0) + 1;", True),
        ("c[i] = a[i] * b[i]; c[i] += 1;", True),
        ("c[i] = a[i] + s; s = a[i] * b[i];", True),
        ("if (square(a[i]) - 1 > 0) c[i] = 0;", True),
        ("c[i] = a[(int)(b[i] * s + 0.5f)];", True),
        ("c[i] = pow(a[i], 2) + 1;", True),
        ("c[i] = (a[i] + b[i]) * s;", False),
        ("c[i] = a[i] * b[i] / 3 + 1;", False),
        ("c[i] = a[i] + s;", False),
        ("c[i] = i * n + 1;", False),
    ],
)
def test_a_product_that_can_feed_a_sum_is_found(body, expected):
    text = f"""
        #include <math.h>
        static float square(float x) {{ return x * x; }}
        void f(int n, const float *restrict a, const float *restrict b, float *restrict c) {{
          float s = a[0] * a[1] + a[2];
          for (int i = 0; i < n; i++) {{ {body} }}
        }}
    """
    (loop,) = engine.analyze(source_of(text), Options()).loops
    assert loop.terms.has_multiply_add == expected


def test_optimize_needs_leave_and_says_so():
    assert "-ffp-contract=off" in refusal("optimize", PRODUCT, flags=FUSING)
    change = change_for("optimize", PRODUCT, flags=FUSING, reassociate=True)
    assert change.edits
    assert "may change floating-point rounding" in " ".join(change.notes)


@pytest.mark.parametrize(
    "flags",
    [
        (*FUSING, "-ffp-contract=off"),
        (*FUSING, "-std=c11"),
        ("--compiler=clang", "-march=haswell"),
    ],
    ids=" ".join,
)
def test_other_builds_keep_their_bits(flags):
    change = change_for("optimize", PRODUCT, flags=flags)
    assert change.edits
    assert "rounding" not in " ".join(change.notes)


def test_a_nest_without_a_multiply_add_needs_no_leave():
    because = "not every machine runs code for Haswell"
    assert "innermost" in fixed_but_not_run("optimize", COLUMNS, flags=FUSING, because=because)


def test_fusing_nests_can_make_a_multiply_add():
    text = """
        void f(int n, const float *a, float *c) {
          for (int i = 0; i < n; i++) c[i] = a[i] * a[i];
          for (int i = 0; i < n; i++) c[i] += 1;
        }
    """
    assert "-ffp-contract=off" in refusal("optimize", text, flags=FUSING)


def test_every_offer_says_so_and_needs_a_promise():
    source, options = source_of(PRODUCT), Options(flags=FUSING)
    span = engine.analyze(source, options).loops[0].span
    offers = [each for each in engine.offers(source, options, span) if each.obstacle is None]
    assert {Action.OPTIMIZE, Action.PARALLELIZE} <= {each.request.action for each in offers}
    for each in offers:
        assert each.needs_promise
        assert each.request.reassociate
        assert each.title.count("floating-point rounding") == 1


@pytest.mark.parametrize("action", ["parallelize", "simd", "hoist", "restrict", "optimize"])
def test_whatever_lets_a_loop_be_vectorized_needs_leave(action):
    text = """
        void f(const int *n, int *seen, const float *a, float *c) {
          for (int i = 0; i < *n; i++) {
            c[i] += a[0] * a[1];
            seen[i] = i;
          }
        }
    """
    assert "-ffp-contract=off" in refusal(action, text, flags=FUSING)
    assert change_for(action, text, flags=FUSING, reassociate=True).edits
