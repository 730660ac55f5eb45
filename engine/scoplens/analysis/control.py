"""Whether it is known on entry which iterations run, and that none of them does the unknown."""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.analysis.culprits import changed_loads, why_not_affine
from scoplens.analysis.findings import Reason, Weight
from scoplens.evolution import library
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Branch, Event, Obstacle, error_paths, is_on_error_path
from scoplens.ir.spelling import source_name
from scoplens.results.reports import Code
from scoplens.scop.scop import Scop
from scoplens.toolchain.c_functions import Behaviour

_MACRO_OF = {"__assert_fail": "assert", "__assert_rtn": "assert", "__errno_location": "errno"}
_WITHOUT_ASSERTIONS = "; if no assertion has a side effect, -DNDEBUG would remove it"


def _data_in(scop: Scop, guard: PathCondition) -> list[Poly]:
    predicates = scop.evolution.guard(guard).predicates()
    return [each.poly for each in predicates if scop.domains.is_data(each)]


def unknown_exits(scop: Scop) -> Iterator[Reason]:
    loop = scop.loop
    if not loop.exits:
        message = "The loop has no exit, so it has no trip count."
        yield Reason(Code.NON_AFFINE_BOUND, scop.position, message)
    if scop.domains.is_exact(scop.evolution.guard(loop.leaves)):
        return
    explained: list[Poly] = []
    for exit_ in loop.exits:
        data = [poly for poly in _data_in(scop, exit_.guard) if poly not in explained]
        explained += data
        if not data:
            continue
        why = why_not_affine(scop, *data)
        yield from changed_loads(scop, *data)
        if exit_.is_test:
            message = f"The trip count is not known on entry: the loop's condition {why}."
            yield Reason(Code.NON_AFFINE_BOUND, scop.position, message)
        else:
            message = f"This leaves the loop early, on a condition that {why}."
            yield Reason(Code.IRREGULAR_CONTROL_FLOW, exit_.site.position, message)
    if not explained:
        message = "The loop has too many conditions for leaving it."
        yield Reason(Code.TOO_COMPLEX, scop.position, message)


def obstacles(scop: Scop) -> Iterator[Reason]:
    """Excludes each opaque call and unsupported operation by a condition, or else reports it."""
    blocked = is_blocked(scop)
    for obstacle in _obstacles_in(scop):
        reason, purpose = _worded(scop, obstacle)
        if blocked and _is_unconditional(scop, obstacle):
            yield reason
            continue
        runs = scop.domains.of(obstacle).may.params()
        if blocked and not scop.assumptions.possible(runs):
            continue
        if not blocked and scop.assumptions.exclude(runs, "error-block", purpose, reason.position):
            continue
        if scop.choices and not blocked and is_on_error_path(obstacle, error_paths(scop.loop)):
            scop.data_errors += [] if obstacle.returns else [obstacle]
        else:
            blocked = True
            yield reason


def purpose_of(scop: Scop, obstacle: Obstacle) -> str:
    return _worded(scop, obstacle)[1]


def plain_obstacles(scop: Scop) -> Iterator[Reason]:
    """Those that are always reached, or on data. Finding them takes no domains."""
    for obstacle in _obstacles_in(scop):
        if _is_unconditional(scop, obstacle) or _data_in(scop, obstacle.guard):
            yield _worded(scop, obstacle)[0]


def excluded_calls(scop: Scop) -> Iterator[Reason]:
    """Those that a condition keeps from being made, other than the likes of `abort`."""
    made = {each.position for each in scop.assumptions.made if each.kind == "error-block"}
    for obstacle in _obstacles_in(scop):
        if obstacle.returns and obstacle.site.position in made:
            yield _worded(scop, obstacle)[0]


def is_blocked(scop: Scop) -> bool:
    return any(_is_unconditional(scop, each) for each in _obstacles_in(scop))


