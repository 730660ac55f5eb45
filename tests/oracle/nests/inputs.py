"""Calls of a kernel: sizes for which it stays in bounds, and arrays no longer than it needs."""

from itertools import permutations
from math import prod

from tests.oracle.nests.affine import affine
from tests.oracle.nests.tree import Layout, Loop, greatest, least, walk
from tests.oracle.program import Input

_SMALL = (0, 1, 1, 2, 3, 4, 5)
_MIDDLE = (6, 7, 8, 9, 10, 11, 12, 13, 15, 16, 17, 19)
_LARGE = (18, 19, 20, 23, 24, 33, 37)
_HUGE = (65, 67, 70, 97, 130, 259)
_MOST_ITERATIONS = 60_000


class OutOfBounds(Exception):
    pass


def inputs(printer, has_large_tiles, constants):
    """None at all unless the kernel is defined for sizes that fill several small tiles."""
    calls = _Calls(printer, _MOST_ITERATIONS * (12 if has_large_tiles else 1), constants)
    roomy = [calls.call(_MIDDLE), calls.call(_MIDDLE)]
    if not all(roomy):
        return ()
    others = [
        calls.call(_LARGE),
        calls.call(_MIDDLE + _LARGE),
        calls.call(_HUGE + _LARGE) if has_large_tiles else None,
        calls.call(_SMALL),
        calls.call((0, 7, 9)),
        calls.call((1, 2, 7, 9)),
        calls.call(_SMALL + _MIDDLE),
        *(calls.call(_MIDDLE, overlaps=True) for _ in range(3)),
    ]
    return tuple(dict.fromkeys(filter(None, roomy + others)))


