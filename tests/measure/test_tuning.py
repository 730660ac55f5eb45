"""The search, on real builds of variants whose times are given, so that no clock decides."""

import re
from dataclasses import replace

import pytest

from scoplens.measure import driver, subjects, tuning
from scoplens.measure.harness import Harness
from scoplens.remarks.formats.measurement import render_measurement
from scoplens.results.changes import Action, Change, Edit, Tuning
from scoplens.results.inputs import ScoplensError
from tests.measure.checking import measured

PROGRAM = """\
void f(int n, float *x) {
  for (int i = 0; i < n; i++) x[i] *= 2;
  /* takes 100 ms */
}
"""
ENDINGS = {
    (32, True): "/* takes 40 ms */",
    (32, False): "/* takes 1 ms */",
    (64, True): "x[0] = 0; /* takes 1 ms */",
    (128, True): "__builtin_trap();",
}


@pytest.fixture
def variants(monkeypatch):
    def fix(unit, request):
        source = unit.source
        ending = ENDINGS.get((request.tuning.tile_size, request.tuning.packs), "/* takes 101 ms */")
        text = source.text.replace(b"/* takes 100 ms */", ending.encode())
        return Change(text, (Edit(0, len(source.text), text),))

    build, run, texts = Harness.build, Harness.run, {}

    def built(harness, text, *label):
        version = build(harness, text, *label)
        texts[version.program] = text
        return version

    def timed(harness, version, inputs):
        outcome = run(harness, version, inputs)
        return replace(
            outcome, seconds=int(re.search(rb"(\d+) ms", texts[version.program])[1]) / 1e3
        )

    monkeypatch.setattr(Harness, "build", built)
    monkeypatch.setattr(Harness, "run", timed)
    monkeypatch.setattr(driver, "fix", fix)
    monkeypatch.setattr(subjects, "fix", fix)


def test_the_search_combines_choices_and_rejects_wrong_variants(variants):
    result = measured(PROGRAM, action=None, tune_seconds=600)
    assert result.request.tuning == Tuning(tile_size=32, packs=False)
    assert b"takes 1 ms" in result.change.text and result.identical
    rejections = {trial.tuning.tile_size: trial.rejection for trial in result.trials}
    assert "outputs differ" in rejections[64] and "crashed" in rejections[128]
    assert len(result.trials) == 1 + len(ENDINGS)
    (best,) = (line for line in render_measurement(result).splitlines() if line.startswith("*"))
    assert best.endswith("tiles of 32, no packing")


def test_no_variant_is_begun_after_the_budget(variants):
    result = measured(PROGRAM, action=None, tune_seconds=0)
    assert [trial.tuning for trial in result.trials] == [Tuning()]
    assert any("used up its 0 s" in note for note in result.notes)


def test_the_variants_of_optimize_keep_the_outputs(monkeypatch):
    monkeypatch.setattr(tuning, "_STEPS", (lambda each: replace(each, tile_size=8),))
    result = measured(
        """void product(int n, const float *a, const float *b, float *c) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }""",
        action=Action.OPTIMIZE,
        tune_seconds=600,
        values={"n": 50},
    )
    assert result.identical and not any(trial.rejection for trial in result.trials)


def test_only_optimize_is_tuned():
    with pytest.raises(ScoplensError, match="Only 'optimize' can be tuned"):
        measured(PROGRAM, tune_seconds=1)
