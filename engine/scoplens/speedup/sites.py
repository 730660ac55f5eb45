"""The hot loops of a profile, with their verdicts and nested as they are at run time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from scoplens.checking.selective import verdicts_of
from scoplens.fixes.context import PARALLEL
from scoplens.fixes.inclusions import analyze
from scoplens.remarks.suppression import comments_above
from scoplens.results.changes import Action
from scoplens.results.inputs import ScoplensError
from scoplens.results.profiles import LoopShare
from scoplens.results.reports import Code, LoopReport, Verdict
from scoplens.results.speedups import SuggestedComments
from scoplens.results.terms import Terms
from scoplens.syntax.generated import keeper_of
from scoplens.syntax.text import text_of
from scoplens.toolchain.flags import dialect
from scoplens.toolchain.ways import first_way
from scoplens.workspace import TranslationUnit

_FEWEST_TRIPS = 4


@dataclass(eq=False, slots=True)
class HotSite:
    """A hot loop, as the unpatched copy has it."""

    loop: LoopShare
    outer: HotSite | None = None
    inner: list[HotSite] = field(default_factory=list)
    """Those that spend most of their time directly in it, callees' too; the hottest first."""
    report: LoopReport | None = None
    offset: int = 0
    is_innermost: bool = False
    actions: frozenset[Action] = frozenset()
    """Those that are worth asking for. Each may still be refused."""
    obstacle: str | None = None
    """What rules out threads, apart from its verdict."""
    promise: SuggestedComments | None = None

    @property
    def around(self) -> list[HotSite]:
        return [self.outer, *self.outer.around] if self.outer else []

    def walk(self) -> Iterator[HotSite]:
        yield self
        for each in self.inner:
            yield from each.walk()

    @property
    def has_own_work(self) -> bool:
        """Whether a hot loop in its own text is an innermost one, and does not only call others."""
        return any(e.is_innermost and e.loop.function == self.loop.function for e in self.walk())

    def __str__(self) -> str:
        return f"{self.loop.path.name}:{self.loop.position.line}"


def nested(loops: Sequence[LoopShare]) -> list[HotSite]:
    """The hottest first, and of two that are as hot the outer."""
    sites = {each.number: HotSite(each) for each in loops}
    for site in sites.values():
        number, share = max(site.loop.callers, key=lambda each: each[1], default=(None, 0))
        if site.loop.parent is not None:
            number, share = site.loop.parent, site.loop.share
        outer = sites.get(number) if number is not None and share >= site.loop.share / 2 else None
        if outer and site not in (outer, *outer.around):  # Recursion makes a cycle.
            site.outer = outer
            outer.inner.append(site)
    return sorted(sites.values(), key=lambda each: (-each.loop.share, len(each.around)))


def judge(sites: Sequence[HotSite], unit: TranslationUnit) -> None:
    """Fills in those of one file. Its cold functions are not analysed."""
    functions = {each.loop.function for each in sites}
    if unit.options.units:
        report = analyze(unit)
    else:
        way = first_way(unit)
        report = verdicts_of(way, lambda name, _: name in functions, seeks_transforms=True)
    if not report.compiles:
        error = report.remarks[0]
        raise ScoplensError(f"clang cannot read line {error.span.start.line}: {error.message}")
    loops = {each.span.start: each for each in reversed(report.loops)}
    parents = {each.parent for each in report.loops}
    reordered = {each.loop for each in report.remarks if each.code is Code.TRANSFORM_AVAILABLE}
    has_openmp = dialect(unit.options.flags).openmp
    for site in sites:
        if (loop := loops.get(site.loop.position)) is None:
            site.obstacle = "clang finds no loop there."
            continue
        site.report, site.offset = loop, text_of(unit).offset(loop.span.start)
        is_parallel = loop.verdict in PARALLEL
        is_distant = loop.verdict is Verdict.SEQUENTIAL and (loop.terms.distance or 0) > 1
        has_loops = loop.span.start in parents or loop.terms.calls_loops or site.inner
        site.is_innermost = not has_loops
        if loop.optimized:
            site.obstacle = "'optimize' has written it already."
            continue
        if action := keeper_of(text_of(unit), loop.span.start):
            site.obstacle = f"It is the original that '{action}' has kept beside its new code."
            continue
        terms = loop.terms
        suits = {
            Action.PARALLELIZE: is_parallel and has_openmp and not terms.is_small,
            Action.OPTIMIZE: loop.span.start in reordered,
            Action.SIMD: (is_parallel or is_distant) and has_openmp and _fills_vectors(site, terms),
            Action.HOIST: any(each.positions for each in terms.loads),
        }
        site.actions = frozenset(action for action, does in suits.items() if does)
        if is_parallel and not has_openmp:
            site.obstacle = "Its file is built without -fopenmp."
        elif is_parallel and terms.is_small:
            site.obstacle = "It is parallel, but has too little work for threads."
        if promises := loop.suggested_promises:
            edit = comments_above(unit, site.offset, [f"assume {each}" for each in promises])
            comments = (each.strip() for each in edit.text.decode(errors="replace").splitlines())
            line = text_of(unit).position(edit.start).line
            site.promise = SuggestedComments(line, tuple(comments))


def _fills_vectors(site: HotSite, terms: Terms) -> bool:
    trips = terms.iterations.present if terms.iterations is not None else None
    return site.is_innermost and (trips is None or trips >= _FEWEST_TRIPS)
