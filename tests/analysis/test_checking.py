"""The helper through which the other tests state the truth."""

import pytest

from tests.analysis.checking import check

LOOPS = """
    void f(int n, int *a) {{
      for (int i = 0; i < n; i++) a[i] = 0;  // parallel
      for (int i = 0; i < n; i++) a[i] = 1;  {}
    }}
"""


@pytest.mark.parametrize(
    "comment",
    [
        "// paralel",
        "//paralel",
        "// parallel -may-alias",
        "// parallel // may-alias",
        "// conditional:",
        "// +no-such-code",
        "// -no-such-code",
        "// -may-alias-",
    ],
)
def test_a_misspelt_marker_fails(comment):
    with pytest.raises(AssertionError, match="states neither"):
        check(LOOPS.format(comment))


@pytest.mark.parametrize("comment", ["// sequential", "// +may-alias", "// parallel: n > 0"])
def test_a_false_claim_fails(comment):
    with pytest.raises(AssertionError, match="= 1;"):
        check(LOOPS.format(comment))


def test_true_claims_pass_beside_an_explanation():
    check(LOOPS.format("/* as above */  // parallel // -may-alias"))
