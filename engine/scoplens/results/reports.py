"""The report on a file: a verdict for each loop, and remarks."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from scoplens.results.conditions import Condition, Scan
from scoplens.results.places import LinkedPlace, Position, Span
from scoplens.results.terms import Buffer, Private, Reduction, Terms


class Verdict(StrEnum):
    PARALLEL = "parallel"
    CONDITIONAL = "conditional"
    SEQUENTIAL = "sequential"
    UNKNOWN = "unknown"


class Code(StrEnum):
    PARALLEL_LOOP = "parallel-loop"
    REDUCTION = "reduction"
    LOOP_CARRIED_DEPENDENCE = "loop-carried-dependence"
    MAY_ALIAS = "may-alias"
    NON_AFFINE_ACCESS = "non-affine-access"
    NON_AFFINE_BOUND = "non-affine-bound"
    NON_AFFINE_CONDITION = "non-affine-condition"
    UNHOISTABLE_LOAD = "unhoistable-load"
    OPAQUE_CALL = "opaque-call"
    IRREGULAR_CONTROL_FLOW = "irregular-control-flow"
    UNSUPPORTED_OPERATION = "unsupported-operation"
    ASSUMPTION = "assumption"
    SCOP = "scop"
    TRANSFORM_AVAILABLE = "transform-available"
    DATA_RACE = "data-race"
    IGNORED_DIRECTIVE = "ignored-directive"
    BROKEN_RESTRICT = "broken-restrict"
    STALE_FIX = "stale-fix"
    UNVERIFIED_DIRECTIVE = "unverified-directive"
    TOO_COMPLEX = "too-complex"
    COMPILE_ERROR = "compile-error"
    INVALID_SUPPRESSION = "invalid-suppression"
    INVALID_PROMISE = "invalid-promise"
    CLANG_LOOP_VECTORIZE = "clang-loop-vectorize"
    CLANG_LOOP_UNROLL = "clang-loop-unroll"
    CLANG_LOOP_IDIOM = "clang-loop-idiom"

    @property
    def is_clangs(self) -> bool:
        """Whether clang's optimizer makes such remarks, and not the analysis."""
        return self.startswith("clang-")


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"


@dataclass(frozen=True, slots=True)
class Related:
    span: Span
    message: str
    path: str | None = None
    """The file, if it is another than the one analysed."""


@dataclass(frozen=True, slots=True)
class Remark:
    code: Code
    span: Span
    message: str
    severity: Severity = Severity.HINT
    related: tuple[Related, ...] = ()
    loop: Position | None = None
    """The start of the outermost loop that it is about."""
    quiet: bool = False
    """Whether it is a detail, shown on hover and in JSON but not as a diagnostic."""
    suppressed: bool = False
    """Whether a `scoplens: ignore` comment silences it."""
    is_fault: bool = False
    """Whether it tells of an internal error."""
    variables: tuple[str, ...] = ()
    """Those that a race is on. A baseline takes a race on one more for a new warning."""
    baselined: bool = False
    """Whether it is a warning that the baseline of this `check` has."""


@dataclass(frozen=True, slots=True)
class Witness:
    """Two iterations that touch the same memory, for the given values at the loop's start."""

    kind: str
    """flow, anti or output."""
    iterations: tuple[int, int]
    """Counted from 0; the earlier comes first."""
    memory: str
    """The variable or element, such as `a[1]`."""
    values: tuple[tuple[str, int], ...]
    accesses: tuple[Position, Position]
    text: str
    linked: tuple[LinkedPlace | None, LinkedPlace | None] = (None, None)
    """The access itself, where `accesses` has a call that leads to another file."""
    is_from_trial: bool = False
    """Whether a trial run has shown it. It then needs data that `values` may leave out."""


@dataclass(frozen=True, slots=True)
class Blocker:
    code: Code
    position: Position
    message: str


@dataclass(frozen=True, slots=True)
class LoopReport:
    function: str
    span: Span
    """From the loop's keyword to just past the start of its last token."""
    parent: Position | None
    verdict: Verdict
    summary: str
    """One sentence: the verdict's terms, or the root cause that stands in the way."""
    cause: Code | None = None
    """The code of that root cause, for an `unknown` loop."""
    private: tuple[Private, ...] = ()
    reductions: tuple[Reduction, ...] = ()
    conditions: tuple[Condition, ...] = ()
    witness: Witness | None = None
    terms: Terms = field(default_factory=Terms)
    optimized: bool = False
    """Whether `optimize` has written it."""
    promises: tuple[str, ...] = ()
    """Those of the user's `scoplens: assume` comments that the verdict rests on."""
    suggested_promises: tuple[str, ...] = ()
    """The fewest that would settle an `unknown` loop, or spare another its scan or its atomics."""
    blockers: tuple[Blocker, ...] = ()
    """All that stands in the way of an `unknown` loop, the root cause first."""
    share: float | None = None
    """With a profile: its part of the run's time, with its inner loops and callees."""
    is_outdated: bool = False
    """With a profile: whether its function is new or has changed since the run."""

    @property
    def scans(self) -> bool:
        return any(isinstance(each.test, Scan) for each in self.conditions)

    @property
    def buffers(self) -> list[Buffer]:
        return [each.buffer for each in self.private if each.buffer]

    @property
    def stated_conditions(self) -> list[str]:
        """For a reader: without the tests that only make the others safe to evaluate."""
        return [each.text for each in self.conditions if each.kind != "evaluable"]


@dataclass(frozen=True, slots=True)
class Repair:
    """What would end the races under the OpenMP directive at `directive`."""

    directive: Position
    private: tuple[Private, ...]
    reductions: tuple[Reduction, ...]
    obstacle: str | None
    """Why no clause would, if none would."""
    reachable: tuple[str, ...] = ()
    """Those of the variables that a pointer may reach, which would then miss the thread's copy."""


@dataclass(frozen=True, slots=True)
class FileReport:
    path: str
    loops: tuple[LoopReport, ...]
    """In source order."""
    remarks: tuple[Remark, ...]
    """In source order."""
    repairs: tuple[Repair, ...] = ()

    @property
    def compiles(self) -> bool:
        return all(remark.severity is not Severity.ERROR for remark in self.remarks)

    @property
    def races(self) -> tuple[Remark, ...]:
        """The `data-race` remarks that no comment suppresses."""
        return tuple(remark for remark in self.warnings if remark.code is Code.DATA_RACE)

    @property
    def stale_fixes(self) -> tuple[Remark, ...]:
        """The `stale-fix` remarks that no comment suppresses."""
        return tuple(remark for remark in self.warnings if remark.code is Code.STALE_FIX)

    @property
    def warnings(self) -> tuple[Remark, ...]:
        """Those that no comment suppresses."""
        found = (remark for remark in self.remarks if remark.severity is Severity.WARNING)
        return tuple(remark for remark in found if not remark.suppressed)
