"""Reports for a program. Keys may be added, but never renamed or removed."""

from __future__ import annotations

import json
from collections.abc import Sequence

from scoplens.results.places import Position, Span
from scoplens.results.reports import FileReport, LoopReport, Remark, Witness

VERSION = 1

_JsonObject = dict[str, object]


def render_json(reports: Sequence[FileReport]) -> str:
    return json.dumps({"version": VERSION, "files": list(map(_file, reports))}, indent=2)


def _file(report: FileReport) -> _JsonObject:
    return {
        "path": report.path,
        "loops": [_loop(loop) for loop in report.loops],
        "remarks": [_remark(remark, report.path) for remark in report.remarks],
    }


def _loop(loop: LoopReport) -> _JsonObject:
    return {
        "function": loop.function,
        **_span(loop.span),
        "parent": loop.parent and _position(loop.parent),
        "verdict": loop.verdict,
        "summary": loop.summary,
        "cause": loop.cause,
        "private": [private.name for private in loop.private],
        "reductions": [
            {"variable": each.name, "operator": each.operator, "reassociates": each.reassociates}
            for each in loop.reductions
        ],
        "conditions": loop.stated_conditions,
        "scans": loop.scans,
        "promises": loop.promises,
        "suggested_promises": loop.suggested_promises,
        "blockers": [
            {"code": each.code, **_position(each.position), "message": each.message}
            for each in loop.blockers
        ],
        "witness": loop.witness and _witness(loop.witness),
        "optimized": loop.optimized,
        **({} if loop.share is None else {"share": loop.share, "outdated": loop.is_outdated}),
    }


def _witness(witness: Witness) -> _JsonObject:
    return {
        "kind": witness.kind,
        "iterations": witness.iterations,
        "memory": witness.memory,
        "values": dict(witness.values),
        "accesses": [_position(access) for access in witness.accesses],
        "text": witness.text,
    }


def _remark(remark: Remark, path: str) -> _JsonObject:
    return {
        "code": remark.code,
        "severity": remark.severity,
        **_span(remark.span),
        "message": remark.message,
        "quiet": remark.quiet,
        "suppressed": remark.suppressed,
        "baselined": remark.baselined,
        "loop": remark.loop and _position(remark.loop),
        "related": [
            {"path": related.path or path, **_span(related.span), "message": related.message}
            for related in remark.related
        ],
    }


def _span(span: Span) -> _JsonObject:
    return {**_position(span.start), "end": _position(span.end)}


def _position(position: Position) -> _JsonObject:
    return {"line": position.line, "column": position.column}
