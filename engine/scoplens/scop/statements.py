"""Groups a nest's accesses into the source's statements."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from scoplens.evolution.atoms import Object
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.trace import Access, Branch, Event, Loop, Obstacle


@dataclass(frozen=True, slots=True, eq=False)
class ScopStatement:
    """An assignment or a call with all that it reads, or a condition on data."""

    events: tuple[Access | Obstacle, ...]
    loop: Loop
    guard: PathCondition

    @property
    def last(self) -> Event:
        return self.events[-1]


def statements_of(
    loop: Loop, derived: Collection[Object], is_affine: Callable[[PathCondition], bool]
) -> list[ScopStatement | Loop]:
    """One level of the nest. `derived` variables are counters, or have closed forms in them."""
    found: list[ScopStatement | Loop] = []
    pending: list[Access | Obstacle] = []

    def close(keep: bool) -> None:
        if keep and pending:
            guard = pending[0].guard
            for event in pending:
                guard |= event.guard
            found.append(ScopStatement(tuple(pending), loop, guard))
        pending.clear()

    def has_effect() -> bool:
        return any(isinstance(event, Obstacle) or event.writes for event in pending)

    for event in loop.body:
        if pending and pending[-1].site.helper and not event.site.helper and has_effect():
            close(True)
        if isinstance(event, Loop):
            close(True)
            found.append(event)
        elif isinstance(event, Branch):
            is_test = any(exit_.site.instruction is event.site.instruction for exit_ in loop.exits)
            if not event.site.helper and (event.is_statement or is_test):
                # Where the condition is affine, the domains say all that its loads did.
                close(has_effect() or not all(map(is_affine, event.conditions)))
        elif isinstance(event, Access | Obstacle):
            variable = event.variable if isinstance(event, Access) else None
            is_hidden = variable is not None and (
                variable in derived or bool(event.site.helper) or not variable.name
            )
            if not is_hidden:
                pending.append(event)
            if not event.site.helper and (isinstance(event, Obstacle) or event.writes):
                close(not is_hidden or has_effect())
    close(True)
    return found
