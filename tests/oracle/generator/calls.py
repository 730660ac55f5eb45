"""Statements that call: error blocks, the `mem` functions, and helpers with effects."""

from tests.oracle.generator import arrays, values
from tests.oracle.generator.arrays import filled, group
from tests.oracle.program import view_type


def error_block(scene):
    kernel, i = scene.kernel, scene.index
    fails = kernel.weighted({
        f"{i} >= CAP": 40, f"{i} > CAP": 10, f"{i} == CAP": 10, f"{i} + K < 0": 8, "K > 2": 8,
        f"{i} >= {scene.levels[-1].extent}": 8, f"{i} + 1 >= {scene.levels[-1].extent}": 3,
        "data": 8,
    })  # fmt: skip
    fails = f"{arrays.element(scene)[0]} == 3" if fails == "data" else filled(scene, fails)
    match kernel.weighted({"assert": 35, "abort": 20, "note": 27, "value": 15, "always": 6}):
        case "assert":
            return [f"assert(!({fails}));"]
        case "abort":
            return [f"if ({fails})", "  abort();"]
        case "note":
            return [f"if ({fails})", f"  note({i});"]
        case "always":
            return [f"{kernel.pick('note', 'maxnum')}({i});"]
    slot, base = kernel.fresh("slot"), arrays.base(scene)
    return [
        f"int {slot} = {arrays.flat_index(scene)};",
        f"if ({fails})",
        f"  {slot} = note({i});",
        f"{base.text}[{slot}] += 1;",
    ]


def assumption(scene):
    kernel, level = scene.kernel, scene.levels[-1]
    base, k, n = arrays.base(scene), kernel.offset(), level.extent
    kernel.assumptions.append(f"__builtin_assume({k} >= {n}{kernel.pick('', '', ' - 1')});")
    return [f"{base.text}[{level.index}] += {base.text}[{level.index} + {k}];"]


def block_copy(scene):
    kernel = scene.kernel
    target = arrays.base(scene)
    width = kernel.pick("2", "4", kernel.number("m", "size"))
    stride = width if kernel.chance(0.75) else kernel.leading()
    offset = f"{group(arrays.flat_index(scene))} * {stride}"
    size = f"{width} * sizeof({target.element}){kernel.pick('', '', '', '', ' + 1')}"
    if kernel.chance(0.4):
        return [f"memset({target.text} + {offset}, 0, {size});"]
    source = arrays.base(scene, target.element)
    function = "memmove" if source == target else kernel.pick("memcpy", "memmove")
    shift = kernel.pick("", "", " + 1", f" + {stride}")
    return [f"{function}({target.text} + {offset}, {source.text} + {offset}{shift}, {size});"]


def mixed_sizes(scene):
    kernel = scene.kernel
    base = arrays.base(scene, kernel.pick("int", "short", "unsigned"))
    index, size = group(arrays.flat_index(scene)), f"(int)sizeof({base.element})"
    byte = kernel.pick(f"{size} * {index}", f"{size} * {index} + 1", index)
    byte += kernel.pick("", "", f" + {size} - 1", f" + {size}", " - 1")
    narrow = f"((unsigned char *){base.text})[{byte}]"
    wide = f"{base.text}[{index}]"
    return [kernel.pick(f"{narrow} = {wide} + 1;", f"{wide} = {narrow} + 1;")]


def helper_call(scene):
    kernel = scene.kernel
    kind, index = kernel.element(), arrays.flat_index(scene)
    new = values.value(scene, kind, 1)
    match kernel.weighted({"put": 30, "view": 22, "row": 25, "counted": 10, "swap": 13}):
        case "put":
            body = kernel.pick("to[at] = x;", "to[at] += x;", "to[at] = to[at + 1] + x;")
            name = _procedure(kernel, "put", f"{kind} *to, long at, {kind} x", body)
            return [f"{name}({arrays.base(scene, kind).text}, {index}, {new});"]
        case "view":
            prefix = kernel.view(kind)
            argument = f"*{prefix[:-2]}" if prefix.endswith("->") else prefix[:-1]
            guard = kernel.pick("assert(at < v.len);", "if (at >= v.len) return;", "v.data += 1;")
            parameters = f"{view_type(kind)} v, int at, {kind} x"
            name = _procedure(kernel, "set", parameters, guard, "v.data[at] = x;")
            return [f"{name}({argument}, {index}, {new});"]
        case "row":
            restrict, m = kernel.pick("", "", "restrict "), kernel.number("m", "size")
            name = _procedure(
                kernel,
                "add_row",
                f"int len, {kind} *{restrict}to, const {kind} *from",
                f"for (int x = 0; x {kernel.pick('<', '<', '<', '<=')} len; x++)",
                "  to[x] += from[x];",
            )
            to, source = arrays.base(scene, kind).text, arrays.base(scene, kind).text
            row = f" + {group(index)} * {m}"
            return [f"{name}({m}, {to}{row}, {source}{kernel.pick(row, row, '')});"]
        case "counted":
            calls = kernel.global_scalar("int", "calls")
            body = kernel.pick(f"{calls} += x;", f"{calls} = x;", f"{calls} = {calls} / 2 + x;")
            return [f"{_procedure(kernel, 'tick', 'int x', body)}({scene.index});"]
    name = _procedure(
        kernel, "swap", f"{kind} *x, {kind} *y", f"{kind} t = *x;", "*x = *y;", "*y = t;"
    )
    first, second = arrays.base(scene, kind).text, arrays.base(scene, kind).text
    other = kernel.pick(index, f"{scene.levels[-1].extent} - 1 - {group(index)}")
    return [f"{name}(&{first}[{index}], &{second}[{other}]);"]


def _procedure(kernel, stem, parameters, *body):
    lines = (f"  {line}" for line in body)
    return kernel.helper(stem, f"static void NAME({parameters}) {{", *lines, "}")
