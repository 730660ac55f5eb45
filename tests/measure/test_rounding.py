"""Both versions are built so that they round as the project's build does."""

import pytest

from scoplens.results.changes import Action
from scoplens.results.inputs import ScoplensError
from tests.measure.checking import measured

PRODUCT = """
void product(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[j * n + k];
      c[i * n + j] = sum;
    }
}
"""


@pytest.mark.parametrize(
    ("flags", "compiler", "expected"),
    [
        (("--compiler=gcc", "-O2"), "gcc", ("-O2", "-march=native", "-ffp-contract=fast")),
        (("--compiler=gcc", "-std=c11"), "gcc", ("-O3", "-march=native", "-ffp-contract=off")),
        (("--compiler=clang",), "", ("-O3", "-march=native", "-ffp-contract=on")),
    ],
    ids=["gnu", "iso", "clang"],
)
def test_the_builds_compiler_and_contraction_are_used(flags, compiler, expected):
    result = measured(PRODUCT, "-march=native", *flags, reassociate=True, values={"n": 24})
    assert result.compiler.startswith(compiler)
    assert set(expected) <= set(result.flags)
    assert sum(each.startswith("-ffp-contract") for each in result.flags) == 1


def test_undoing_a_fix_is_not_measured():
    with pytest.raises(ScoplensError, match="cannot be measured"):
        measured(PRODUCT, action=Action.REVERT)
