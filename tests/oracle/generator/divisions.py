"""Subscripts that divide by a variable, and variable-length arrays with sizes from memory."""

from tests.oracle.generator import arrays, values
from tests.oracle.generator.arrays import filled, group
from tests.oracle.generator.kernel import Number, braced


def periodic(scene):
    """Neighbours that wrap around, by a period that is mostly the loop's length."""
    kernel = scene.kernel
    target = arrays.base(scene)
    source = arrays.base(scene, target.element)

    def index(share):
        text = ""
        for level in scene.levels:
            own = _neighbour(scene, level) if kernel.chance(share) else level.index
            text = f"{group(text)} * {group(level.extent)} + {own}" if text else own
        return text

    written, read = index(0.6), index(0.6)
    return [f"{target.text}[{written}] = {source.text}[{kernel.pick(read, read, written)}] + 1;"]


def _neighbour(scene, level):
    kernel, i, n = scene.kernel, level.index, group(level.extent)
    pattern = kernel.weighted({
        f"({i} + 1) % {n}": 10,
        f"({i} + {n} - 1) % {n}": 8,
        f"({i} + K) % {n}": 6,
        f"(({i} - K) % {n} + {n}) % {n}": 4,
        f"(({i} - 1) % {n} < 0 ? ({i} - 1) % {n} + {n} : ({i} - 1) % {n})": 2,
        f"({i} + K) % CAP": 4,
        f"({i} - 1) % {n}": 3,
        f"({i} + 1) % ({n} {kernel.pick('+', '-')} 1)": 3,
        f"2 * {i} % {n}": 2,
        f"{i} {kernel.pick('/', '%')} CAP": 3,
        f"(K > 0 ? {i} % K : {i})": 2,
    })  # fmt: skip
    return filled(scene, pattern)


def decoded(scene):
    """One counter that stands for a row and a column, or nearly."""
    kernel, target = scene.kernel, arrays.base(scene)
    c = kernel.pick(*[scene.index] * 4, f"({scene.index} - K)", f"({scene.index} + 1)")
    ld = kernel.leading()
    pattern = kernel.weighted({
        f"{c} / CAP * {ld} + {c} % CAP": 10,
        f"{c} % CAP * {ld} + {c} / CAP": 8,
        f"{c} / CAP * CAP + {c} % CAP": 3,
        f"({c} - {c} / CAP * CAP) * {ld} + {c} / CAP": 4,
        f"2 * ({c} / CAP) * {ld} + 2 * ({c} % CAP) + {kernel.pick(0, 1, 2)}": 4,
        f"{c} / CAP * CAP + ({c} + 1) % CAP": 3,
        f"({c} % CAP * {ld} + {c} / CAP % {ld}) * 4 + {c} / (CAP * {ld})": 3,
        f"({c} / (CAP * {ld}) * {ld} + {c} / CAP % {ld}) * CAP + {c} % CAP": 2,
        f"{c} / CAP + {c} % CAP": 3,
        f"{c} / CAP * {ld} + {c} % {ld}": 2,
        f"{c} / (CAP + 1) * {ld} + {c} % CAP": 2,
    })  # fmt: skip
    element = f"{target.text}[{filled(scene, pattern)}]"
    return [f"{element} {kernel.pick('=', '+=')} {values.value(scene, target.element, 1)};"]


def scratch_grid(kernel):
    """Whole nests on a local array whose sizes are read again, and may have changed by then."""
    size = kernel.global_scalar("int", "side")
    kernel.numbers[size] = Number("size")
    kind, out = kernel.element(), kernel.fresh("out")
    out = kernel.pointer(kind, stem=out)
    grid, b, y, x = map(kernel.fresh, ("local_grid", "b_", "y_", "x_"))

    def sweep(statement, end):
        columns = [f"for (int {x} = 0; {x} < {end}; {x}++)", f"  {statement}"]
        return braced(f"for (int {y} = 0; {y} < 2; {y}++)", columns)

    element = f"{out}[({b} * 2 + {y}) * {size} + {x}]"
    body = [
        *sweep(f"{grid}[{y}][{x}] = {element} + {x};", kernel.pick(size, size, f"{size} - 1")),
        *sweep(f"{element} = {grid}[1 - {y}][{x}];", size),
    ]
    change = kernel.pick(
        [], [], [f"{size} -= 1;"], [f"{kernel.pointer('int', stem='knob')}[0] = 1;"]
    )
    return [
        f"{kind} {grid}[2][{size} + 1];",
        f"memset({grid}, 0, 2 * ({size} + 1) * sizeof({kind}));",
        *change,
        *braced(f"for (int {b} = 0; {b} < 3; {b}++)", body),
    ]
