import re

from scoplens.api import analyze
from scoplens.results.inputs import Options
from scoplens.results.reports import Verdict
from scoplens.toolchain.flags import STAND_IN_HEADERS
from tests.analysis.checking import source_of


def test_no_function_of_the_stand_in_that_has_an_effect_is_taken_for_harmless():
    header = STAND_IN_HEADERS / "omp.h"
    declared = re.findall(r"(omp_\w+)\(([^()]*)\);", header.read_text())
    calls = [
        f"{name}({', '.join('0' for each in parameters.split(',') if each != 'void')})"
        for name, parameters in declared
        if "*" in parameters or not name.startswith(("omp_get_", "omp_in_", "omp_is_"))
    ]
    loops = "".join(f"for (int i = 0; i < n; i++) {call};\n" for call in calls)
    report = analyze(source_of(f'#include "{header}"\nvoid f(int n) {{\n{loops}}}'), Options())
    assert len(report.loops) == len(calls) > 50
    assert {each.verdict for each in report.loops} <= {Verdict.UNKNOWN, Verdict.SEQUENTIAL}
