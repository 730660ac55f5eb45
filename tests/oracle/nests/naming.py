"""Gives names to a finished kernel's offsets, steps, moduli and tests, and to parts of arrays."""

import re
from itertools import permutations

from tests.oracle.nests.affine import affine
from tests.oracle.nests.tree import Layout, Loop, Statement, walk

_COUNTED_ALIKE = {
    "int": ("long", "short"),
    "long": ("int",),
    "unsigned": ("size_t",),
    "size_t": ("unsigned",),
}


def other_types(kind, role):
    """The inputs stay in bounds only if no counter or size gains or loses its sign."""
    if kind in ("float", "double"):
        return ("double" if kind == "float" else "float",)
    if role == "element":
        return ("long",) if kind == "int" else ()
    return _COUNTED_ALIKE.get(kind, ())


def name_numbers(k):
    nodes = [node for node, _, _ in walk(k.body)]
    loops = [node for node in nodes if isinstance(node, Loop)]
    if k.chance(0.1):
        _name_a_part(k)
    if k.has_unset_elements:
        return
    if k.chance(0.2):
        _name_offsets(k, loops)
    for loop in loops:
        if loop.step > 0 and k.chance(0.03 if loop.step == 1 else 0.6):
            loop.named_step = k.names.constant("STEP", loop.step, (1, 2, 3, 5))
    if k.chance(0.1):
        access = k.pick(*k.accesses)
        access.subscripts[-1] += k.names.constant("OFFSET", 0, (1, 2, -1))
    for statement in nodes:
        if isinstance(statement, Statement):
            statement.text = _named(k, r"(?<=% )101", statement.text, "MODULUS")
            if statement.condition:
                statement.condition = _named(
                    k, r"(?<=[%<>] )\d+$|(?<=% )\d", statement.condition, "C"
                )


def _named(k, pattern, text, stem):
    def name(match):
        value = int(match[0])
        return k.names.constant(stem, value, (value + 1, value + 2)) if k.chance(0.4) else match[0]

    return re.sub(pattern, name, text)


def _name_offsets(k, loops):
    """Most of the 1s in subscripts and bounds become a stencil's radius."""
    radius = affine(k.names.constant("RADIUS", 1, (0, 2, 2, 3)))
    share = k.pick(1, 1, 0.6)

    def named(value):
        if abs(value.constant) == 1 and k.chance(share):
            return value - value.constant + radius * value.constant
        return value

    for access in k.accesses:
        access.subscripts = list(map(named, access.subscripts))
    for loop in loops:
        loop.first, loop.end = named(loop.first), named(loop.end)


def _name_a_part(k):
    """One array becomes a local pointer into another."""
    flat = [array for array in k.arrays if array.layout is Layout.FLAT and not array.is_restrict]
    if pairs := [pair for pair in permutations(flat, 2) if pair[0].element == pair[1].element]:
        part, whole = k.pick(*pairs)
        start = k.names.constant("START", k.pick(0, 1, 8000, 8000), (0, 1, 2, 20, 8000))
        k.parts[part] = whole, start
        k.locals.insert(0, f"{part.element} *{part.name} = {whole.name} + {start};")