class _Calls:
    def __init__(self, printer, most_iterations, constants):
        self.constants = constants
        self.printer, self.kernel = printer, printer.kernel
        self.most_iterations = most_iterations
        self.loops = [(n, around) for n, _, around in walk(self.kernel.body) if isinstance(n, Loop)]

    def call(self, choices, overlaps=False):
        for attempt in range(5):
            sizes = self._sizes(choices, are_equal=attempt > 2 or self.kernel.chance(0.15))
            try:
                spans = self._spans(sizes)
            except OutOfBounds:
                continue
            return self._written_out(sizes, spans, overlaps)
        return None

    def _sizes(self, choices, are_equal):
        k, common = self.kernel, self.kernel.pick(*choices)
        names = [name for size in k.sizes for name, _ in size.terms if name not in self.constants]
        sizes = {name: common if are_equal else k.pick(*choices) for name in names}
        if choices is _SMALL and names and k.size_type in ("int", "long") and k.chance(0.2):
            sizes[k.pick(*names)] = -3
        sizes |= {"steps": min(k.pick(*choices), k.pick(2, 7, 11, 40)), **self.constants}
        for name, row in k.strides.items():
            sizes[name] = max(0, row.at(sizes).constant + k.pick(0, 0, 0, 1, 3, -1, -4))
        return sizes

    def _spans(self, sizes):
        """For each array that is touched, the range of its elements that must exist."""
        running, iterations = {(): 1}, 0
        for loop, around in self.loops:
            if around in running:
                self._check_unsigned(loop, around, sizes)
                if (trips := greatest(loop.end - loop.first, around, sizes)) > 0:
                    running[*around, loop] = running[around] * trips
                    iterations = max(iterations, running[around] * trips)
        if iterations > self.most_iterations:
            raise OutOfBounds
        for array in self.kernel.arrays:
            if array.layout is not Layout.FLAT and min(_extents(array, sizes)) < 1:
                raise OutOfBounds
        spans = {}
        for access in self.kernel.accesses:
            if access.loops in running:
                first, last = self._reach(access, sizes)
                old = spans.get(access.array, range(1))
                if access.array.layout is Layout.ROWS:
                    first, last = 0, prod(_extents(access.array, sizes)) - 1
                spans[access.array] = range(min(old.start, first), max(old.stop, last + 1))
        return spans

    def _check_unsigned(self, loop, around, sizes):
        if self.kernel.is_unsigned:
            end = loop.end
            if not self.printer.subtracts_from_end and loop.step > 0:
                end -= min(end.constant, 0)
            if min(least(bound, around, sizes) for bound in (loop.first, end)) < 0:
                raise OutOfBounds

    def _reach(self, access, sizes):
        if not access.edges:
            return self._bounds(access, access.subscripts, sizes)
        shape = access.array.shape
        if min(size.at(sizes).constant for size in shape) < 1:
            raise OutOfBounds
        axes = list(zip(access.subscripts, shape, strict=True))
        firsts = [affine(0) if subscript.constant else subscript for subscript, _ in axes]
        lasts = [size - 1 if subscript.constant else subscript for subscript, size in axes]
        return self._bounds(access, firsts, sizes)[0], self._bounds(access, lasts, sizes)[1]

    def _bounds(self, access, subscripts, sizes):
        array, offset = access.array, affine(0)
        for axis, extent in enumerate(_extents(array, sizes)):
            subscript = subscripts[axis]
            offset = offset * extent + subscript
            is_free = array.layout is Layout.FLAT or (axis == 0 and array.is_parameter)
            is_free = is_free and array.layout is not Layout.ROWS
            if not is_free and greatest(subscript, access.loops, sizes) >= extent:
                raise OutOfBounds
            may_be_negative = is_free and not self.kernel.is_unsigned
            if not may_be_negative and least(subscript, access.loops, sizes) < 0:
                raise OutOfBounds
        return least(offset, access.loops, sizes), greatest(offset, access.loops, sizes)

    def _written_out(self, sizes, spans, overlaps):
        arrays = self.printer.arrays
        places = {array: (array, 0) for array in arrays if array in spans}
        shared = []
        for part, (whole, start) in self.kernel.parts.items():
            places[whole] = whole, 0
            spans = {whole: range(1), part: range(1)} | spans
            shared.append((part, whole, sizes[start]))
        has_rows = any(array.layout is Layout.ROWS for array in places)
        is_flawed = overlaps and has_rows and self.kernel.chance(0.6)
        if overlaps and not is_flawed:
            if shared or not (overlap := self._overlap(sizes, spans)):
                return None
            shared.append(overlap)
        for guest, host, shift in shared:
            places[guest] = host, shift
            first, stop = spans[guest].start + shift, spans[guest].stop + shift
            spans[host] = range(min(spans[host].start, first), max(spans[host].stop, stop))
        lines, arguments = [], [str(sizes[name]) for name in self.printer.sizes]
        arguments += ["2" if self.kernel.element == "int" else "0.43"] * self.printer.has_alpha
        for array in (array for array in arrays if array not in self.kernel.parts):
            host, shift = places.get(array, (None, 0))
            name, kind = array.name, f"KIND({array.element})"
            if not array.is_parameter:
                lines.append(f'fill("{name}", {kind}, {prod(_extents(array, sizes))}, {name});')
                continue
            if host is array:
                made = f'fill("{name}", {kind}, {len(spans[array])}, 0)'
                lines.append(f"{array.element} *{name} = {made};")
            at = host and affine(host.name) + (shift - spans[host].start)
            argument = f"(void *){at.operand}" if at else "0"
            if at and array.layout is Layout.ROWS:
                argument = self._table(array, sizes, argument, is_flawed)
            arguments.append(argument)
        lines.append(f"kernel_{self.kernel.seed}({', '.join(arguments)});")
        return Input(" ".join(lines), disjoint=not overlaps)

    def _table(self, array, sizes, block, is_flawed):
        """C that cuts a block into rows, and those into planes."""
        k, extents, size = self.kernel, _extents(array, sizes), f"sizeof({array.element})"
        while len(extents) > 1:
            pitch, order = extents.pop(), k.pick("RISING", "FALLING", "ROTATED")
            if is_flawed and k.chance(0.6):
                pitch, order = k.pick((pitch - 1, order), (pitch, "REPEATED"))
            block, size = (
                f"cut({block}, {pitch} * {size}, {prod(extents)}, {order})",
                "sizeof(void *)",
            )
        return block

    def _overlap(self, sizes, spans):
        """Two parameters, and how far the first starts after the second."""
        k = self.kernel
        free = [a for a in self.printer.arrays if a in spans and a.is_parameter]
        pairs = [
            (guest, host)
            for guest, host in permutations(free, 2)
            if guest.element == host.element and not (guest.is_restrict or host.is_restrict)
            if _row(guest, sizes) == _row(host, sizes)
        ]
        if not pairs:
            return None
        guest, host = k.pick(*pairs)
        grazing = spans[host].stop - 1 - spans[guest].start
        row = prod(_extents(host, sizes)[1:])
        shift = k.pick(0, 0, 1, 2, row, row + 1, grazing, grazing, grazing + 1, grazing // 2)
        # Compilers take it that rows of one type are the same or apart.
        return guest, host, shift - shift % prod(_row(host, sizes))


def _extents(array, sizes):
    return [extent.at(sizes).constant for extent in array.extents]


def _row(array, sizes):
    return [] if array.layout in (Layout.FLAT, Layout.ROWS) else _extents(array, sizes)[1:]
