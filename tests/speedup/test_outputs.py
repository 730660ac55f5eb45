import pytest

from scoplens.speedup.outputs import STANDARD_OUTPUT, OutputComparer, RunOutput
from tests.speedup.programs import request


def difference(first, second, name=STANDARD_OUTPUT, **settings):
    outputs = (RunOutput(0, {name: each}) for each in (first, second))
    return OutputComparer(request(**settings)).difference(*outputs)


def test_the_first_line_that_differs_is_named_by_its_own_number():
    found = difference(b"took 1\na\nb\n", b"a\ntook 2\nc\n", ignored_lines=("^took",))
    assert found == "line 3 of standard output is 'b', and then 'c'"
    assert difference(b"took 1\na\n", b"a\ntook 22\n", ignored_lines=("x", "took")) is None
    assert difference(b"a", b"a\nb") == "line 2 of standard output, 'b', is there only once"


def test_a_long_line_is_shown_where_it_differs():
    found = difference(b"." * 500 + b"old" + b"." * 500, b"." * 500 + b"new" + b"." * 500)
    assert "old" in found and "new" in found and len(found) < 300


def test_the_status_and_files_count():
    found = OutputComparer(request()).difference(RunOutput(0, {}), RunOutput(139, {}))
    assert found == "it exits with 0, and then it is ended by SIGSEGV"
    assert difference(b"\0ab", b"\0ac", "'out'", tolerance=0.1) == "'out' differs at byte 3"
    assert difference(b"", None, "'out'") == "'out' is written only once"


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        ("e = 1.00000001", "e = 1.00000002", True),
        ("e = 1.00000000", "e = 1.00001000", False),
        ("e = 2.4e+300", "e = 2.4000001e+300", True),
        ("  -0.000 x", "   0.000 x", True),
        ("3.14", "3.15", True),
        ("3.14", "3.16", False),
        ("0.1", "0.2", False),
        ("residual 8.9e-16", "residual 1.2e-15", True),
        ("residual 8.9e-9", "residual 1.2e-8", False),
        ("10000000 steps", "10000001 steps", False),
        ("1.5 passed", "1.5 failed", False),
        ("1.5", "nan", False),
        ("1.5", "-1.5", False),
    ],
)
def test_numbers_within_a_tolerance(first, second, agree):
    assert (difference(first.encode(), second.encode(), tolerance=1e-6) is None) == agree
    assert difference(first.encode(), second.encode())
