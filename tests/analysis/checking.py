"""Holds the analysis against C text whose comments state the truth.

`// parallel` gives the verdict on the first loop of its line, and `// conditional: n <= m` also its
conditions, split by `;`. `// +code` says that a remark is located on the line, and `// -code` that
none is. Any other `//` comment fails, since it may be a misspelt claim: explain with `/* */`.
"""

import re
from pathlib import Path
from textwrap import dedent

from scoplens.api import analyze
from scoplens.results.inputs import Options, Source
from scoplens.results.reports import Code, Verdict

_VERDICT = re.compile(rf"({'|'.join(Verdict)})(?:: (.+))?")
_REMARK = re.compile(rf"([+-])({'|'.join(Code)})")


def source_of(text):
    return Source(Path("case.c"), dedent(text).encode())


def check(text, *flags, **options):
    source = source_of(text)
    report = analyze(source, Options(flags=flags, **options))
    assert report.compiles, report.remarks
    assert not [each for each in report.remarks if "internal error" in each.message]
    claims = 0
    for number, line in enumerate(source.text.decode().split("\n"), 1):
        for comment in line.split("//")[1:]:
            _check_claim(report, number, line.strip(), comment.strip())
            claims += 1
    assert claims, "the text states nothing"
    return report


def _check_claim(report, number, line, comment):
    if marker := _VERDICT.fullmatch(comment):
        loop = next(each for each in report.loops if each.span.start.line == number)
        assert loop.verdict == marker[1], f"{line}\n{loop.summary}"
        if marker[2]:
            stated = [each.text for each in loop.conditions if each.kind != "evaluable"]
            assert "; ".join(stated) == marker[2], f"{line}\n{stated}"
    else:
        marker = _REMARK.fullmatch(comment)
        assert marker, f"'// {comment}' states neither a verdict nor a remark's code"
        present = [each.code for each in report.remarks if each.span.start.line == number]
        assert (marker[2] in present) == (marker[1] == "+"), f"{line}\n{present}"


def messages(report, code):
    return [each.message for each in report.remarks if each.code == code]
