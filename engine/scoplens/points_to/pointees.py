"""What a pointer may point to, and which pointers each piece of memory may hold.

Time and subscripts are left out: an array is one place, and holds all that was ever stored in it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache

from scoplens.graphs import reachable
from scoplens.points_to.sources import SourceFile
from scoplens.syntax.nodes import Variable

_LONGEST_PATH = 4
_LONGEST_CHAIN = 3


@dataclass(frozen=True, slots=True)
class VariableRoot:
    """A variable's storage. `frame` tells apart the calls of its function."""

    variable: Variable
    frame: Hashable = None
    file: SourceFile | None = None
    """That of a `static` one."""


@dataclass(frozen=True, slots=True)
class Made:
    """What an expression makes: an allocation, a literal, or the result of unseen code."""

    maker: Hashable


@dataclass(frozen=True, slots=True)
class Beyond:
    """What a pointer points to, when code that is not followed has stored it."""

    pointer: MemoryLocation
    depth: int


@dataclass(frozen=True, slots=True)
class FunctionCode:
    name: str
    file: SourceFile
    """The one that names it."""


@dataclass(frozen=True, slots=True)
class Anywhere:
    """The target of a pointer that cannot be followed, such as one made from an integer."""


Root = VariableRoot | Made | Beyond | FunctionCode | Anywhere


@dataclass(frozen=True, slots=True)
class MemoryLocation:
    root: Root
    members: tuple[str, ...] = ()

    def member(self, *names: str) -> MemoryLocation:
        return MemoryLocation(self.root, (*self.members, *filter(None, names))[:_LONGEST_PATH])

    def beyond(self) -> MemoryLocation:
        if isinstance(self.root, Anywhere):
            return self
        depth = self.root.depth if isinstance(self.root, Beyond) else 0
        return (
            MemoryLocation(Beyond(self, depth + 1))
            if depth < _LONGEST_CHAIN
            else MemoryLocation(self.root)
        )


@dataclass(frozen=True, slots=True)
class PointerValue:
    """A pointer into `place`; or, if `is_copy`, a structure that was copied from there."""

    place: MemoryLocation
    based_on: frozenset[str] = frozenset()
    """The parameters that the pointer was computed from, in the sense of C's `restrict`."""
    is_copy: bool = False
    is_lone: bool = False
    """Whether it is the address of a member that is not an array."""

    def moved(self) -> PointerValue:
        """With an offset, `&v->x` leads to `v->y`."""
        if not self.is_lone:
            return self
        return replace(
            self, place=MemoryLocation(self.place.root, self.place.members[:-1]), is_lone=False
        )

    def unbased(self) -> PointerValue:
        return replace(self, based_on=frozenset()) if self.based_on else self


ANYWHERE = PointerValue(MemoryLocation(Anywhere()))


class PointsToGraph:
    def __init__(
        self, are_apart: Callable[[str, str], bool], on_load: Callable[[Root], None]
    ) -> None:
        """`are_apart` compares members; `on_load` hears of all that a pointer is read from."""
        self._are_apart = cache(are_apart)
        self._on_load = on_load
        self._held: dict[Root, dict[tuple[str, ...], set[PointerValue]]] = {}
        self.size = 0
        """Grows whenever something new is stored."""
        self.work = 0
        """How many stored values have been looked at."""

    def store(self, place: MemoryLocation, values: Iterable[PointerValue]) -> None:
        held = self._held.setdefault(place.root, {}).setdefault(place.members, set())
        before = len(held)
        held.update(values)
        self.size += len(held) - before

    def load(self, place: MemoryLocation, *, is_pointer: bool = True) -> set[PointerValue]:
        """The pointers that may be read from a place."""
        found: set[PointerValue] = set()
        seen, waiting = {place}, [place]
        while waiting:
            place = waiting.pop()
            found.update(self._stored_unseen(place))
            if is_pointer:
                self._on_load(place.root)
            for members, values in self._held.get(place.root, {}).items():
                if not self._paths_overlap(members, place.members):
                    continue
                self.work += len(values)
                found.update(value for value in values if not value.is_copy)
                inside = place.members[len(members) :]
                sources = {value.place.member(*inside) for value in values if value.is_copy}
                waiting += sources - seen
                seen |= sources
        return found

    def _stored_unseen(self, place: MemoryLocation) -> list[PointerValue]:
        """What code that is not followed may have put there."""
        return [] if _is_local_pointer(place) else [PointerValue(place.beyond())]

    def held_in(self, place: MemoryLocation) -> set[PointerValue]:
        """All that is stored anywhere in a place."""
        held = self._held.get(place.root, {})
        paths = (members for members in held if self._paths_overlap(members, place.members))
        return {value for members in paths for value in held[members]}

    def reached_from(self, roots: Iterable[Root]) -> list[Root]:
        return reachable(roots, lambda e: (v.place.root for v in self.held_in(MemoryLocation(e))))

    def holders(self) -> list[Root]:
        return list(self._held)

    def overlap(self, first: MemoryLocation, second: MemoryLocation) -> bool:
        match first.root, second.root:
            case (Anywhere(), other) | (other, Anywhere()):
                return not isinstance(other, VariableRoot) or not other.variable.type.is_pointer
            case Beyond(one), Beyond(two):
                same = self.overlap(one, two)
            case one_root, two_root:
                same = one_root == two_root
        return same and self._paths_overlap(first.members, second.members)

    def _paths_overlap(self, first: tuple[str, ...], second: tuple[str, ...]) -> bool:
        for one, two in zip(first, second, strict=False):
            if one != two:
                return not self._are_apart(one, two)
        return True


def _is_local_pointer(place: MemoryLocation) -> bool:
    root = place.root
    return (
        isinstance(root, VariableRoot) and root.frame is not None and root.variable.type.is_pointer
    )
