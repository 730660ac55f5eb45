"""Judges every loop of one function. A failure leaves all other results standing."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from scoplens.analysis.alias_analysis import AliasAnalysis
from scoplens.analysis.findings import Judgement, Reason
from scoplens.analysis.trial_witnesses import Trials
from scoplens.analysis.verdicts import judge
from scoplens.checking.sizes import check_function_size, check_loop_size
from scoplens.evolution.execution import execute
from scoplens.evolution.program import Program
from scoplens.evolution.steps import limited_steps
from scoplens.evolution.trace import Loop, Trace
from scoplens.limits import MOST_SPENT_LOOPS, SpentError, TooComplexError
from scoplens.results.places import Span
from scoplens.results.reports import Code, Verdict
from scoplens.syntax.promises import Apart

_LOG = logging.getLogger(__name__)
_DEEPEST_RECURSION = 20_000


@dataclass(slots=True)
class FunctionResult:
    nests: list[list[Judgement]] = field(default_factory=list)
    unmodelled: list[tuple[Span, Reason]] = field(default_factory=list)


@contextmanager
def deep_recursion() -> Iterator[None]:
    """A chain of a thousand assignments or branches is as deep an expression."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _DEEPEST_RECURSION))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def check_function(
    program: Program, name: str, spans: list[Span], no_overlap: bool, apart: Apart
) -> FunctionResult:
    """For the loops with these spans, which must include those that lie inside them."""
    result = FunctionResult()
    code, position, is_fault = Code.IRREGULAR_CONTROL_FLOW, None, False
    message = "The loop is never reached, or never gets to a second iteration."
    try:
        check_function_size(program.module.signatures[name], len(spans))
        if irreducible_edge := program.body(name).flow.irreducible_edge:
            position = irreducible_edge.position
            message = (
                "A jump into a loop, or to a computed label, makes the function's flow irreducible."
            )
        else:
            trace = execute(program, name, spans[0].start)
            trace.apart = apart
            verdicts = _Verdicts(trace, no_overlap, Trials(program, trace))
            for outermost in _source_loops(trace.loops, spans):
                inside = (each for each in outermost.nest() if each.span)
                result.nests.append(list(map(verdicts.of, inside)))
    except Exception as error:
        code, (message, is_fault) = Code.TOO_COMPLEX, _failure(error)
    remaining = list(spans)
    for span in (each.loop.span for nest in result.nests for each in nest):
        if span in remaining:
            remaining.remove(span)
    result.unmodelled = [
        (span, Reason(code, position or span.start, message, is_fault=is_fault))
        for span in remaining
    ]
    return result


def judge_nests(trace: Trace, loops: list[Loop], no_overlap: bool) -> list[Judgement]:
    return list(map(_Verdicts(trace, no_overlap).of, loops))


def _source_loops(loops: list[Loop], spans: list[Span]) -> Iterator[Loop]:
    """The outermost of those loop statements; a loop made of `goto` may be around them."""
    for loop in loops:
        if loop.span in spans:
            yield loop
        else:
            yield from _source_loops([each for each in loop.body if isinstance(each, Loop)], spans)


class _Verdicts:
    """One macro can make sixty loops, each of which would use up all that it is allowed."""

    def __init__(self, trace: Trace, no_overlap: bool, trials: Trials | None = None) -> None:
        self._trace, self._alias_analysis, self._no_overlap = (
            trace,
            AliasAnalysis(trace),
            no_overlap,
        )
        self._trials = trials
        self._spent = 0

    def of(self, loop: Loop) -> Judgement:
        judgement = self._modelled(loop)
        if self._trials is None or any(each.is_fault for each in judgement.reasons):
            return judgement
        try:
            return self._trials.settled(judgement)
        except Exception as error:
            return _failed(loop, error)

    def _modelled(self, loop: Loop) -> Judgement:
        try:
            if self._spent >= MOST_SPENT_LOOPS:
                raise TooComplexError(
                    f"{MOST_SPENT_LOOPS} earlier loops of its function have needed too much work"
                )
            with limited_steps():
                check_loop_size(loop)
            return judge(self._trace, loop, self._alias_analysis, self._no_overlap)
        except Exception as error:
            self._spent += isinstance(error, SpentError)
            return _failed(loop, error)


def _failed(loop: Loop, error: Exception) -> Judgement:
    message, is_fault = _failure(error)
    reason = Reason(Code.TOO_COMPLEX, loop.site.position, message, is_fault=is_fault)
    return Judgement(loop, Verdict.UNKNOWN, [reason])


def _failure(error: Exception) -> tuple[str, bool]:
    """What to say, and whether it is an internal error."""
    if isinstance(error, TooComplexError):
        return f"The loop was not analysed, because {error}.", False
    if isinstance(error, RecursionError):
        return "The loop was not analysed, because its expressions are nested too deeply.", False
    _LOG.debug("internal error", exc_info=error)
    return f"The loop was not analysed, because of an internal error: {error!r}.", True
