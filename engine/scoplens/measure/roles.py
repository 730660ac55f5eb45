"""Says what each integer parameter is for, from where it stands in bounds and subscripts.

    for (y = 0; y < h; y++)            // h is a size
      for (k = 0; k < taps; k++)       // taps is a window
        out[y] += in[(y + k) * ld];    // ld is a leading dimension

Names only settle what the structure leaves open.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import permutations

from scoplens.evolution.atoms import Applied, InductionVariable, Select, atoms_under, operands_of
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.ir.types import TypeKind
from scoplens.measure.model import InputNumber, Nest, Workload


class InputRole(Enum):
    SIZE = auto()
    REPEATS = auto()
    """It bounds only loops whose counters are in no subscript, as time steps do."""
    LEADING = auto()
    """It multiplies a counter and bounds no loop."""
    WINDOW = auto()
    TAPS = auto()
    """A window in one dimension."""
    BLOCK = auto()
    """A loop's step, and the bound of a loop inside."""
    GROUPS = auto()
    """It divides a bound."""
    UNIT = auto()
    """A stride, a padding or a flag."""
    OFFSET = auto()
    DATA = auto()


_STRIDE = re.compile(r"stride|step$|dilat|^inc|^s[hwxy]?$", re.I)
_PADDING = re.compile(r"pad|border|halo|margin|ghost", re.I)
_WINDOW = re.compile(r"^[kf]_?([hwxy]|size|len)?$|kern|filt|win|tap|rad|pool", re.I)


def is_stride(parameter: InputNumber) -> bool:
    return _is_named(parameter, _STRIDE)


def _is_named(parameter: InputNumber, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(re.split(r"\.|->", parameter.name)[-1]))


def find_roles(model: Workload) -> dict[InputNumber, InputRole]:
    uses = _Occurrences(model)
    integers = (each for each in model.parameters.values() if each.type.kind is TypeKind.INTEGER)
    return {parameter: uses.role(parameter) for parameter in integers}


