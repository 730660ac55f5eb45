"""Sets that are built directly, against the same sets as isl reads them."""

import islpy as isl
import pytest

from scoplens.scop.constraints import all_of, any_of, isl_value, to_set, variable
from scoplens.scop.quota import CONTEXT

i, e, p0, p10 = map(variable, ("i", "e", "p0", "p10"))


@pytest.mark.parametrize(
    ("constraint", "text"),
    [
        (all_of(), "true"),
        (any_of(), "false"),
        (i.differs(p0), "i != p0"),
        (i.between(p0, p10 - 1), "p0 <= i < p10"),
        (any_of(i < p0 * 2, all_of(i > 5, i <= p10)), "i < 2p0 or 5 < i <= p10"),
        (i.equals(e * (1 << 64) + p0), f"(i - p0) mod {1 << 64} = 0"),
    ],
)
def test_a_set(constraint, text):
    expected = isl.Set.read_from_str(CONTEXT, f"[p0, p10] -> {{ [i] : {text} }}")
    assert to_set(["i"], ["e"], [constraint]).is_equal(expected)


@pytest.mark.parametrize("number", [0, -1, 2**62, -(2**63), 2**64 - 1, -(2**200) + 7])
def test_a_number_of_any_size(number):
    assert isl_value(number).to_python() == number
