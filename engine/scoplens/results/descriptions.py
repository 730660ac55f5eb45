"""The polyhedral model of a loop as text, for hover and `show`."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.results.places import Position, Span
from scoplens.results.reports import LoopReport, Remark


@dataclass(frozen=True, slots=True)
class AccessDescription:
    span: Span
    text: str
    """As in the source, such as `a[i * m + j]`."""
    writes: bool
    exact: bool
    """False where the relation only says what may be touched."""
    relation: str

    @property
    def verb(self) -> str:
        """Such as `reads` or `may write`."""
        verb = "write" if self.writes else "read"
        return f"{verb}s" if self.exact else f"may {verb}"


@dataclass(frozen=True, slots=True)
class StatementDescription:
    name: str
    position: Position
    domain: str
    schedule: str
    accesses: tuple[AccessDescription, ...]


@dataclass(frozen=True, slots=True)
class ScopDescription:
    """Sets and relations are in isl's notation."""

    context: str
    arrays: tuple[str, ...]
    """As C-like declarations, such as `float a[*][m]`."""
    statements: tuple[StatementDescription, ...]
    ast: str
    """isl's AST as C, with a comment on each loop."""


@dataclass(frozen=True, slots=True)
class TileDescription:
    """Runs of `size` values of a function of the counters, from its least value on."""

    factors: tuple[int, ...]
    constant: int
    size: int
    is_block: bool
    """Whether it is meant for registers, and not for a cache."""


@dataclass(frozen=True, slots=True)
class NewStatementDescription:
    name: str
    position: Position
    counters: tuple[str, ...]
    """From the region's outermost loop inwards."""
    schedule: str
    """With several entries if its instances are divided; the AST says how."""
    tiles: tuple[TileDescription, ...]


@dataclass(frozen=True, slots=True)
class TransformDescription:
    """What `optimize` would make of a region."""

    summary: str
    """Such as `tiles 'i' and uses threads`."""
    nests: tuple[Span, ...]
    statements: tuple[NewStatementDescription, ...]
    ast: str


@dataclass(frozen=True, slots=True)
class Description:
    """What there is to say about one place in a file."""

    span: Span
    """The loop's keyword, or the access."""
    loop: LoopReport
    """The innermost loop at that place."""
    remarks: tuple[Remark, ...]
    scop: ScopDescription | None
    """None if the loop could not be modelled at all."""
    access: AccessDescription | None
    """The access at that place, if there is one."""
    transform: TransformDescription | None = None
    """For the region that the loop lies in."""
    is_settled_by_callers: bool = False
    """Whether the promise `--whole-program` is known to make the loop parallel."""
