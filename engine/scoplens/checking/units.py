"""A file as clang compiles it, whose functions are judged when they are asked for."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from scoplens.analysis.constructs import is_loop_directive
from scoplens.analysis.findings import Judgement
from scoplens.checking.functions import FunctionResult, check_function, deep_recursion
from scoplens.checking.linking import LinkedUnit, link
from scoplens.evolution.program import Program
from scoplens.ir.listing import Listing
from scoplens.ir.module import Module
from scoplens.points_to.whole_program import pointers_apart
from scoplens.project.definers import Lookups
from scoplens.results.places import Span
from scoplens.results.reports import Remark
from scoplens.schedule.transforms import Finder
from scoplens.syntax.directives import Directive, differs_with_openmp, read_directives
from scoplens.syntax.generated import meets_optimized
from scoplens.syntax.promises import read_promises
from scoplens.syntax.text import text_of
from scoplens.toolchain.background import in_background
from scoplens.toolchain.compiling import Compiled, check_file_size, emit_ir, with_openmp
from scoplens.workspace import TranslationUnit, query

_KEPT_FUNCTIONS = 24


@dataclass(frozen=True, slots=True)
class FunctionAnalysis:
    """A function's loops, with their models."""

    name: str
    result: FunctionResult
    judgements: list[Judgement]
    transforms: Finder


@dataclass(frozen=True, slots=True)
class LoopBatch:
    """A piece of a function: loops that are judged together, each with all those inside it."""

    function: str
    loops: tuple[Span, ...]


class CompiledUnit:
    def __init__(
        self, unit: TranslationUnit, listing: Listing, directives: Sequence[Directive]
    ) -> None:
        self.text, self.directives = text_of(unit), directives
        self.promises = read_promises(unit)
        spans = ((name, listing.source_loops(name)) for name in listing.functions)
        self.loops = {name: loops for name, loops in spans if loops}
        """Of each function that has any."""
        # The user's word on a callee also holds for the builds that give it another body.
        pure = {name for e in self.promises.made if e.kind == "pure" for name in e.operands}
        self.linked = link(unit, listing, self.loops, pure)
        self.listing = self.linked.listing
        self.apart = partial(pointers_apart, unit)
        self._no_overlap = unit.options.assume_no_overlap
        self._examined: dict[str, FunctionAnalysis] = {}

    def examine(self, name: str, skipped: Container[Span] = ()) -> FunctionAnalysis:
        loops = tuple(each for each in self.loops[name] if each not in skipped)
        if not loops:
            return FunctionAnalysis(name, FunctionResult(), [], Finder(self.text, (), False))
        return self._examined.get(name) or next(self.examine_all([LoopBatch(name, loops)]))

    def examine_all(self, pieces: Sequence[LoopBatch]) -> Iterator[FunctionAnalysis]:
        if not (names := [each.function for each in pieces]):
            return
        program = Program(
            Module(self.listing.excerpt(names), self.listing.main_file), self.promises.made
        )
        for piece in pieces:
            analysis = self._examine(program, piece.function, list(piece.loops))
            if len(piece.loops) == len(self.loops[piece.function]):
                self._examined[piece.function] = analysis
            # Models are large, and those of one function are soon made again.
            if len(self._examined) > _KEPT_FUNCTIONS:
                del self._examined[next(iter(self._examined))]
            yield analysis

    def _examine(self, program: Program, name: str, loops: list[Span]) -> FunctionAnalysis:
        text = self.text
        apart = self.apart(name)
        with deep_recursion():
            result = check_function(program, name, loops, self._no_overlap, apart)
        judgements = [each for nest in result.nests for each in nest]
        free = [e for e in judgements if not (e.loop.span and meets_optimized(text, e.loop.span))]
        finder = Finder(text, free, self._no_overlap)
        return FunctionAnalysis(name, result, judgements, finder)


@dataclass(frozen=True, slots=True)
class CompiledUnits:
    plain: CompiledUnit
    threaded: CompiledUnit
    """Directives only act in a build with OpenMP, whose code may differ under `#ifdef _OPENMP`."""


@query(keep=4)
def builds_of(unit: TranslationUnit) -> CompiledUnits | tuple[Remark, ...]:
    """Or clang's errors."""
    check_file_size(unit.source)
    with in_background() as clang:
        first = clang.submit(emit_ir, unit)
        directives = read_directives(unit)
        is_audited = any(map(is_loop_directive, directives))
        second = clang.submit(_with_openmp, unit) if is_audited else None
        compiled = first.result()
        if compiled.ir is None:
            return compiled.errors
        plain = CompiledUnit(unit, Listing(compiled.ir, compiled.main_file), directives)
        other = second.result() if second else None
    if other is None or other.ir is None or other.ir == compiled.ir:
        return CompiledUnits(plain, plain)
    return CompiledUnits(plain, CompiledUnit(unit, Listing(other.ir, other.main_file), directives))


def linked_unit(unit: TranslationUnit) -> LinkedUnit | None:
    """None if it has no project, or does not compile."""
    builds = builds_of(unit) if unit.options.project else None
    return builds.plain.linked if isinstance(builds, CompiledUnits) else None


def lookups_of(unit: TranslationUnit) -> Lookups:
    """What its analysis has asked of the project."""
    builds = builds_of(unit) if unit.options.project else None
    if not isinstance(builds, CompiledUnits):
        return Lookups()
    plain, threaded = builds.plain.linked.lookups, builds.threaded.linked.lookups
    homes, states = dict((*plain.homes, *threaded.homes)), dict((*plain.states, *threaded.states))
    return Lookups(tuple(homes.items()), tuple(states.items()))


def _with_openmp(unit: TranslationUnit) -> Compiled | None:
    """None if the preprocessor, which is far quicker, shows that it would be the same."""
    return emit_ir(with_openmp(unit)) if differs_with_openmp(unit) else None


def examine(
    unit: TranslationUnit, function: str, skipped: Container[Span] = ()
) -> FunctionAnalysis:
    """For a function that has a loop in the file's report. It need not judge those `skipped`."""
    builds = builds_of(unit)
    assert isinstance(builds, CompiledUnits)
    return builds.plain.examine(function, skipped)
