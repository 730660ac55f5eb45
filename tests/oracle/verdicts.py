"""Asks the engine about a batch, and checks what it says of each program."""

import re
import traceback
from pathlib import Path

from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.reports import Code
from tests import engine
from tests.oracle import splitting
from tests.oracle.checks.report import check_report
from tests.oracle.findings import Fault, Findings
from tests.oracle.program import group

_WARNINGS = ("-Wall", "-Wconversion", "-Wdeclaration-after-statement")


def source(text):
    return Source(Path("generated.c"), text.encode())


def options(text):
    """One group in three is built with the warnings that make a fix write other code."""
    kernel = re.search(r"kernel_(\d+)", text)
    return Options(flags=_WARNINGS if kernel and group(int(kernel[1])) % 3 == 2 else ())


def analyze(text, with_helpers=False):
    if splitting.is_split(text):
        return splitting.analyze(text, options(text), with_helpers=with_helpers)
    return engine.analyze(source(text), options(text))


def changed_by(text, request):
    if splitting.is_split(text):
        return splitting.fix(text, options(text), request)
    return engine.fix(source(text), options(text), request)


def crash(error, stage):
    """A fault whose kind tells crashes in different places apart."""
    if isinstance(error, ScoplensError):
        return Fault(f"{stage}-refuses-file", None, str(error))
    place = traceback.extract_tb(error.__traceback__)[-1]
    kind = f"{stage}-crash-{Path(place.filename).stem}-{place.name.strip('_<>')}"
    return Fault(kind, None, "".join(traceback.format_exception(error, limit=-4)))


def check_verdicts(batch):
    try:
        report = analyze(batch.text, with_helpers=True)
    except ScoplensError:
        raise
    except Exception as error:
        return Findings([crash(error, "analysis")])
    if not report.compiles:
        error = next(remark for remark in report.remarks if remark.code is Code.COMPILE_ERROR)
        return Findings([Fault("compile-error", None, error.message)])
    findings = Findings()
    for program in batch.programs:
        findings.merge(check_report(program, batch.parse(program), report))
    return findings
