import re
from pathlib import Path

import pytest

from scoplens.api import analyze
from scoplens.remarks.suppression import suppressing_edit
from scoplens.results.inputs import Options, Source
from scoplens.results.reports import Code
from scoplens.syntax.edits import apply_edits
from tests.analysis.checking import source_of
from tests.engine import unit_of

CALLS = """\
void g(int); {file}
{function}
void first(int n,
           int m) {{
  {above}
  for (int i = 0; i < n; i++) {{ {beside}
    g(1); {call}
    {between}
    g(2);
  }}
  for (int i = 0; i < m; i++) g(3);
}}
void second(int n) {{ for (int i = 0; i < n; i++) g(4); }}
"""
NO_COMMENTS = dict.fromkeys(["file", "function", "above", "beside", "call", "between"], "")


def report_on(text):
    report = analyze(source_of(text), Options())
    assert report.compiles
    return report


def reported_calls(text):
    """The argument of each call whose remark is not suppressed."""
    lines = text.encode().splitlines()
    calls = [each for each in report_on(text).remarks if each.code is Code.OPAQUE_CALL]
    assert len(calls) == 4
    starts = [each.span.start for each in calls if not each.suppressed]
    return "".join(chr(lines[start.line - 1][start.column + 1]) for start in starts)


@pytest.mark.parametrize(
    ("place", "comment", "left"),
    [
        ("call", "// scoplens: ignore[opaque-call]", "234"),
        ("between", "/* scoplens: ignore */", "134"),
        ("above", "// scoplens: ignore[may-alias, opaque-call] It only logs.\n// More.\n", "34"),
        ("beside", "//scoplens:ignore because it only logs", "34"),
        ("function", "/** scoplens: ignore [opaque-call]\n */", "4"),
        ("file", "// scoplens: ignore-file[opaque-call]", ""),
        ("above", "// scoplens: ignore[may-alias]", "1234"),
        ("above", "// Do not write scoplens: ignore here.", "1234"),
        ("call", '(void)"// scoplens: ignore";', "1234"),
    ],
)
def test_a_comment_reaches_its_line_loop_function_or_file(place, comment, left):
    assert reported_calls(CALLS.format_map(NO_COMMENTS | {place: comment})) == left


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_byte_order_mark_and_line_ends_change_nothing(end):
    text = CALLS.format_map(NO_COMMENTS | {"between": "// scoplens: ignore"})
    assert reported_calls("\ufeff" + text.replace("\n", end)) == "134"


@pytest.mark.parametrize(
    ("request_", "message", "left"),
    [
        ("ignore[may-allias, opaque-call]", "Did you mean 'may-alias'?", "34"),
        ("ignore[]", "Write 'scoplens: ignore[CODE, ...]'", "1234"),
        ("ignore[opaque-call", "Write", "1234"),
        ("ignore(opaque-call)", "Write", "1234"),
        ("ignore-next-line", "Write", "1234"),
        ("disable=opaque-call", "Write", "1234"),
    ],
)
def test_a_faulty_comment_gets_a_remark(request_, message, left):
    text = CALLS.format_map(NO_COMMENTS | {"above": f"// scoplens: {request_}"})
    (fault,) = [each for each in report_on(text).remarks if each.code is Code.INVALID_SUPPRESSION]
    assert message in fault.message
    assert fault.span.start.line == 5
    assert reported_calls(text) == left


@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_race_is_suppressed_above_on_or_below_its_directive(line):
    lines = [
        "void f(int n, int *a) {\n",
        "",
        "\n#pragma omp parallel for",
        "\n",
        "\nfor (int i = 1; i < n; i++) a[i] = a[i - 1]; }",
    ]
    assert report_on("".join(lines)).races
    lines[line] += " // scoplens: ignore[data-race]"
    report = report_on("".join(lines))
    assert not report.races
    assert Code.DATA_RACE in [remark.code for remark in report.remarks]


@pytest.mark.parametrize(
    ("marked", "flag"),
    [
        ("\n<  // COMMENT\n>  #pragma omp parallel for\n  ", "-std=c99"),
        ("\n</* COMMENT */\n>#pragma omp parallel for\n", "-std=c89"),
        ("\n#ifdef _OPENMP\n#pragma omp parallel for\n#endif\n<\t// COMMENT\n>\t", "-std=c99"),
        (' _Pragma("omp parallel for") </* COMMENT */ >', "-std=c99"),
        ("\n#pragma omp parallel for\n/* a\n b */ </* COMMENT */ >", "-std=c99"),
    ],
)
def test_the_edit_puts_a_comment_where_it_works(marked, flag):
    """`marked` precedes the loop, with the new text between angle brackets."""
    before, comment, after = re.split("[<>]", marked)
    head = "void f(int n, int *a) { int i;" + before
    tail = after + "for (i = 1; i < n; i++) a[i] = a[i - 1]; }"
    source, options = Source(Path("a.c"), (head + tail).encode()), Options(flags=(flag,))
    (race,) = analyze(source, options).races
    edited = apply_edits(source.text, [suppressing_edit(unit_of(source, options), race)])
    comment = comment.replace("COMMENT", "scoplens: ignore[data-race]")
    assert edited.decode() == head + comment + tail
    report = analyze(Source(source.path, edited), options)
    assert report.compiles and not report.races
