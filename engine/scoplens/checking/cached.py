"""The report on a whole file from the disk cache, which is found without loading the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from scoplens.results.reports import FileReport, Remark
from scoplens.syntax.directives import may_have_directives
from scoplens.toolchain.compiling import check_file_size
from scoplens.toolchain.fingerprints import fingerprint
from scoplens.workspace import TranslationUnit


def cached_report(unit: TranslationUnit, analyze: Callable[[], FileReport]) -> FileReport:
    check_file_size(unit.source)
    cache = unit.workspace.disk_cache
    if cache is None or (inputs := fingerprint(unit, may_have_directives(unit))) is None:
        return analyze()
    if isinstance(known := cache.get(("file", inputs.digest)), FileReport):
        return known
    report = analyze()
    # A header may have been saved meanwhile.
    if report.compiles and is_repeatable(report.remarks) and inputs.is_current:
        cache.put(("file", inputs.digest), report)
    return report


def is_repeatable(remarks: Iterable[Remark]) -> bool:
    """An internal error may be a lack of memory, and its traceback must be there to ask for."""
    return not any(each.is_fault for each in remarks)
