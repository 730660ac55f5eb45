import json
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from tests.cli.command import BROKEN, RACE, scoplens, write

FILE = "known.json"
HOOKS = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
STORED = """\
{
  "kind": "scoplens baseline",
  "version": 1,
  "root": ".",
  "warnings": [
    {"path": "src/count.c", "function": "count", "code": "data-race", "variables": ["total"], \
"fingerprint": "dfe4c6e39803c912", "statement": "9aa2a5bbf84643c1"}
  ]
}
"""
"""As users have it in their repositories. It must keep matching `RACE`."""


def loop(body, clauses=""):
    return f"#pragma omp parallel for {clauses}\nfor (int i = 0; i < n; i++) {{ {body} }}\n"


def function(*loops, name="f"):
    return f"int {name}(int n) {{\nint s = 0, t = 0;\n{''.join(loops)}return s + t;\n}}\n"


def record(*paths, status=0, file=FILE, **options):
    return scoplens("check", *paths, "--write-baseline", file, status=status, **options)


def entries():
    return [(e["path"], e["function"]) for e in json.loads(Path(FILE).read_text())["warnings"]]


def test_the_stored_form_and_what_each_format_makes_of_it():
    record(write("src/count.c", RACE))
    assert Path(FILE).read_text() == STORED
    write("src/count.c", function(loop("s++;")) + RACE)
    arguments = "check", "src", "--baseline", FILE, "--level", "warning"
    text = scoplens(*arguments, status=1).stdout
    assert "race on 's'" in text and "'total'" not in text
    assert text.endswith(" 1 data race. 1 known warning in the baseline.\n")
    (run,) = json.loads(scoplens(*arguments, "--format", "sarif", status=1).stdout)["runs"]
    assert [each["baselineState"] for each in run["results"]] == ["new", "unchanged"]
    assert run["results"][1]["partialFingerprints"] == {
        "primaryLocationLineHash": "dfe4c6e39803c912:1"
    }


def test_which_edits_make_a_warning_new():
    both, one, pragma = loop("s++; t++;"), loop("s++;"), "#pragma parallel for\nfor (;n;) {}\n"
    respelt = (
        "  # pragma omp parallel \\\r\n for // all\r\nfor(int i=0;\r\n i<n; /**/ i++)\r\ns++;\n"
    )
    edits = {
        "reformatted": ([one], ["\n\n", respelt], [True]),
        "half_mended": ([both], [loop("s++; t++;", "reduction(+: t)")], [True]),
        "worse": ([one], [both], [False]),
        "clause_lost": ([loop("s++; t++;", "reduction(+: t)")], [both], [False]),
        "twin_above": ([one], [loop("s += 2;"), one], [False, True]),
        "copied": ([one], [one, one], [True, False]),
        "replaced": ([one], [loop("t++;")], [False]),
        "swapped": ([both, one], [loop("s += 2;"), loop("t++;")], [True, True]),
        "pragma": ([pragma], [pragma.replace(";n;", ";s;"), pragma], [False, True]),
    }
    record(write("a.c", "".join(function(*old, name=name) for name, (old, *_) in edits.items())))
    edits["elsewhere"] = ([], [one], [False])
    edited = dict(reversed(edits.items()))
    write("a.c", "".join(function(*new, name=name) for name, (_, new, _) in edited.items()))
    result = scoplens("check", "a.c", "--baseline", FILE, "--format", "json", status=1)
    (file,) = json.loads(result.stdout)["files"]
    found = [each["baselined"] for each in file["remarks"] if each["severity"] == "warning"]
    assert found == [each for *_, known in edited.values() for each in known]
    assert "The baseline has 3 warnings that this run did not find." in result.stderr


def test_the_hook_passes_in_another_checkout_from_any_folder():
    for name in ("one/.git/HEAD", "one/ci/notes"):
        write(name, "")
    record(write("one/src/a.c", RACE), file="one/ci/known.json")
    assert '"path": "src/a.c"' in Path("one/ci/known.json").read_text()
    shutil.move("one", "two")
    (hook,) = yaml.safe_load(HOOKS.read_text())
    command = shlex.split(hook["entry"])[1:]
    scoplens(*command, "--baseline", "../ci/known.json", "a.c", cwd="two/src")


def test_writing_keeps_the_entries_of_files_that_it_has_not_checked():
    record(*(write(name, RACE) for name in ("a.c", "b.c", "deleted.c")))
    Path("deleted.c").unlink()
    record(write("a.c", function(loop("s++;"))), "--ignore", "data-race")
    assert entries() == [("a.c", "f"), ("b.c", "count")]


def test_a_failure_leaves_the_old_baseline():
    write(FILE, STORED)
    assert "was not written" in record(write("src/count.c", BROKEN), status=2).stderr
    full = "import errno; os.fsync = lambda _: exec('raise OSError(errno.ENOSPC, \"Full\")')"
    result = record(write("src/count.c", ""), status=2, after=full)
    assert "Cannot write 'known.json': Full." in result.stderr
    assert Path(FILE).read_text() == STORED
    assert sorted(each.name for each in Path().iterdir()) == [FILE, "src"]


@pytest.mark.parametrize(
    ("text", "option", "complaint"),
    [
        (STORED[:-9], "--baseline", "is damaged"),
        (STORED.replace('["total"]', '"total"'), "--baseline", "is damaged"),
        (RACE, "--write-baseline", "is not a baseline"),
        (STORED.replace('"version": 1', '"version": 2'), "--write-baseline", "has version 2"),
    ],
    ids=["cut", "mistyped", "foreign", "newer"],
)
def test_a_file_that_cannot_be_read_is_an_error_and_stays(text, option, complaint):
    result = scoplens("check", write("a.c", RACE), option, write(FILE, text), status=2)
    assert complaint in result.stderr
    assert (result.stdout, Path(FILE).read_text()) == ("", text)
