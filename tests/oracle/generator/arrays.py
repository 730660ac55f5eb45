"""Arrays in all the ways that C programs spell them, and subscripts that nearly collide."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.oracle.generator.kernel import Level
from tests.oracle.program import view_type

ROW_LENGTH = 12


@dataclass(frozen=True)
class Base:
    """A pointer or array of one dimension."""

    text: str
    element: str


@dataclass(frozen=True)
class Array:
    element: str
    levels: tuple[Level, ...]
    """The loop that each dimension follows."""
    spell: Callable
    """Makes an lvalue of a subscript for each dimension."""
    home: tuple[str, ...]
    """The subscripts that most accesses use. Others differ from them a little."""
    bounded: bool
    """Whether a negative subscript would leave it."""
    needs: frozenset
    """The loops whose counters its subscripts name."""


def element(scene, writes=False):
    """An array element, and its type."""
    kernel = scene.kernel
    usable = [array for array in kernel.arrays if array.needs <= set(scene.levels)]
    if writes and kernel.chance(0.88):
        usable = [array for array in usable if len(array.levels) == len(scene.levels)]
    if usable and kernel.chance(0.42 + 0.14 * len(usable)):
        array = kernel.rng.choice(usable)
    else:
        array = _new_array(scene, writes)
        kernel.arrays.append(array)
    subscripts = list(array.home)
    if kernel.chance(0.12 if writes else 0.3):
        which = kernel.rng.randrange(len(subscripts))
        subscripts[which] = _nearby(scene, array, which)
    return array.spell(*subscripts), array.element


def base(scene, kind=None):
    """Some base of one dimension, new while there are few."""
    kernel = scene.kernel
    usable = [old for old in kernel.bases if kind in (None, old.element)]
    if usable and kernel.chance(0.9 if len(kernel.bases) >= 3 else 0.12):
        return kernel.rng.choice(usable)
    kind = kind or kernel.element()
    wholes = [old.text for old in usable if old.element == kind]
    forms = {"parameter": 70, "member": 14, "global array": 9, "global": 7}
    match kernel.weighted(forms | {"part": 12 if wholes else 0}):
        case "part":
            start = f"{kernel.pick(*wholes)} + {kernel.pick(0, 1, 4, 10, 11, 40)}"
            text = kernel.local(f"{kind} *", "part", start)
        case "parameter":
            text = kernel.pointer(kind)
        case "member":
            text = kernel.view(kind) + "data"
        case "global array":
            text = kernel.global_variable(kind, "table", "[400]")
            kernel.targets += [(kind, f"&{text}[{at}]") for at in (0, 1, 2)]
        case _:
            text = kernel.global_variable(f"{kind} *", "base")
            kernel.buffer(text, kind)
    kernel.bases.append(Base(text, kind))
    return kernel.bases[-1]


def flat_index(scene):
    """An index that differs for each iteration of the enclosing loops, or nearly so."""
    return _flatten([level.index for level in scene.levels], _strides(scene, scene.levels))


def group(text):
    return f"({text})" if " " in text else text


def _new_array(scene, writes):
    kernel = scene.kernel
    levels = list(scene.levels)
    if len(levels) > 1 and kernel.chance(0.1 if writes else 0.4):
        levels.pop(kernel.rng.randrange(len(levels)))
    if kernel.chance(0.12):
        kernel.rng.shuffle(levels)
    makers = {_flattened: 60, _of_structures: 5}
    if len(levels) == 2:
        makers |= {_fixed: 16, _variable_length: 12, row_table: 4, _through_macro: 5}
        makers |= {_through_helper: 7}
    elif len(levels) == 3:
        makers |= {_fixed: 14, _variable_length: 8}
    kind, spell, bounded = kernel.weighted(makers)(scene, levels)
    home = [level.index for level in levels]
    if bounded and kernel.chance(0.3):
        home = [f"{index} + 1" for index in home]
    elif not bounded and kernel.chance(0.25 if len(levels) == 1 else 0.06):
        which = kernel.rng.randrange(len(levels))
        home[which] = _subscript(scene, levels[which])
    named = (each for each in scene.levels if re.search(_as_word(each.index), " ".join(home)))
    return Array(kind, tuple(levels), spell, tuple(home), bounded, frozenset((*levels, *named)))


def _as_word(text):
    return rf"(?<!\w){re.escape(text)}(?!\w)"


def _strides(scene, levels):
    kernel = scene.kernel
    strides = []
    for level in levels[1:]:
        match kernel.weighted({"extent": 68, "leading": 16, "halo": 8, "fixed": 5, "short": 3}):
            case "extent":
                strides.append(level.extent)
            case "leading":
                strides.append(kernel.leading())
            case "halo":
                strides.append(f"({level.extent} + {kernel.pick(1, 2, 2)})")
            case "fixed":
                strides.append(kernel.pick("3", "4", "8"))
            case _:
                strides.append(f"({level.extent} - 1)")
    return strides


def _flatten(subscripts, strides, expanded=False):
    if expanded:
        parts = [[group(part), *strides[at:]] for at, part in enumerate(subscripts)]
        return " + ".join(" * ".join(factors) for factors in parts)
    text = subscripts[0]
    for subscript, stride in zip(subscripts[1:], strides, strict=True):
        text = f"{group(text)} * {stride} + {subscript}"
    return text


def _flattened(scene, levels):
    start, strides = base(scene), _strides(scene, levels)

    def spell(*subscripts):
        index = _flatten(subscripts, strides, expanded=scene.kernel.chance(0.25))
        if strides and scene.kernel.chance(0.1):
            row, step = subscripts[0], " * ".join(strides)
            edge = scene.kernel.pick(index, index, f"{index} + {step}", f"{index} + 1")
            index = f"{row} <= 0 ? {edge} : {index} - {step}"
        return f"{start.text}[{index}]"

    return start.element, spell, start.text.startswith("table")


def _of_structures(scene, levels):
    kernel = scene.kernel
    name, strides = kernel.pointer("struct point", stem="pts"), _strides(scene, levels)
    kind, members = kernel.pick(
        ("float", ("x", "y")), ("int", ("tag",)), ("short", ("pair[0]", "pair[1]"))
    )
    return kind, lambda *at: f"{name}[{_flatten(at, strides)}].{kernel.pick(*members)}", False


def _indexed(name):
    return lambda *subscripts: name + "".join(f"[{subscript}]" for subscript in subscripts)


def _fixed(scene, levels):
    kernel = scene.kernel
    kind, length = kernel.element(), f"[{ROW_LENGTH if len(levels) == 2 else 8}]"
    if kernel.chance(0.35):
        name = kernel.global_variable(kind, "grid", length * len(levels))
    else:
        name = kernel.pointer(kind, length * (len(levels) - 1), stem="mat")
    return kind, _indexed(name), True


def _variable_length(scene, levels):
    kernel = scene.kernel
    kind, width = kernel.element(), kernel.number("w", "width", "int")
    return kind, _indexed(kernel.pointer(kind, f"[{width}]" * (len(levels) - 1), "vla")), True


def row_table(scene, _):
    kernel = scene.kernel
    kind, name, table = kernel.element(), kernel.fresh("rows"), kernel.file_name("row_table")
    kernel.storage.append(f"{kind} *{table}[7];")
    kernel.parameters[name], kernel.arguments[name] = f"{kind} **{name}", table
    for row in range(7):
        kernel.buffer(f"{table}[{row}]", kind)
    return kind, _indexed(name), True


def _through_macro(scene, levels):
    start, (stride,) = base(scene), _strides(scene, levels)
    return start.element, lambda row, column: f"AT({start.text}, {row}, {column}, {stride})", False


def _through_helper(scene, _):
    kernel = scene.kernel
    kind = kernel.element()
    prefix = kernel.view(kind)
    argument = f"*{prefix[:-2]}" if prefix.endswith("->") else prefix[:-1]
    name = kernel.helper(
        "cell",
        f"static {kind} *NAME({view_type(kind)} v, int row, int column) {{",
        *(["  assert(column < v.ld);"] if kernel.chance(0.4) else []),
        "  return &v.data[row * v.ld + column];",
        "}",
    )
    return kind, lambda row, column: f"(*{name}({argument}, {row}, {column}))", False


def _nearby(scene, array, which):
    kernel, home, level = scene.kernel, array.home[which], array.levels[which]
    if array.bounded:
        others = [other.index for other in scene.levels]
        return kernel.pick(f"{home} + 1", level.index, f"{home} + 2", kernel.pick("0", *others))
    if kernel.chance(0.55):
        return f"{home} {kernel.pick('+ 1', '- 1', '+ 1', '- 1', '+ 2', '- 2', '+ 3', '- 4')}"
    return _subscript(scene, level)


def _subscript(scene, level):
    kernel, i, n = scene.kernel, level.index, level.extent
    small = kernel.pick(2, 2, 3, 4)
    other = kernel.pick(*scene.levels).index
    pattern = kernel.weighted({
        f"{small} * {i}": 10,
        f"{small} * {i} + {kernel.pick(1, small - 1, small)}": 10,
        f"{i} + K": 10,
        f"{i} - K": 3,
        f"{i} + {n}": 5,
        f"{i} + {n} - 1": 4,
        f"{n} - 1 - {i}": 6,
        f"2 * {n} - {kernel.pick(1, 2)} - {i}": 3,
        f"{i} * K": 3,
        f"{i} / {small}": 3,
        f"{i} % {kernel.pick(2, 4, 8)}": 3,
        f"({i} - {small}) / 2": 1,
        f"({i} - K) % {small}": 1,
        f"({i} + 1) % {n}": 1,
        f"{i} / 2 + {i} % 2 * {n}": 1,
        f"({i} >> 1)": 2,
        f"(({i} - 3) >> 1)": 1,
        f"({i} << 1)": 2,
        f"({i} & {kernel.pick('3', '7', '~1', '6')})": 3,
        f"({i} {kernel.pick('^', '|')} 1)": 2,
        f"MIN({i}, CAP)": 2,
        f"MAX({i} - 1, 0)": 1,
        f"({i} > 0 ? {i} - 1 : {kernel.pick('0', f'{n} - 1')})": 2,
        f"({i} + 1 < {n} ? {i} + 1 : {kernel.pick('0', i)})": 2,
        f"({i} < CAP ? {i} : {i} {kernel.pick('+', '-')} 1)": 2,
        f"(unsigned char)({i} + K)": 2,
        f"(unsigned char)({i} * {kernel.pick(64, 128, 65)})": 2,
        f"(signed char)({i} + 125)": 1,
        f"({i} * 1073741824u >> 30)": 1,
        f"{i} + {other}": 3,
        f"{i} * {i}": 1,
        other: 3,
        kernel.pick("0", "1", n, f"{n} - 1", "K", "-1"): 7,
        f"INDEX[{i}]": 2,
    })  # fmt: skip
    return filled(scene, pattern)


def filled(scene, pattern):
    """Declares the parameters that a pattern names in capitals."""
    kernel = scene.kernel
    if "K" in pattern:
        pattern = pattern.replace("K", kernel.offset())
    if "CAP" in pattern:
        pattern = pattern.replace("CAP", kernel.limit())
    if "INDEX" in pattern:
        pattern = pattern.replace("INDEX", base(scene, kernel.pick("int", "unsigned char")).text)
    return pattern
