"""Calls of the C library that write, read or keep state; the heap; and addresses taken late."""

from tests.oracle.generator import arrays, scalars, values
from tests.oracle.generator.arrays import filled, group
from tests.oracle.generator.kernel import braced


def output_argument(scene):
    kernel = scene.kernel
    function, kind, stem = kernel.pick(("frexp", "int", "exponent"), ("modf", "double", "whole"))
    number = values.operand(scene, "double")
    if kernel.chance(0.3):
        output = f"{arrays.base(scene, kind).text} + {group(arrays.flat_index(scene))}"
        return [f"{function}({number}, ({kind} *)({output}{kernel.pick('', '', ' / 2')}));"]
    if kernel.chance(0.4):
        name = kernel.fresh(stem)
        lines = [f"{kind} {name};"]
    else:
        name, lines = scene.temporary(kind, stem, initial="1", is_result=kernel.chance(0.3)), []
        number += kernel.pick("", "", f" + {name}")
    call = f"{function}({number}, &{name});"
    return [*lines, call, *scalars.store(scene.holding(name, kind))]


def reader(scene):
    """Often of the array that it stores to, with a size that just fits its row or just does not."""
    kernel = scene.kernel
    target = arrays.base(scene)
    source = target if kernel.chance(0.4) else arrays.base(scene, target.element)
    width = kernel.pick("1", "2", "4", kernel.number("m", "size"))
    offset = f"{group(arrays.flat_index(scene))} * {width}"
    start = f"{source.text} + {offset}"
    size = f"{width} * sizeof({source.element}){kernel.pick('', '', '', ' + 1')}"
    other = arrays.base(scene, target.element).text
    found = kernel.weighted({
        f"memcmp({start}, {other}, {size}) > 0": 45,
        f"memchr({start}, {kernel.pick(0, 3, 77)}, {size}) != 0": 30,
        f"strlen((void *)({start})) > 1": 25,
    })  # fmt: skip
    return [f"{target.text}[{offset}] = {found};"]


def random_number(scene):
    store = f"{arrays.element(scene, writes=True)[0]} = rand();"
    return [f"if ({values.test(scene)})", f"  {store}"] if scene.kernel.chance(0.5) else [store]


def heap_scratch(scene):
    """A block of each iteration's own, or one for all; and blocks that only look like scratch."""
    kernel = scene.kernel
    kind, name, x = kernel.element(), kernel.fresh("block"), kernel.fresh("x")
    length = kernel.pick("4", f"({kernel.number('w', 'width', 'int')} + 1)")
    filling = filled(scene, kernel.pick(*[length] * 4, f"{length} - 1", f"MIN(CAP, {length})"))
    allocation = f"calloc({length}, sizeof({kind}))"
    if filling == length and kernel.chance(0.7):
        allocation = f"malloc({length} * sizeof({kind}))"
    target, own = arrays.element(scene, writes=True)
    read = f"{'' if own == kind else '(int)'}{name}[{kernel.pick(x, f'{length} - 1 - {x}')}]"
    update = "+=" if "calloc" in allocation and kernel.chance(0.25) else "="
    lines = [
        f"for (int {x} = 0; {x} < {filling}; {x}++)",
        f"  {name}[{x}] {update} {values.operand(scene, kind)} + {x};",
        f"for (int {x} = 0; {x} < {kernel.pick(length, filling)}; {x}++)",
        f"  {target} += {read};",
    ]
    match kernel.weighted({"own": 32, "handed on": 8, "one": 45, "read later": 15}):
        case "own":
            check = kernel.pick([], [f"if (!{name})", "  abort();"], [f"assert({name} != 0);"])
            return [f"{kind} *{name} = {allocation};", *check, *lines, f"free({name});"]
        case "handed on":
            last = kernel.local(f"{kind} *", "last", f"calloc({length}, sizeof({kind}))")
            kernel.endings.append(f"free({last});")
            passing = [f"{name}[0] += {last}[0];", f"free({last});", f"{last} = {name};"]
            return [f"{kind} *{name} = {allocation};", *lines, *passing]
        case "read later":
            first = kernel.local(kind, "first", "0", is_result=True)
            way = kernel.pick(name, kernel.fresh("alias"))
            kernel.endings.append(f"{first} = {way}[0];")
            kernel.locals[name] = f"{kind} *{name} = calloc({length}, sizeof({kind}));"
            kernel.locals.setdefault(way, f"{kind} *{way} = {name};")
        case _:
            kernel.locals[name] = f"{kind} *{name} = {allocation};"
    kernel.endings.append(f"free({name});")
    return lines


def late_address(kernel):
    """A whole nest. A global pointer comes to lead to its sum, before the loop or after it."""
    kind, i, n = kernel.pick("unsigned", "long"), kernel.fresh("i"), kernel.number("n", "size")
    pointer, total = kernel.global_variable(f"{kind} *", "base"), kernel.fresh("total")
    kernel.buffer(pointer, kind)
    kernel.results.append(total)
    kernel.locals[total] = f"{kind} {total} = 1;"
    read = kernel.pick(f"{pointer}[0]", f"{pointer}[{i} < 0]")
    loop = [f"for (int {i} = 0; {i} < {n}; {i}++)", f"  {total} += {read} % 7 + {i};"]
    leak = [f"{pointer} = &{total};"]
    turn = kernel.fresh("x")
    repeated = braced(f"for (int {turn} = 0; {turn} < 2; {turn}++)", [*loop, *leak])
    return kernel.pick([*loop, *leak], [*loop, *leak], [*leak, *loop], repeated)
