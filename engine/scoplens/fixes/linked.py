"""The source of the callees that the analysis has followed into other files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from scoplens.checking.linking import Definer
from scoplens.checking.units import linked_unit
from scoplens.fixes.context import Context
from scoplens.results.reports import FileReport
from scoplens.syntax.tree import Function, read_functions


def context_of(definer: Definer) -> Context:
    """Without verdicts."""
    return Context(definer.unit, FileReport(str(definer.file.path), (), ()))


def linked_functions(context: Context, names: Iterable[str]) -> Iterator[tuple[Context, Function]]:
    """Those of the names that are such callees, and their helpers, each in its own file."""
    linked = linked_unit(context.unit)
    for name in sorted(set(names) & linked.definers.keys()) if linked else ():
        assert linked
        definer = linked.definers[name]
        own = context_of(definer)
        yield from ((own, each) for each in read_functions(own.unit, definer.helpers(name)))
