"""The warnings that rest on calls between files, and so are never part of a kept report."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from scoplens.checking.orphans import with_orphans_audited
from scoplens.points_to.suspects import suspect_calls
from scoplens.remarks.suppression import silenced
from scoplens.results.inputs import ScoplensError
from scoplens.results.reports import Code, FileReport, Related, Remark, Severity
from scoplens.syntax.nodes import Node, NodeKind
from scoplens.syntax.text import Text, text_of
from scoplens.syntax.tokens import joined
from scoplens.workspace import TranslationUnit

if TYPE_CHECKING:
    from scoplens.points_to.breaches import Breach, SureAccess

_LOG = logging.getLogger(__name__)
_MOST_CALLS = 200


def with_calls(unit: TranslationUnit, report: FileReport) -> FileReport:
    return _with_broken_calls(unit, with_orphans_audited(unit, report))


def _with_broken_calls(unit: TranslationUnit, report: FileReport) -> FileReport:
    """A failure leaves the rest of the report standing."""
    suspects = suspect_calls(unit)[:_MOST_CALLS] if report.compiles else []
    try:
        found = list(_remarks(unit, suspects)) if suspects else []
    except ScoplensError:
        raise
    except Exception as error:
        _LOG.debug("internal error", exc_info=error)
        found = []
    if not found:
        return report
    remarks = (*report.remarks, *silenced(text_of(unit), report, found))
    return replace(report, remarks=tuple(sorted(remarks, key=lambda each: each.span.start)))


def _remarks(unit: TranslationUnit, suspects: Sequence[tuple[str, int]]) -> Iterator[Remark]:
    from scoplens.points_to.breaches import find_breach
    from scoplens.points_to.sources import sources_of

    sources = sources_of(unit)
    for name, offset in suspects:
        if (caller := sources.own.function(name)) is None:
            continue
        unevaluated = {e for size in caller.body.find(NodeKind.SIZEOF) for e in size.walk()}
        calls = (each for each in caller.body.find(NodeKind.CALL) if each not in unevaluated)
        call = next(
            (e for e in calls if e.written and e.written.start == offset and e.callee), None
        )
        if call and (breach := find_breach(sources, caller, call)):
            yield _remark(unit, call, breach)


def _remark(unit: TranslationUnit, call: Node, breach: Breach) -> Remark:
    text, through, other = text_of(unit), breach.through, breach.other
    ours, theirs = (_argument(text, call, each) for each in (through, other))
    where = "" if breach.function == call.callee else f" of '{breach.function}'"
    runs = ", as soon as its loop runs" if through.sizes or other.sizes else ""
    message = (
        f"This call breaks 'restrict' on '{breach.parameter}'{where}: memory that is "
        f"{_verb(through)} through {ours} is also {_verb(other)} through {theirs}{runs}."
    )
    related = (place for each in (through, other) if (place := _related(unit, each)))
    assert call.written
    span = text.span(call.written)
    return Remark(Code.BROKEN_RESTRICT, span, message, Severity.WARNING, tuple(related))


def _argument(text: Text, call: Node, access: SureAccess) -> str:
    number = (access.pointer.argument or 0) + 1
    written = call.children[number].written
    return f"argument {number}" + (f" ('{joined(text.code_in(written))}')" if written else "")


def _verb(access: SureAccess) -> str:
    return "written" if access.writes else "read"


def _related(unit: TranslationUnit, access: SureAccess) -> Related | None:
    part, text = access.node.written or access.node.range, access.activation.function.text
    path = access.activation.file.unit.source.path
    if part is None:
        return None
    message = f"'{joined(text.code_in(part))}' is {_verb(access)} here"
    return Related(text.span(part), message, None if path == unit.source.path else str(path))