def _obstacles_in(scop: Scop) -> Iterator[Obstacle]:
    excused = scop.choices.excused if scop.choices else ()
    return (e for e in scop.loop.events() if isinstance(e, Obstacle) and e not in excused)


def _worded(scop: Scop, obstacle: Obstacle) -> tuple[Reason, str]:
    """Its remark, and the purpose of a condition that excludes it."""
    macro = _MACRO_OF.get(obstacle.subject)
    name = macro or obstacle.subject
    where = f" in '{obstacle.site.helper}'" if obstacle.site.helper else ""
    if obstacle.code is Code.OPAQUE_CALL:
        purpose = f"'{name}'{where} " + ("never fails" if macro == "assert" else "is never called")
        message = _about_call(scop, obstacle, name, where)
    else:
        purpose = f"{name}{where} is never reached"
        message = f"The loop cannot be reordered because of {name}{where}."
    inner = obstacle.cause if obstacle.cause and obstacle.cause.site.linked else obstacle
    subject = _MACRO_OF.get(inner.subject, inner.subject)
    said = f"'{subject}' is used here" if inner.code is Code.OPAQUE_CALL else f"this is {subject}"
    places = ((inner.site.linked, said),) if inner.site.linked else ()
    return Reason(obstacle.code, obstacle.site.position, message, related=places), purpose


def _is_unconditional(scop: Scop, event: Event) -> bool:
    """Whether nothing but the bounds of the loops around it decides if it happens."""
    path = [*event.enclosing()[scop.loop.depth :], event]
    return all(each.loop and (~each.loop.leaves).implies(each.guard) for each in path)


def _about_call(scop: Scop, call: Obstacle, name: str, where: str) -> str:
    macro = _MACRO_OF.get(call.subject)
    if macro == "errno":
        return f"'errno'{where} is used in the loop, and each thread has its own."
    if not call.returns:
        data = _data_in(scop, call.guard)
        is_told = data and not call.cause
        why = f", on a condition that {why_not_affine(scop, *data)}" if is_told else ""
        remedy = _WITHOUT_ASSERTIONS if macro == "assert" else ""
        return f"'{name}'{where} may end the program in any iteration{why}{remedy}."
    if call.state:
        return f"The call to '{name}'{where} changes {call.state.description}."
    remedy = _cause(call.cause, call.subject) if call.cause else call.remedy or ""
    remedy = f"; {remedy}" if remedy else ""
    return f"The call to '{name}'{where} has effects that are not known here{remedy}."


def _cause(cause: Obstacle, callee: str) -> str:
    """What a summarised function does that no range describes."""
    helper = source_name(cause.site.helper or callee)
    who = "it" if helper == callee else f"'{helper}'"
    if cause.code is not Code.OPAQUE_CALL:
        return f"{who} has {cause.subject}"
    if cause.subject in library.ERRNO:
        return f"{who} uses 'errno'"
    if cause.subject in library.STARTING_THREADS:
        return f"{who} starts a thread"
    if cause.in_library and library.does_input_or_output(cause.subject):
        return f"{who} does input or output with '{cause.subject}'"
    if cause.in_library and library.behaviour_of(cause.subject) is Behaviour.ALLOCATES:
        return f"{who} allocates memory that it does not free"
    return f"{who} calls '{cause.subject}'"


def data_branches(scop: Scop) -> Iterator[Reason]:
    tests = {exit_.site.instruction for each in scop.loop.nest() for exit_ in each.exits}
    for event in scop.loop.events():
        if not isinstance(event, Branch) or event.site.helper or event.site.instruction in tests:
            continue
        if data := [poly for condition in event.conditions for poly in _data_in(scop, condition)]:
            message = (
                f"This condition {why_not_affine(scop, *data)}, "
                "so what it guards is modelled as code that may run."
            )
            yield Reason(Code.NON_AFFINE_CONDITION, event.site.position, message, Weight.DETAIL)
