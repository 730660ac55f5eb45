"""Remarks as an LLVM optimization record, for `opt-viewer`, `llvm-remarkutil` and the like."""

from __future__ import annotations

import math
from collections.abc import Sequence

import yaml

from scoplens.remarks.formats.terminal import printable
from scoplens.results.places import Position
from scoplens.results.reports import Code, FileReport, Remark

_TAGS = {
    Code.PARALLEL_LOOP: "!Passed",
    Code.LOOP_CARRIED_DEPENDENCE: "!Missed",
    Code.NON_AFFINE_ACCESS: "!Missed",
    Code.NON_AFFINE_BOUND: "!Missed",
    Code.UNHOISTABLE_LOAD: "!Missed",
    Code.OPAQUE_CALL: "!Missed",
    Code.IRREGULAR_CONTROL_FLOW: "!Missed",
    Code.UNSUPPORTED_OPERATION: "!Missed",
    Code.TOO_COMPLEX: "!Missed",
    Code.MAY_ALIAS: "!AnalysisAliasing",
    Code.DATA_RACE: "!Failure",
    Code.IGNORED_DIRECTIVE: "!Failure",
    Code.BROKEN_RESTRICT: "!Failure",
    Code.STALE_FIX: "!Failure",
    Code.COMPILE_ERROR: "!Failure",
}
_YAML = "tag:yaml.org,2002:"


def render_llvm(reports: Sequence[FileReport]) -> str:
    """One YAML document for each remark."""
    records = [_record(report, remark) for report in reports for remark in report.remarks]
    # LLVM's reader takes a scalar as it stands, so none may be folded or need an escape.
    text: str = yaml.serialize_all(
        records, explicit_start=True, explicit_end=True, allow_unicode=True, width=math.inf
    )
    return text


def _record(report: FileReport, remark: Remark) -> yaml.Node:
    # LLVM's tools join the values of the arguments into the message.
    arguments = [_mapping(String=_text(remark.message))]
    for related in remark.related:
        place = _location(related.path or report.path, related.span.start)
        arguments += [
            _mapping(String=_text(" ")),
            _mapping(Note=_text(f"({related.message})"), DebugLoc=place),
        ]
    record = _mapping(
        Pass=_text("scoplens"),
        Name=_text(remark.code.value),
        DebugLoc=_location(report.path, remark.span.start),
        Function=_text(_function(report, remark)),
        Args=yaml.SequenceNode(f"{_YAML}seq", arguments),
    )
    record.tag = _TAGS.get(remark.code, "!Analysis")
    return record


def _function(report: FileReport, remark: Remark) -> str:
    """The format demands one, even for a remark outside every function."""
    place = remark.loop or remark.span.start
    return next((loop.function for loop in report.loops if place in loop.span), "(file)")


def _location(path: str, position: Position) -> yaml.Node:
    line, column = (
        yaml.ScalarNode(f"{_YAML}int", str(n)) for n in (position.line, position.column)
    )
    location = _mapping(File=_text(path), Line=line, Column=column)
    location.flow_style = True
    return location


def _mapping(**fields: yaml.Node) -> yaml.MappingNode:
    return yaml.MappingNode(f"{_YAML}map", [(_text(key), value) for key, value in fields.items()])


def _text(value: str) -> yaml.Node:
    return yaml.ScalarNode(f"{_YAML}str", printable(value))
