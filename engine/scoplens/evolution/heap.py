"""Finds the blocks that one iteration both allocates and frees. They are like its local arrays.

    for (i = 0; i < n; i++) {
      double *t = malloc(m * sizeof *t);
      if (!t) abort();
      ...
      free(t);
    }

Any call of `malloc` may fail, whatever the input. If all that follows is a message and `abort`, no
order of the iterations shows in what is left, so the trace keeps only the way in which it succeeds.
`exit` is another matter: it runs the program's handlers, and two threads may not call it.
"""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from operator import or_

from scoplens.evolution.algebra import Algebra
from scoplens.evolution.library import behaviour_of
from scoplens.evolution.path_conditions import FALSE, PathCondition
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.trace import Access, Branch, Event, Loop, Obstacle, OwnBlock
from scoplens.toolchain.c_functions import Behaviour

_BEFORE_THE_END = (Behaviour.PRINTS, Behaviour.FREES, Behaviour.ABORTS)


def pair_blocks(algebra: Algebra, loop: Loop, repeats: list[PathCondition]) -> None:
    """For a loop that has just been executed. `repeats` says when an iteration has a next."""
    calls = [each for each in loop.body if isinstance(each, Obstacle) and each.block]
    goes_on = reduce(or_, repeats, FALSE) if calls else FALSE
    failures = []
    for call in calls:
        if call.block is None or behaviour_of(call.subject) is not Behaviour.ALLOCATES:
            continue
        frees = [each for each in calls if each.block is call.block and each is not call]
        fails = algebra.zero(algebra.address(Poly.of(call.block)))
        freed = reduce(or_, (each.guard for each in frees), FALSE)
        if frees and (call.guard & ~fails & goes_on).implies(freed):
            call.block.is_freed = True
            allocation = OwnBlock(
                order=call.order, loop=loop, guard=call.guard, site=call.site, mask=call.mask
            )
            loop.body = [allocation if e is call else e for e in loop.body if e not in frees]
            failures.append((call.guard, fails))
    for made, fails in failures:
        ends = reduce(or_, (each.guard for each in loop.exits), goes_on)
        if made & fails & ends is FALSE:
            _assume(loop, ~fails)


def _assume(loop: Loop, succeeds: PathCondition) -> None:
    """Unless the program may do more, after the failure, than say so and abort."""
    guards = {each: each.guard.given(succeeds) for each in loop.body}
    if not all(e.guard.implies(guard) or _is_harmless(e) for e, guard in guards.items()):
        return
    for event, guard in guards.items():
        event.guard = guard
        if isinstance(event, Branch):
            event.conditions = tuple(each.given(succeeds) for each in event.conditions)
    loop.body = [each for each in loop.body if each.guard is not FALSE]
    loop.exits = [replace(each, guard=each.guard.given(succeeds)) for each in loop.exits]


def _is_harmless(event: Event) -> bool:
    if isinstance(event, Obstacle):
        return event.in_library and behaviour_of(event.subject) in _BEFORE_THE_END
    return isinstance(event, Access | Branch | OwnBlock)
