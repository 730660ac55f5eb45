"""A quick share of the soak of `optimize`, and proof that wrong transforms fail it."""

import re
import subprocess

import pytest
from click.testing import CliRunner

from tests.oracle import native, soak
from tests.oracle.nests import running
from tests.oracle.nests.checks import MARK, check_optimize
from tests.oracle.nests.failures import write_reproducer
from tests.oracle.nests.programs import SHAPES, Nests, generate
from tests.oracle.program import Batch, Input, Subject

PREFIX_SUMS = """void kernel_{seed}(int n, double *a) {{
  double t;
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++) {{
      t = a[(i - 1) * n + j];
      a[i * n + j] += t;
    }}
}}
"""


def prefix_sums(seed):
    call = f"kernel_{seed}(9, fill(\"a\", 'd', 81, 0));"
    declaration = f"void kernel_{seed}(int, double *);\n"
    return Nests(seed, PREFIX_SUMS.format(seed=seed), declaration, (Input(call),))


def replacing(old, new):
    return lambda text, _: (text if new in text else text.replace(old, new), ())


def kinds(program, optimize):
    return [fault.kind for fault in check_optimize(Batch([program]), optimize).faults]


@pytest.mark.parametrize("first", [0, 20, 40, 60])
def test_optimize_keeps_results(first):
    findings = soak.check_nests(range(first, first + 4))

    assert findings.faults == []
    assert findings.counts["changed"] >= 1
    assert findings.counts["outputs compared"] >= 2 * findings.counts["defined inputs"] > 0
    assert sum(findings.counts[f"tried {subject}"] for subject in Subject) >= 1


def test_command_prints_a_summary():
    arguments = ["--nests", "--count", "2", "--seed", "99", "--jobs", "1"]

    result = CliRunner().invoke(soak.main, arguments)

    assert result.exit_code == 0
    assert "programs     2 in" in result.output
    assert re.search(r"transformed +\d, of \d changed", result.output)


def test_generated_programs_are_defined_but_for_overflow(tmp_path):
    batch = Batch([generate(seed) for seed in range(100)])
    runner = running.Runner(batch, tmp_path)

    outcomes = runner.run(batch.text, native.SANITIZED, list(runner.numbers))

    crashes = [outcome for outcome in outcomes.values() if isinstance(outcome, str)]
    assert all("signed integer overflow" in words for words in crashes)
    assert len(crashes) < len(outcomes) / 50
    assert len({name for program in batch.programs for name in program.shapes}) > len(SHAPES) - 3


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("int j = 0; j < n; j++", "int j = n - 1; j >= 0; j--", []),
        ("int i = 1; i < n; i++", "int i = n - 1; i > 0; i--", ["optimize-changes-results"]),
        ("+= t;", "+= (float)t;", ["optimize-changes-results"]),
        ("double t;", "double t = *(volatile double *)&a[n * n];", ["optimize-crashes"]),
        ("double t;", "double t, n;", ["optimize-does-not-build"]),
        (
            "  for (int i",
            "#pragma omp parallel for private(t)\n  for (int i",
            ["optimize-changes-results"],
        ),
    ],
)
def test_wrong_transforms_fail(old, new, expected):
    assert kinds(prefix_sums(0), replacing(old, new)) == expected


@pytest.mark.skipif(not native.race_detector(), reason="needs clang 19 with ThreadSanitizer")
@pytest.mark.parametrize(("clause", "races"), [("private(t)", False), ("", True)])
def test_a_shared_temporary_fails(clause, races):
    threads = replacing("    for (int j", f"#pragma omp parallel for {clause}\n    for (int j")

    assert ("optimize-crashes" in kinds(prefix_sums(40), threads)) == races


def test_a_second_change_fails():
    def always(text, _):
        return text.replace("double t;", f"double t; {MARK} again */"), ()

    findings = check_optimize(Batch([prefix_sums(0)]), always)

    assert [fault.kind for fault in findings.faults] == ["optimize-changes-twice"]
    assert findings.counts["transformed"] == 1


def test_an_edit_that_the_engine_drops_fails():
    def dropped(text, _):
        return text, ("Line 3 left alone: the edited file would have a data race.",)

    assert kinds(prefix_sums(0), dropped) == ["optimize-fails-own-check"]


def test_a_failure_is_saved_small_and_runs(tmp_path):
    def subtracting(text, _):
        return text.replace("] += ", "] -= "), ()

    programs = map(generate, range(100))
    program = next(p for p in programs if len(p.shapes) == 3 and "] += " in p.text)
    (fault,) = check_optimize(Batch([program]), subtracting).faults

    path = write_reproducer(fault, tmp_path, 40, subtracting)

    outputs = set()
    for version in (path, path.with_suffix(".optimized.c")):
        native.compile_in(tmp_path, ["gcc", "-DRUN", version, "-lm", "-o", "saved"])
        outputs.add(subprocess.check_output([tmp_path / "saved"]))
    assert len(outputs) == 2
    assert path.read_text().startswith(f"// seed {program.seed}, optimize-changes-results\n")
    assert path.read_text().count("for (") < program.text.count("for (")
