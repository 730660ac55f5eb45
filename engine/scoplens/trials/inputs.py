"""Chooses what a function is given, as a trial run asks for it, and knows how C writes each part.

Every pointer leads to an object of its own, so distinct pointers never overlap.
"""

from __future__ import annotations

from collections.abc import Sized
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from random import Random

from scoplens.evolution.polynomials import Poly
from scoplens.ir.metadata import DebugVariable, TypeCategory
from scoplens.ir.types import IRType, TypeKind
from scoplens.scop.lvalues import Lvalue, Pointer, Search
from scoplens.trials.memory import Bytes, Filling, Storage
from scoplens.trials.values import PRIME, Datum, Location, Number, Stopped, real

_FAR = 1 << 62


@dataclass(frozen=True, slots=True)
class Recipe:
    """What one run chooses from. Settings are variables and members; data are arrays' elements."""

    settings: tuple[int, ...]
    """They are taken in turn, and all else at random."""
    data: tuple[int, ...]
    real_settings: tuple[float, float]
    real_data: tuple[float, float]
    in_callees: int | None = None
    """For a setting that a callee is the first to read. A small one keeps the run short."""


RECIPES = (
    Recipe((2,), (1,), (0.25, 0.25), (0.5, 1.5), in_callees=1),
    Recipe((3,), (0, 1, 2), (4, 4), (0.125, 1)),
    Recipe((1, 5, 3, 2, 4), (-1, 0, 1, 2, 3, 4), (0.5, 1), (-2, 2)),
    Recipe((4, 3, 0, 2, 3, 0, 1), (0, 1, 2, 3), (0.125, 2), (0.125, 2)),
)


@dataclass(eq=False)
class InputScalar:
    """One scalar of the input."""

    origin: InputObject
    offset: int
    type: IRType
    value: Datum
    moment: int
    """How many touches the run had made when it was chosen."""

    @cached_property
    def place(self) -> Lvalue | None:
        return self.origin.place(self.offset, self.type)


@dataclass(eq=False)
class InputObject:
    """An object of the input: a parameter, a global, or what a given pointer leads to."""

    inputs: TrialInputs
    storage: Storage
    source: DebugVariable | InputScalar
    chosen: Bytes = field(default_factory=Bytes)

    def place(self, offset: int, type_: IRType) -> Lvalue | None:
        if isinstance(self.source, DebugVariable):
            return part_of(self.source, offset, type_)
        if (holder := self.source.place) is None:
            return None
        pointer = Pointer(holder.text, holder.type.target(), Poly.of(offset))
        found = Search(type_, _subscript, None).reached([pointer])
        return found[0] if found and not found[0].is_cast else None

    def scalar(self, offset: int, type_: IRType) -> Datum:
        if not self.chosen.within(offset, type_.size):
            self.chosen.write(offset, type_.size, self.inputs.choose(self, offset, type_))
        value = self.chosen.read(offset, type_)
        if isinstance(value, Bytes):
            raise Stopped
        return value


def part_of(variable: DebugVariable, offset: int, type_: IRType) -> Lvalue | None:
    whole = Lvalue(variable.name, variable.type)
    return Search(type_, _subscript, None).inside(whole, Poly.of(offset)) if variable.name else None


def _subscript(index: Poly) -> str:
    return str(index.offset)


class TrialInputs:
    def __init__(self, recipe: Recipe, touches: Sized, calls: Sized) -> None:
        self.given: list[InputScalar] = []
        self.origins: dict[Storage, InputObject] = {}
        self._recipe = recipe
        self._touches = touches
        self._calls = calls
        self._random = Random(0)
        self._settings = cycle(recipe.settings)

    def provide(self, storage: Storage, source: DebugVariable | InputScalar) -> None:
        origin = self.origins[storage] = InputObject(self, storage, source)
        storage.contents = Bytes(fillings=[Filling(-_FAR, _FAR, origin.scalar)])

    def choose(self, origin: InputObject, offset: int, type_: IRType) -> Datum:
        given = InputScalar(origin, offset, type_, Number(0), len(self._touches))
        self.given.append(given)
        if type_.kind is TypeKind.POINTER:
            given.value = Location(target := Storage(None))
            self.provide(target, given)
            return given.value
        place = given.place
        given.value = self.number(type_, is_data=place is None or place.text.endswith("]"))
        if isinstance(given.value, Number) and not (
            place and place.type.form is TypeCategory.SIGNED
        ):
            is_wide = place is not None and place.type.form is TypeCategory.UNSIGNED
            value = abs(given.value.value)
            given.value = given.value._replace(value=value if is_wide else min(value, 1))
        return given.value

    def number(self, type_: IRType, *, is_data: bool) -> Number | float:
        recipe, share = self._recipe, self._random.random()
        if type_.kind is TypeKind.FLOAT:
            low, high = recipe.real_data if is_data else recipe.real_settings
            return real(float, [low + (high - low) * share], type_)
        if is_data:
            value = recipe.data[int(share * len(recipe.data))]
        else:
            value = recipe.in_callees if self._calls and recipe.in_callees else next(self._settings)
        return Number(value, int(self._random.random() * PRIME))
