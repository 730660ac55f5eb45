"""The report on a whole file from the disk cache, which is found without loading the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from scoplens.project.definers import Lookups
from scoplens.results.reports import FileReport, Remark
from scoplens.syntax.directives import may_have_directives
from scoplens.toolchain.compiling import check_file_size
from scoplens.toolchain.fingerprints import fingerprint
from scoplens.workspace import TranslationUnit


def cached_report(
    unit: TranslationUnit, analyze: Callable[[], tuple[FileReport, Lookups]]
) -> FileReport:
    """`analyze` also tells what it has asked of the project, which must still hold."""
    check_file_size(unit.source)
    # What callers pass is only in the keys of the functions' reports.
    cache = None if unit.options.whole_program else unit.workspace.disk_cache
    if cache is None or (inputs := fingerprint(unit, may_have_directives(unit))) is None:
        return analyze()[0]
    match cache.get(("file", inputs.digest)):
        case (FileReport() as known, Lookups() as lookups) if lookups.hold(unit):
            return known
    report, lookups = analyze()
    # A header may have been saved meanwhile.
    is_current = inputs.is_current and lookups.hold(unit)
    if report.compiles and is_repeatable(report.remarks) and is_current:
        cache.put(("file", inputs.digest), (report, lookups))
    return report


def is_repeatable(remarks: Iterable[Remark]) -> bool:
    """An internal error may be a lack of memory, and its traceback must be there to ask for."""
    return not any(each.is_fault for each in remarks)
