"""A fix in a file that others include is made only if every inclusion gives the same one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from scoplens.checking.inclusions import Reports, reports_of, united
from scoplens.fixes import actions
from scoplens.fixes.agreement import agrees
from scoplens.fixes.staleness import with_fixes
from scoplens.measure import driver as measuring
from scoplens.results.changes import Action, Change, FixRequest, Offer
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.measurements import Measurement, MeasureRequest, Progress
from scoplens.results.places import Span
from scoplens.results.reports import FileReport
from scoplens.syntax.tree import read_function
from scoplens.toolchain.compiling import compiles_with
from scoplens.toolchain.ways import ways_of, whole_unit


def analyze(source: Source, options: Options) -> FileReport:
    """The verdicts and remarks of a file."""
    if not options.units:
        return actions.analyze(source, _only_way(source, options))
    reports = reports_of(source, options).items()
    return united({way: with_fixes(source, way, report) for way, report in reports})


def offers(source: Source, options: Options, span: Span) -> tuple[Offer, ...]:
    """For the loops whose header or remarks touch the span, and then for those around them."""
    if not options.units:
        return actions.offers(source, _only_way(source, options), span)
    reports = _usable(source, options)
    lists = {way: actions.offers(source, way, span) for way in reports}
    found: dict[FixRequest, Offer] = {}
    for offer in (each for listed in lists.values() for each in listed):
        for way in _concerned(reports, offer.request):
            same = next((each for each in lists[way] if each.request == offer.request), None)
            if same is None or same.obstacle:
                obstacle = same.obstacle if same else "it does not apply to every inclusion"
                found.setdefault(offer.request, replace(offer, obstacle=obstacle))
        found.setdefault(offer.request, offer)
    return tuple(sorted(found.values(), key=lambda offer: offer.obstacle is not None))


def fix(source: Source, options: Options, request: FixRequest) -> Change:
    """The edits that have passed their check, with notes on them and on what was left alone."""
    if not options.units:
        return actions.fix(source, _only_way(source, options), request)
    reports = _usable(source, options)
    ways = _concerned(reports, request) or list(reports)
    ways.sort(key=lambda way: -len(reports[way].loops))
    if any(_is_fragment(source, way, reports) for way in ways):
        return _refused(source, "The file is included inside a function, so it is left alone.")
    change = actions.fix(source, ways[0], request)
    reason = change.edits and _objection(source, options, request, change, ways[1:])
    return _refused(source, reason) if reason else change


def measure(
    source: Source,
    options: Options,
    request: MeasureRequest,
    on_progress: Callable[[Progress], None] | None = None,
) -> Measurement:
    """Builds and runs the loop's function with and without the fix. This runs the file's code."""
    ways = ways_of(source, options).options
    if including := [way.inclusions[0].path for way in ways if way.inclusions]:
        raise ScoplensError(
            f"'{source.path}' cannot be measured, because '{including[0]}' includes it. To measure "
            "it on its own, add that file to 'exclude' in .scoplens.yaml."
        )
    return measuring.measure(source, ways[0], request, on_progress)


def _only_way(source: Source, options: Options) -> Options:
    return ways_of(source, options).options[0]


def _usable(source: Source, options: Options) -> Reports:
    reports = reports_of(source, options)
    if not (whole := united(reports)).compiles:
        error = whole.remarks[0]
        place = f"{source.path}:{error.span.start.line}:{error.span.start.column}"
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


def _is_fragment(source: Source, way: Options, reports: Reports) -> bool:
    """Whether a function with its loops starts in the includer, where a fix cannot see."""
    if not (way.inclusions and (loops := reports[way].loops)):
        return False
    names = {loops[0].function, loops[-1].function}
    functions = (read_function(source, way, name) for name in names)
    return any(each and each.body.range is None for each in functions)


def _objection(
    source: Source, options: Options, request: FixRequest, change: Change, others: list[Options]
) -> str | None:
    reports = reports_of(source, options)
    failing = [way.inclusions[0].path for way, report in reports.items() if not report.compiles]
    for path in (*ways_of(source, options).unread, *failing):
        return (
            f"'{path}' includes the file but does not compile, so the fix cannot be proven there. "
            "Mend that, or add it to 'exclude' in .scoplens.yaml."
        )
    for way in others:
        theirs = actions.fix(source, way, request).text
        if not agrees(request.action, source.text, change.text, theirs, reports[way]):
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
    fixed = replace(source, text=change.text)
    for unit in options.units:
        built = replace(options, flags=unit.flags, units=())
        if (unit.path, unit.flags) in including and not compiles_with(
            whole_unit(unit, fixed), built, fixed
        ):
            return f"With the fix, '{unit.path}' would not compile, so the file is left alone."
    return None


def _refused(source: Source, reason: str) -> Change:
    return Change(source.text, (), (reason,))
