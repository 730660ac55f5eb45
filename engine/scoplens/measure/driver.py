"""Carries out one measurement: the fix, the inputs, the builds, the tuning and the runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from scoplens.checking.functions import deep_recursion
from scoplens.fixes.driver import fix
from scoplens.measure.building import Builder
from scoplens.measure.calibration import calibrate
from scoplens.measure.errors import NoInputs
from scoplens.measure.extents import data_bytes
from scoplens.measure.guards import failed_guards
from scoplens.measure.harness import Harness
from scoplens.measure.modelling import build_model
from scoplens.measure.parameters import given_values, listed, named
from scoplens.measure.scratch import Scratch, open_scratch
from scoplens.measure.sizing import Sizer
from scoplens.measure.subjects import MeasuredFix, find_subject
from scoplens.measure.timing import alternate, caveats
from scoplens.measure.tracing import trace_call
from scoplens.measure.tuning import Tuner, Variant
from scoplens.results.inputs import ScoplensError
from scoplens.results.measurements import Measurement, MeasureRequest, Progress
from scoplens.toolchain.ways import first_way, ways_of
from scoplens.workspace import TranslationUnit

_Report = Callable[[str, float], None]


def measure(
    unit: TranslationUnit,
    request: MeasureRequest,
    on_progress: Callable[[Progress], None] | None = None,
) -> Measurement:
    """Builds and runs the loop's function with and without the fix. This runs the file's code.

    An exception from `on_progress` cancels it, and is passed on. However it ends, the programs that
    were started end too, and their folder is removed.
    """

    def report(message: str, fraction: float) -> None:
        if on_progress:
            on_progress(Progress(message, fraction))

    if including := [way.inclusions[0].path for way in ways_of(unit).options if way.inclusions]:
        raise ScoplensError(
            f"'{unit.source.path}' cannot be measured, because '{including[0]}' includes it. "
            "To measure it on its own, add that file to 'exclude' in .scoplens.yaml."
        )
    unit = first_way(unit)
    report("Making the fix", 0)
    subject = find_subject(unit, request)
    try:
        with deep_recursion(), open_scratch(request.time_limit) as scratch:
            return _measure(scratch, unit, request, subject, report)
    except NoInputs as error:
        reason = str(error)
    except RecursionError:
        reason = "its expressions are nested too deeply"
    raise ScoplensError(f"No valid inputs can be built for '{subject.loop.function}': {reason}.")


def _measure(
    scratch: Scratch,
    unit: TranslationUnit,
    request: MeasureRequest,
    subject: MeasuredFix,
    report: _Report,
) -> Measurement:
    report("Choosing inputs", 0.05)
    traced = trace_call(unit, subject.loop)
    model = build_model(traced)
    sizer = Sizer(model, subject.conditions, given_values(model, request.parameters))

    report("Building", 0.1)
    builder = Builder(scratch, unit, request.compiler)
    harness = Harness(scratch, builder, traced, model)
    original = harness.build(unit.source.text, "original")
    best = Variant(subject.request.tuning, subject.change, harness.build(subject.change.text))
    inputs, expected = calibrate(
        harness, original, sizer, lambda values: report(f"Trying {listed(values) or 'it'}", 0.2)
    )

    tuner = Tuner(
        harness,
        inputs,
        None if subject.may_differ else expected,
        lambda tuning: fix(unit, replace(subject.request, tuning=tuning)),
    )
    done = 0.3
    if request.tune_seconds is not None:
        best = tuner.tune(best, request.tune_seconds, _part(report, done, 0.8))
        done = 0.8
    rounds = alternate(harness, original, best.version, inputs, _part(report, done, 0.95))

    report("Checking the fix's run-time tests", 0.95)
    guards = failed_guards(harness, unit.source.text, best.change.text, inputs)
    return Measurement(
        function=subject.loop.function,
        request=replace(subject.request, tuning=best.tuning),
        change=best.change,
        compiler=builder.describe(),
        flags=builder.flags,
        threads=expected.threads,
        parameters=named(inputs.values),
        data_bytes=data_bytes(model, inputs.values),
        original_seconds=tuple(each.seconds for each in rounds.original),
        fixed_seconds=tuple(each.seconds for each in rounds.fixed),
        differing=rounds.differing,
        may_differ=subject.may_differ,
        trials=tuple(tuner.trials),
        notes=(*tuner.notes, *caveats(rounds, guards)),
    )


def _part(report: _Report, start: float, end: float) -> _Report:
    return lambda message, fraction: report(message, start + fraction * (end - start))