class _Occurrences:
    def __init__(self, model: Workload) -> None:
        self._parameters = model.parameters
        self._nests = {nest.counter: nest for nest in model.body.all_nests()}
        touches = list(model.body.all_touches())
        self._offsets = list(dict.fromkeys(touch.offset for touch in touches))
        self._lengthens: dict[Nest, set[InputNumber]] = {}
        self._shortens: set[InputNumber] = set()
        self._divides: set[InputNumber] = set()
        self._radii: set[InputNumber] = set()
        for nest in self._nests.values():
            self._read_bounds(nest)
        self._bounds = set[InputNumber]().union(*self._lengthens.values())
        self._steps = self._under(*(nest.step for nest in self._nests.values()))
        self._addressing = set(atoms_under(*self._offsets))
        self._addressed = self._under(*self._offsets)
        self._lengths = self._under(*(touch.size for touch in touches))
        self._tested = self._under(*model.tests)
        self._compared = self._under(*filter(_has_counter, model.tests))
        self._windows = dict(
            sorted(self._find_windows(), key=lambda each: each[1] is InputRole.WINDOW)
        )

    def role(self, parameter: InputNumber) -> InputRole:
        if parameter in self._steps:
            return InputRole.BLOCK if parameter in self._bounds else InputRole.UNIT
        if parameter in self._divides:
            return InputRole.UNIT if is_stride(parameter) else InputRole.GROUPS
        if parameter not in self._bounds and self._multiplies_counter(parameter):
            is_padding = _is_named(parameter, _PADDING)
            return InputRole.UNIT if is_padding else InputRole.LEADING
        if _is_named(parameter, _PADDING) and not self._is_only_bound(parameter):
            return InputRole.UNIT
        if parameter in self._windows:
            return self._windows[parameter]
        if parameter in self._bounds:
            if parameter in self._shortens | self._radii:
                return InputRole.WINDOW
            bounded = (nest for nest, each in self._lengthens.items() if parameter in each)
            is_size = any(nest.counter in self._addressing for nest in bounded)
            return InputRole.SIZE if is_size or parameter in self._addressed else InputRole.REPEATS
        if parameter in self._shortens:
            return InputRole.OFFSET
        if parameter in self._compared or parameter in self._lengths or self._is_modulus(parameter):
            return InputRole.SIZE
        if parameter in self._addressed:
            return InputRole.OFFSET
        return InputRole.UNIT if parameter in self._tested else InputRole.DATA

    def _read_bounds(self, nest: Nest) -> None:
        signs = {
            signed
            for limit in nest.limits
            for signed in self._signs(limit.rest + limit.factor * nest.start, 1)
        }
        self._lengthens[nest] = {each for each, sign in signs if sign > 0}
        lowers_start = {each for each, sign in self._signs(nest.start, 1) if sign < 0}
        raises_end = {
            each for limit in nest.limits for each, sign in self._signs(limit.rest, 1) if sign > 0
        }
        if (nest.step.constant or 0) > 0:
            self._radii |= lowers_start & raises_end
        self._shortens |= {each for each, sign in signs if sign < 0} - self._lengthens[nest]
        self._divides |= {each for each, sign in signs if sign == 0}

    def _signs(self, poly: Poly, sign: int) -> Iterator[tuple[InputNumber, int]]:
        """Whether `poly` rises or falls with each parameter; 0 for a divisor."""
        for monomial, coefficient in poly.terms.items():
            direction = sign if coefficient > 0 else -sign
            for atom in monomial:
                match atom:
                    case _ if atom in self._parameters:
                        yield self._parameters[atom], direction
                    case Applied(opcode="/", operands=(dividend, divisor)):
                        yield from self._signs(dividend, direction)
                        yield from self._signs(divisor, 0)
                    case Select():
                        yield from self._signs(atom.if_true, direction)
                        yield from self._signs(atom.if_false, direction)
                    case _:
                        for operand in operands_of(atom):
                            yield from self._signs(operand, direction)

    def _find_windows(self) -> Iterator[tuple[InputNumber, InputRole]]:
        """Of two counters that are added in one dimension, one slides over a window."""
        for offset in self._offsets:
            counters = [atom for atom in offset.atoms() if isinstance(atom, InductionVariable)]
            found = {
                inner: self._lengthens[self._nests[inner]] - self._lengthens[self._nests[outer]]
                for outer, inner in permutations(counters, 2)
                if self._slides(offset, self._nests[outer], self._nests[inner])
            }
            role = InputRole.WINDOW if len(found) > 1 else InputRole.TAPS
            yield from ((parameter, role) for each in found.values() for parameter in each)

    def _slides(self, offset: Poly, position: Nest, window: Nest) -> bool:
        def unstrided(atom: Atom) -> Poly:
            parameter = self._parameters.get(atom)
            is_unit = parameter and is_stride(parameter) and parameter not in self._bounds
            return Poly.of(1 if is_unit and self._is_small_stride(atom, window) else atom)

        first, second = (
            offset.factor_of(nest.counter).substitute(unstrided) for nest in (position, window)
        )
        if first not in (second, -second) or not self._lengthens[position]:
            return False
        likeness = [
            (bool(bounds & self._shortens), any(_is_named(each, _WINDOW) for each in bounds), depth)
            for nest in (position, window)
            for bounds, depth in [(self._lengthens[nest], nest.counter.depth)]
        ]
        return likeness[0] < likeness[1]

    def _is_small_stride(self, stride: Atom, window: Nest) -> bool:
        """In `y * stride + x` it may just as well be the length of a row."""
        bounds = self._lengthens[window]
        return (
            self._parameters[stride] in self._divides
            or bool(bounds & self._shortens)
            or any(_is_named(each, _WINDOW) for each in bounds)
        )

    def _multiplies_counter(self, parameter: InputNumber) -> bool:
        return any(
            _has_counter(offset.factor_of(atom))
            for offset in self._offsets
            for atom in offset.atoms()
            if self._parameters.get(atom) is parameter
        )

    def _is_only_bound(self, parameter: InputNumber) -> bool:
        return {parameter} in self._lengthens.values()

    def _is_modulus(self, parameter: InputNumber) -> bool:
        divisions = (atom for atom in self._addressing if isinstance(atom, Applied))
        return any(parameter in self._under(*each.operands[1:]) for each in divisions)

    def _under(self, *polys: Poly) -> set[InputNumber]:
        return {self._parameters[atom] for atom in atoms_under(*polys) if atom in self._parameters}


def _has_counter(poly: Poly) -> bool:
    return any(isinstance(atom, InductionVariable) for atom in atoms_under(poly))
