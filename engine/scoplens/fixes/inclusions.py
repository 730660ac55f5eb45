"""A fix in a file that others include is made only if every inclusion gives the same one."""

from __future__ import annotations

from dataclasses import replace

from scoplens.checking.inclusions import reports_of
from scoplens.checking.selective import loops_of
from scoplens.checking.uniting import Reports, united
from scoplens.fixes import actions
from scoplens.results.changes import Action, Change, FixRequest, Offer
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.places import Span
from scoplens.results.reports import FileReport
from scoplens.syntax.extents import function_ranges
from scoplens.syntax.records import without_records
from scoplens.syntax.text import Text
from scoplens.syntax.tree import read_function
from scoplens.toolchain.compiling import compiles_with
from scoplens.toolchain.ways import first_way, ways_of, whole_unit
from scoplens.workspace import TranslationUnit, query


def analyze(unit: TranslationUnit) -> FileReport:
    """The verdicts and remarks of a file."""
    if not unit.options.units:
        return actions.analyze(first_way(unit))
    return united({way: actions.analyze(unit.with_options(way)) for way in ways_of(unit).options})


def offers(unit: TranslationUnit, span: Span) -> tuple[Offer, ...]:
    """For the loops whose header or remarks touch the span, and then for those around them."""
    if not unit.options.units:
        return actions.offers(first_way(unit), span)
    reports = _usable(unit, reports_of(unit))
    lists = {way: actions.offers(unit.with_options(way), span) for way in reports}
    found: dict[FixRequest, Offer] = {}
    for offer in (each for listed in lists.values() for each in listed):
        for way in _concerned(reports, offer.request):
            same = next((each for each in lists[way] if each.request == offer.request), None)
            if same is None or same.obstacle:
                obstacle = same.obstacle if same else "it does not apply to every inclusion"
                found.setdefault(offer.request, replace(offer, obstacle=obstacle))
        found.setdefault(offer.request, offer)
    return tuple(sorted(found.values(), key=lambda offer: offer.obstacle is not None))


def fix(unit: TranslationUnit, request: FixRequest) -> Change:
    """The edits that have passed their check, with notes on them and on what was left alone."""
    if not unit.options.units:
        return actions.fix(first_way(unit), request)
    reports = _usable(unit, _outlines(unit))
    ways = _concerned(reports, request) or list(reports)
    ways.sort(key=lambda way: -len(reports[way].loops))
    if any(_is_fragment(unit.with_options(way), reports[way]) for way in ways):
        return _refused(unit.source, "The file is included inside a function, so it is left alone.")
    change = actions.fix(unit.with_options(ways[0]), request)
    reason = change.edits and _objection(unit, request, change, ways[1:])
    return _refused(unit.source, reason) if reason else change


def outline(unit: TranslationUnit) -> FileReport:
    """Only where its loops are, or its errors."""
    return united(_outlines(unit)) if unit.options.units else loops_of(first_way(unit))


@query(keep=2)
def _outlines(unit: TranslationUnit) -> Reports:
    return {way: loops_of(unit.with_options(way)) for way in ways_of(unit).options}


def _usable(unit: TranslationUnit, reports: Reports) -> Reports:
    if not (whole := united(reports)).compiles:
        error = whole.remarks[0]
        place = f"{unit.source.path}:{error.span.start.line}:{error.span.start.column}"
        raise ScoplensError(f"The file does not compile. {place}: {error.message}")
    return {way: report for way, report in reports.items() if report.compiles}


def _concerned(reports: Reports, request: FixRequest) -> list[Options]:
    """`restrict` also binds a function where its loop is not compiled."""
    return [
        way
        for way, report in reports.items()
        if request.action in (Action.RESTRICT, Action.REFRESH, Action.REVERT)
        or any(request.line in (None, loop.span.start.line) for loop in report.loops)
    ]


def _is_fragment(way: TranslationUnit, report: FileReport) -> bool:
    """Whether a function with its loops starts in the includer, where a fix cannot see."""
    if not (way.options.inclusions and (loops := report.loops)):
        return False
    names = {loops[0].function, loops[-1].function}
    functions = (read_function(way, name) for name in names)
    return any(each and each.body.range is None for each in functions)


def _objection(
    unit: TranslationUnit, request: FixRequest, change: Change, others: list[Options]
) -> str | None:
    reports = _outlines(unit)
    failing = [way.inclusions[0].path for way, report in reports.items() if not report.compiles]
    for path in (*ways_of(unit).unread, *failing):
        return (
            f"'{path}' includes the file but does not compile, so the fix cannot be proven there. "
            "Mend that, or add it to 'exclude' in .scoplens.yaml."
        )
    for way in others:
        theirs = actions.fix(unit.with_options(way), request).text
        if not agrees(request.action, unit.source.text, change.text, theirs, reports[way]):
            how = "built on its own"
            if way.inclusions:
                how = f"included at {way.inclusions[-1].path}:{way.inclusions[-1].line}"
            remedy = "" if request.line else " Single loops may still be fixed."
            return (
                f"The file is also {how}, where the same fix could not be proven, "
                f"so it is left alone.{remedy}"
            )
    # Each way has had the new text at one inclusion only, and new names could clash between two.
    including = {(way.inclusions[0].path, way.flags) for way in reports if way.inclusions}
    fixed = replace(unit.source, text=change.text)
    for main in unit.options.units:
        built = replace(unit.options, flags=main.flags, units=())
        if (main.path, main.flags) in including and not compiles_with(
            unit.workspace.unit(whole_unit(main, fixed), built), fixed
        ):
            return f"With the fix, '{main.path}' would not compile, so the file is left alone."
    return None


def _refused(source: Source, reason: str) -> Change:
    return Change(source.text, (), (reason,))


def agrees(action: Action, before: bytes, ours: bytes, theirs: bytes, report: FileReport) -> bool:
    """Whether another build gives the same fix. It has no say where it compiles no loop."""
    if action in (Action.RESTRICT, Action.REFRESH, Action.REVERT):
        return without_records(ours) == without_records(theirs)
    old = Text(before)
    ranges, starts = function_ranges(old), [old.offset(each.span.start) for each in report.loops]
    first, second = _functions(ours), _functions(theirs)
    is_outside = any(all(start not in each for each in ranges) for start in starts)
    if is_outside or not len(ranges) == len(first) == len(second):
        return without_records(ours) == without_records(theirs)
    compiled = (n for n, each in enumerate(ranges) if any(start in each for start in starts))
    return all(first[n] == second[n] for n in compiled)


def _functions(data: bytes) -> list[str]:
    text = Text(without_records(data))
    return [text[each] for each in function_ranges(text)]
