"""The report on one file, from new reports on the functions that have changed since its last."""

from __future__ import annotations

from dataclasses import replace

from scoplens.checking.selective import Judging
from scoplens.remarks.ignored import ignored_directives
from scoplens.remarks.suppression import with_suppressions
from scoplens.results.reports import Code, FileReport, Remark, Severity
from scoplens.syntax.promises import read_promises
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit, query


@query(keep=8)
def analyze(unit: TranslationUnit) -> FileReport:
    report = Judging(unit).report()
    if not report.compiles:
        return report
    faults = read_promises(unit).faults
    notes = (Remark(Code.INVALID_PROMISE, span, why, Severity.INFORMATION) for span, why in faults)
    remarks = sorted((*report.remarks, *ignored_directives(unit)), key=lambda each: each.span.start)
    return with_suppressions(text_of(unit), replace(report, remarks=(*remarks, *notes)))
