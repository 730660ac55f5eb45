"""What the analysis of one loop finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from scoplens.evolution.atoms import Object
from scoplens.evolution.polynomials import Atom
from scoplens.evolution.trace import Access, Loop
from scoplens.results.conditions import Condition
from scoplens.results.places import LinkedPlace, Position
from scoplens.results.reports import Code, Verdict, Witness
from scoplens.results.terms import Private, Reduction, Terms
from scoplens.scop.arrays import Array, Reference, Shape
from scoplens.scop.scop import Scop

Note = tuple[Position | LinkedPlace, str]
"""A related location, and what is to be said there."""


class Weight(Enum):
    BLOCKS = auto()
    """It keeps the loop from being proven parallel."""
    MATTERS = auto()
    DETAIL = auto()


@dataclass(frozen=True, slots=True)
class Reason:
    code: Code
    position: Position
    message: str
    weight: Weight = Weight.BLOCKS
    related: tuple[Note, ...] = ()
    is_fault: bool = False


class SharingKind(Enum):
    INDEPENDENT = auto()
    COUNTER = auto()
    PRIVATE = auto()
    REDUCTION = auto()
    DEPENDENT = auto()
    UNPROVEN = auto()


@dataclass(slots=True)
class Sharing:
    """How the iterations share one variable or array that the loop writes."""

    name: str
    use: SharingKind
    variable: Object | None
    references: list[Reference]
    shape: Shape | None
    array: Array | None = None
    """None for a tracked variable."""
    by_name: bool = True
    """Whether a clause that names the variable would reach every access."""
    may_overlap: bool = False
    """Whether another of the loop's pointers may reach it."""
    private: Private | None = None
    needs: tuple[Atom, ...] = ()
    """The loads and divisions in the size of a private buffer."""
    reduction: Reduction | None = None
    updates: list[Access] | None = None
    """The accesses that may be updates of a reduction, once those have been looked for."""
    witness: Witness | None = None
    reasons: list[Reason] = field(default_factory=list)
    distance: int | None = None
    """The least number of iterations that a dependence spans, where it is known."""


@dataclass(slots=True)
class Judgement:
    loop: Loop
    verdict: Verdict
    reasons: list[Reason]
    scop: Scop | None = None
    """It is finished. Ask a `fork` of it anything that builds a set or a name."""
    sharings: list[Sharing] = field(default_factory=list)
    conditions: tuple[Condition, ...] = ()
    terms: Terms = field(default_factory=Terms)
    can_prove: bool = False
    """Whether a conflict in the model is sure to be one in the program."""
    takes_promise: bool = False
    """Whether it relies on the user's word that distinct pointers never overlap."""
    bounded: Scop | None = None
    """The SCoP when it had only its domains, from which a region need not build those again."""
    state_witness: Witness | None = None
    """A dependence through the library's hidden state."""
    trial_witness: Witness | None = None
    """One that a trial run shows, where the model has none."""

    promises: tuple[str, ...] = ()
    """Those of the user's comments that it rests on."""
    suggested: tuple[str, ...] = ()
    """The promises that would settle it, or spare it a scan or atomic updates."""
    plain: Judgement | None = None
    """If it rests on tables or promises: the judgement without them."""

    @property
    def blockers(self) -> list[Reason]:
        """The more telling ones are found first."""
        return [each for each in self.reasons if each.weight is Weight.BLOCKS]

    @property
    def witness(self) -> Witness | None:
        found = [each.witness for each in self.sharings if each.witness and self.can_prove]
        other = self.state_witness or self.trial_witness
        return min(found, key=lambda witness: witness.kind != "flow", default=other)

    @property
    def cause(self) -> Reason | None:
        return next(iter(self.blockers), None)


def mention(access: Access) -> str:
    helper = access.site.helper
    return f"'{access.text}'" + (f" in '{helper}'" if helper else "")


def related(access: Access) -> Note:
    place = access.site.linked or access.position
    return place, f"{mention(access)} is {'written' if access.writes else 'read'} here"


def elsewhere(access: Access) -> tuple[Note, ...]:
    """For a remark that is located at the call which leads to the access."""
    return (related(access),) if access.site.linked else ()
