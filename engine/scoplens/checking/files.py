"""The report on one file, from new reports on the functions that have changed since its last."""

from __future__ import annotations

from scoplens.checking.selective import Judging
from scoplens.remarks.suppression import with_suppressions
from scoplens.results.reports import FileReport
from scoplens.syntax.text import text_of
from scoplens.workspace import TranslationUnit, query


@query(keep=8)
def analyze(unit: TranslationUnit) -> FileReport:
    report = Judging(unit).report()
    return with_suppressions(text_of(unit), report) if report.compiles else report
