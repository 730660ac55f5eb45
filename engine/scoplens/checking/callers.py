"""Finds the loops that `--whole-program` would make parallel, where that costs little."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from scoplens.project.index import index_of, state_of_files
from scoplens.results.inputs import ScoplensError
from scoplens.results.reports import Code, LoopReport, Verdict
from scoplens.toolchain.ways import first_way
from scoplens.workspace import TranslationUnit

_CAUSES = (Code.MAY_ALIAS, Code.UNHOISTABLE_LOAD, Code.NON_AFFINE_ACCESS)
_FEW_FILES = 20
_FEW_CALLING_FILES = 4


def settled_by_callers(
    unit: TranslationUnit, loops: Iterable[LoopReport], most_files: int = _FEW_CALLING_FILES
) -> list[LoopReport]:
    """A function is passed over if its pointers lead through more than `most_files` others."""
    options = unit.options
    open_ = [e for e in loops if e.terms.overlaps and (e.scans or e.cause in _CAUSES)]
    if not open_ or options.whole_program or options.project is None or options.units:
        return []
    if sum(each.suffix == ".c" for each in index_of(unit).files) > _FEW_FILES:
        return []
    cache, spans = unit.workspace.disk_cache, [each.span for each in open_]
    key = "settled", unit.source.text, options, state_of_files(unit), spans, most_files
    if not isinstance(numbers := cache and cache.get(key), list):
        try:
            numbers = _settled(
                unit.with_options(replace(options, whole_program=True)), open_, most_files
            )
        except ScoplensError:
            return []
        if cache:
            cache.put(key, numbers)
    return [open_[each] for each in numbers]


def _settled(whole: TranslationUnit, loops: list[LoopReport], most_files: int) -> list[int]:
    from scoplens.checking.selective import verdicts_of
    from scoplens.points_to.whole_program import has_pointers_apart

    whole = first_way(whole)
    functions = dict.fromkeys(each.function for each in loops)
    hopeful = {each for each in functions if has_pointers_apart(whole, each, most_files)}
    judged = verdicts_of(whole, lambda function, _: function in hopeful).loops if hopeful else ()
    parallel = {each.span for each in judged if each.verdict is Verdict.PARALLEL}
    return [number for number, each in enumerate(loops) if each.span in parallel]
