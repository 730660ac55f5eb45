"""Remarks as a SARIF 2.1.0 log, for code-scanning services."""

from __future__ import annotations

import codecs
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from scoplens.remarks.catalogue import description, page, summary
from scoplens.remarks.formats.terminal import printable, unlinked
from scoplens.remarks.identities import identities
from scoplens.results.filters import Filter
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, Remark, Severity

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ROOT = "%SRCROOT%"
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}

_SarifObject = dict[str, object]


def render_sarif(
    files: Sequence[tuple[FileReport, bytes, Filter]],
    failures: Sequence[str],
    *,
    has_baseline: bool,
) -> str:
    """`files` has each whole report with its file's text. `failures` say why others have none."""
    codes = sorted({e.code for report, _, chosen in files for e in chosen.apply(report).remarks})
    results = []
    for report, text, chosen in files:
        lines = text.splitlines()
        for remark, fingerprint in zip(report.remarks, _fingerprints(report, text), strict=True):
            if not chosen.shows(remark):
                continue
            result = _result(remark, codes, report.path, lines)
            # The only key that GitHub reads.
            result["partialFingerprints"] = {"primaryLocationLineHash": fingerprint}
            if has_baseline:
                result["baselineState"] = "unchanged" if remark.baselined else "new"
            results.append(result)
    invocation = {
        "executionSuccessful": not failures and all(report.compiles for report, *_ in files),
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(failure)} for failure in failures
        ],
    }
    driver = {"name": "scoplens", "version": version("scoplens"), "rules": list(map(_rule, codes))}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "originalUriBaseIds": {_ROOT: {"uri": f"{Path.cwd().as_uri().removesuffix('/')}/"}},
        "artifacts": [
            {"location": _artifact(report.path), "roles": ["analysisTarget"], "sourceLanguage": "c"}
            for report, *_ in files
        ],
        "columnKind": "utf16CodeUnits",
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _fingerprints(report: FileReport, text: bytes) -> Iterator[str]:
    """Remarks that are alike are numbered, the hidden ones too, so that no filter renames one."""
    seen = Counter[str]()
    for each in identities(text, report.remarks):
        seen[each.fingerprint] += 1
        yield f"{each.fingerprint}:{seen[each.fingerprint]}"


def _rule(code: Code) -> _SarifObject:
    return {
        "id": code,
        "shortDescription": _message(summary(code)),
        "fullDescription": _message(description(code)),
        "help": {
            **_message(f"{summary(code)} Run 'scoplens explain {code}' for an example."),
            "markdown": _escaped(page(code)),
        },
    }


def _result(remark: Remark, codes: list[Code], path: str, lines: Sequence[bytes]) -> _SarifObject:
    related = [
        {
            "id": number,
            **_location(each.path or path, each.span, None if each.path else lines),
            "message": _message(each.message),
        }
        for number, each in enumerate(remark.related, 1)
    ]
    return {
        "ruleId": remark.code,
        "ruleIndex": codes.index(remark.code),
        "level": _LEVELS.get(remark.severity, "note"),
        "message": _message(remark.message),
        "locations": [_location(path, remark.span, lines)],
        "relatedLocations": related,
        "properties": {"severity": remark.severity},
    }


def _location(path: str, span: Span, lines: Sequence[bytes] | None) -> _SarifObject:
    """Without the file's lines, columns cannot be converted, so the whole line is meant."""
    region = {"startLine": max(1, span.start.line)}
    if lines is not None and span.start.line >= 1:
        region["startColumn"] = _column(lines, span.start)
        region |= {"endLine": span.end.line, "endColumn": _column(lines, span.end)}
    return {"physicalLocation": {"artifactLocation": _artifact(path), "region": region}}


def _column(lines: Sequence[bytes], position: Position) -> int:
    line = b"".join(lines[position.line - 1 : position.line])
    before = line[: max(0, position.column - 1)].removeprefix(codecs.BOM_UTF8)
    return len(before.decode(errors="replace").encode("utf-16-le")) // 2 + 1


def _artifact(path: str) -> _SarifObject:
    file = Path(os.path.abspath(path))
    if not file.is_relative_to(Path.cwd()):
        return {"uri": file.as_uri()}
    return {"uri": quote(os.fsencode(file.relative_to(Path.cwd()))), "uriBaseId": _ROOT}


def _message(text: str) -> _SarifObject:
    """A viewer would take `{0}` for a placeholder, and the call `f[i](1)` for a link."""
    return {"text": _escaped(unlinked(printable(text, keep="\n")))}


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
