"""A quick share of the soak, and proof that falsified reports and fixes fail it."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from scoplens.results.changes import Action
from scoplens.results.reports import Verdict
from tests.oracle import callers, soak
from tests.oracle.checks.report import check_report
from tests.oracle.examples import APART, EMPTY, SHIFTED, example
from tests.oracle.fixes import check_fixes
from tests.oracle.generator.callees import ALL_CALLEES
from tests.oracle.generator.carrying import ALL_CARRYING
from tests.oracle.generator.programs import generate
from tests.oracle.generator.routes import routed_caller
from tests.oracle.generator.tables.programs import ALL_TABLES
from tests.oracle.program import Batch
from tests.oracle.shrink import reproducer, shrink
from tests.oracle.splitting import is_split
from tests.oracle.summary import decided_share
from tests.oracle.verdicts import analyze


def test_verdicts_hold():
    findings = soak.check_seeds([*range(50), *ALL_TABLES[:10]])

    assert findings.faults == []
    assert decided_share(findings.counts) > 0.5
    for exercised in ("parallel held", "conditional held", "witnesses shown", "trip counts"):
        assert findings.counts[exercised] >= 5
    for exercised in ("scans passed", "scans failed", "promises kept"):
        assert findings.counts[exercised] >= 1


def test_verdicts_hold_across_files_and_summaries():
    seeds = ALL_CALLEES[120:128]
    assert is_split(generate(seeds[0]).text)

    findings = soak.check_seeds(seeds, callers=False)

    assert findings.faults == []
    assert decided_share(findings.counts) > 0.7
    assert findings.counts["conditional held"] >= 3


def test_a_fix_that_rests_on_callers_is_stale_after_a_new_call(monkeypatch):
    program = example("for (int i = 0; i < n; i++)\n  a[i] = b[i] + 1;", (APART, SHIFTED))
    monkeypatch.setattr(callers, "_promised", lambda each: replace(each, inputs=each.inputs[:1]))

    findings = callers.check_callers(Batch([program]), fixes=True)

    assert findings.faults == []
    assert findings.counts["loops with callers"] == 1
    assert findings.counts["new calls warned of"] >= 1


def test_a_call_that_the_engine_does_not_see_fails(monkeypatch):
    def first_only(program):
        return routed_caller(replace(program, inputs=program.inputs[:1]))

    program = example("for (int i = 0; i < n; i++)\n  a[i] = b[i] + 1;", (APART, SHIFTED))
    monkeypatch.setattr(callers, "_promised", lambda each: each)
    monkeypatch.setattr(callers, "routed_caller", first_only)

    faults = callers.check_callers(Batch([program])).faults

    assert [fault.kind for fault in faults] == ["callers-false-parallel"]


def test_witnesses_of_trial_runs_hold():
    findings = soak.check_seeds(ALL_CARRYING[:14])

    assert findings.faults == []
    assert findings.counts["from trials shown"] >= 2


def test_fixes_keep_results():
    findings = soak.check_seeds(range(100, 112), fixes=True)

    assert findings.faults == []
    assert findings.counts["changed by parallelize"] >= 3
    assert findings.counts["outputs compared"] >= 30
    assert findings.counts["agreed constant"] >= 5
    assert findings.counts["warned statement"] >= 1
    assert findings.counts["reverted"] >= 1


def test_command_prints_a_summary():
    result = CliRunner().invoke(soak.main, ["--count", "2", "--seed", "5", "--jobs", "1"])

    assert result.exit_code == 0
    assert "programs     2 in" in result.output
    assert "faults       none" in result.output


def falsified(batch, falsify):
    report = analyze(batch.text)
    report = replace(report, loops=tuple(map(falsify, report.loops)))
    findings = [check_report(program, batch.parse(program), report) for program in batch.programs]
    return [fault for found in findings for fault in found.faults]


def all_parallel(loop):
    return replace(loop, verdict=Verdict.PARALLEL, conditions=())


def without_conditions(loop):
    return replace(loop, conditions=()) if loop.verdict is Verdict.CONDITIONAL else loop


@pytest.mark.parametrize(
    ("falsify", "kind"),
    [(all_parallel, "false-parallel"), (without_conditions, "false-conditional")],
)
def test_falsified_reports_fail(falsify, kind):
    batch = Batch([generate(seed) for seed in range(10)])

    assert kind in {fault.kind for fault in falsified(batch, falsify)}


def test_a_failure_shrinks():
    def find(program):
        return falsified(Batch([program]), all_parallel)

    program = example("""
        for (int i = 0; i < n; i++) {
          b[i] = 2 * k;
          if (i > 0)
            a[i] = a[i - 1] * 3 + k;
        }
    """)

    small, fault = shrink(program, find(program)[0], find)

    assert len(small.inputs) == 1
    assert "int k" not in small.text
    assert "b[i]" not in small.text
    assert reproducer(small, fault).startswith("// seed 1, false-parallel\n")


@pytest.mark.parametrize(
    ("action", "old", "new", "kinds"),
    [
        (Action.HOIST, "i < n", "n > i", []),
        (Action.HOIST, "  for", "  n = n > 3 ? 3 : n;\n  for", ["hoist-changes-results"]),
        (Action.HOIST, "  for", "  k = b[0];\n  for", ["hoist-crashes"]),
        (Action.SIMD, "  for", "#pragma omp simd linear(none)\n  for", ["simd-does-not-build"]),
    ],
)
def test_falsified_fixes_fail(action, old, new, kinds):
    program = example("for (int i = 0; i < n; i++)\n  a[i] = b[i] + 1;", (APART, EMPTY, SHIFTED))

    findings = check_fixes(Batch([program]), [action], lambda text, _: text.replace(old, new))

    assert [fault.kind for fault in findings.faults] == kinds
