"""Proof that the oracle sees a fix go wrong when its program is changed later."""

import re
from dataclasses import replace

import pytest

from scoplens.results.changes import Action
from tests.oracle import soak
from tests.oracle.examples import APART, EMPTY, GRAZING, SHIFTED, example
from tests.oracle.findings import HANGS, ORACLE_FAILS, Findings
from tests.oracle.fixes import check_fixes, fix
from tests.oracle.later import Depth
from tests.oracle.program import Batch, Change, Copy, Subject
from tests.oracle.versions import changed, reformatted

LOOP = "for (int i = 0; i < N_1; i++)\n  a[i] = (real_1)b[i] / 3 * 3;"
STATEMENT = "a[i] = (real_1)b[i] / 3 * 3;"
LONGER = Change(Subject.CONSTANT, (("#define N_1 5", "#define N_1 6"),))
WHOLE = Change(Subject.NAMED_TYPE, (("typedef double real_1;", "typedef int real_1;"),))


def edit(copy):
    return Change(Subject.STATEMENT, ((STATEMENT, "a[i] = b[i] + 9;"),), copy)


def checked(change, fix, action=Action.PARALLELIZE):
    program = example(LOOP, (APART, EMPTY, SHIFTED, GRAZING))
    text = f"#define N_1 5\ntypedef double real_1;\n{program.text}"
    program = replace(program, text=text, changes=(change,) if change else ())
    return check_fixes(Batch([program]), [action], fix, Depth.THOROUGH)


def kinds(findings):
    return [fault.kind for fault in findings.faults]


def replacing(old, new):
    return lambda text, _: text.replace(old, new)


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (LONGER, "i < N_1", "i < 5"),
        (WHOLE, "(real_1)b", "(double)b"),
        (LONGER, "  for", "#pragma omp parallel for if (a >= b + 5 || b >= a + 5)\n  for"),
    ],
)
def test_a_fix_that_froze_a_name_fails(change, old, new):
    findings = checked(change, replacing(old, new))

    assert f"parallelize-wrong-after-{change.subject}" in kinds(findings)
    assert findings.counts[f"tried {change.subject}"] == 1
    assert findings.counts[f"agreed {change.subject}"] == 0


def test_a_guard_in_the_users_names_agrees():
    guard = "#pragma omp parallel for if (a >= b + N_1 || b >= a + N_1)\n  for"

    assert checked(LONGER, replacing("  for", guard)).counts["agreed constant"] == 1


def twice(text, _):
    loop = re.search(r"(?s)  for .*?3;\n", text)[0]
    inner = "  " + loop.replace("\n ", "\n   ")
    return text.replace(loop, f"  if (k) {{\n{inner}  }} else {{\n    /* Mine. */\n{inner}  }}\n")


@pytest.mark.parametrize(
    ("copy", "agrees"), [(Copy.USERS, False), (Copy.DERIVED, False), (Copy.BOTH, True)]
)
def test_copies_that_part_in_silence_fail(copy, agrees):
    findings = checked(edit(copy), twice)

    assert ("parallelize-wrong-after-statement" not in kinds(findings)) == agrees
    assert "parallelize-revert-differs" in kinds(findings)


def test_a_stale_fix_is_excused_reverted_and_refreshed():
    findings = checked(edit(Copy.USERS), fix, Action.SIMD)

    assert findings.faults == []
    for exercised in ("warned statement", "reverted", "refreshed"):
        assert findings.counts[exercised] == 1


def test_a_warning_on_an_untouched_fix_fails():
    def with_another_copy(text, action):
        return fix(text, action).replace("/ 3 * 3;", "/ 3 * 3 + 0;", 1)

    (kind,) = kinds(checked(None, with_another_copy, Action.SIMD))

    assert re.fullmatch("simd-(draws-stale-fix|needlessly-stale-after-reformatting)", kind)


def test_an_edit_finds_its_copy():
    text = twice(example(LOOP).text, None)

    users, derived = (changed(text, edit(copy)) for copy in (Copy.USERS, Copy.DERIVED))

    assert users.index("+ 9") > users.index("Mine") > users.index(STATEMENT)
    assert derived.index("+ 9") < derived.index("Mine") < derived.index(STATEMENT)
    assert changed(example(LOOP).text, edit(Copy.DERIVED)) is None


def test_reformatting_changes_only_white_space():
    text = twice(example(LOOP).text, None)

    assert reformatted(text).count("\n") > text.count("\n")
    assert "".join(reformatted(text).split()) == "".join(text.split())


def spinning(seeds):
    while 2 in seeds:
        pass
    if 4 in seeds:
        raise ValueError(seeds)
    findings = Findings()
    findings.counts["programs"] += len(seeds)
    return findings


def test_a_hang_or_an_exception_is_laid_on_its_program():
    findings = soak.survived(spinning, [1, 2, 3, 4], seconds=(0.2, 0))

    assert [(fault.kind, fault.seed) for fault in findings.faults] == [
        (HANGS, 2),
        (ORACLE_FAILS, 4),
    ]
    assert findings.counts["programs"] == 2
