import re

import pytest

from scoplens.api import analyze
from scoplens.remarks.catalogue import description, page, summary
from scoplens.remarks.clang import clang_remarks
from scoplens.results.inputs import Options
from scoplens.results.reports import Code
from tests.analysis.checking import source_of
from tests.engine import unit_of


def codes_of(example, wanted):
    source = source_of(example)
    report = analyze(source, Options())
    assert report.compiles or wanted is Code.COMPILE_ERROR
    is_clangs = wanted.startswith("clang-")
    remarks = (
        clang_remarks(unit_of(source, Options()), report.loops) if is_clangs else report.remarks
    )
    return {remark.code for remark in remarks if not remark.suppressed}


@pytest.mark.parametrize("code", Code)
def test_the_example_gets_the_remark_and_the_remedy_ends_it(code):
    assert page(code).startswith(f"# {code}\n\n{summary(code)}\n")
    assert "\n" not in summary(code)
    assert len(description(code)) <= 1000  # GitHub takes 1,024 characters, escapes included.
    example, *remedies = re.findall(r"```c\n(.*?)```", page(code), re.DOTALL)
    assert code in codes_of(example, code)
    assert not any(code in codes_of(remedy, code) for remedy in remedies)
