"""Callees that the engine can only summarise: large or recursive ones, and targets of pointers."""

from tests.oracle.generator import arrays, values
from tests.oracle.generator.arrays import group
from tests.oracle.generator.kernel import indented
from tests.oracle.program import view_type

ALL_CALLEES = range(8_000_000, 9_000_000)
"""Every program of these seeds has such callees."""


def has_callees(seed):
    return seed % 8 == 5 or seed in ALL_CALLEES


def enlarged(kernel, lines):
    """Mostly with a statement that does nothing, but makes the function too large to follow."""
    is_open = lines[0].endswith("{") and "(" in lines[0]
    is_large = has_callees(kernel.seed) and is_open and kernel.chance(0.85)
    return (lines[0], "  BULK;", *lines[1:]) if is_large else lines


def call(scene):
    kernel = scene.kernel
    kind = kernel.element()
    form = kernel.weighted({_row: 40, _recursive: 18, _pointer: 20, _view: 12, _reader: 10})
    return form(scene, kind)


def _arguments(scene, kind):
    """Mostly a row of its own for each iteration, and a length that just fits or just does not."""
    kernel, index = scene.kernel, group(arrays.flat_index(scene))
    width = kernel.pick("2", "4", *[kernel.number("m", "size")] * 3)
    stride = width if kernel.chance(0.7) else kernel.leading()
    to, source = arrays.base(scene, kind).text, arrays.base(scene, kind).text
    row = f" + {index} * {stride}"
    length = width + kernel.pick("", "", "", "", " - 1", " + 1")
    return f"{to}{row}, {source}{kernel.pick(row, row, '')}, {length}"


def _parameters(kernel, kind):
    length = kernel.weighted({"int": 8, "long": 1, "size_t": 1, "unsigned": 1})
    return f"{kind} *to, const {kind} *from, {length} len"


def _define(kernel, stem, parameters, body, result="void"):
    return kernel.helper(stem, f"static {result} NAME({parameters}) {{", *indented(body), "}")


def _body(kernel, kind):
    head = kernel.weighted({
        "for (int x = 0; x < len; x++)": 10, "for (int x = 0; x <= len; x++)": 1,
        "for (int x = 1; x < len; x++)": 2, "for (int x = len - 1; x >= 0; x--)": 2,
        "for (int x = len; x > 0; x--)": 1, "for (int x = 0; x != len; x++)": 2,
        "for (int x = 0; x < len; x += 2)": 1, "for (int x = 0; 2 * x < len; x++)": 1,
    })  # fmt: skip
    at = kernel.weighted({
        "x": 14, "x + 1": 1, "x - 1": 1, "len - 1 - x": 2, "len - x": 1, "x / 2": 1, "2 * x": 1,
        "x % 3": 1, "x > 0 ? x - 1 : 0": 1, "from[x] > 1 ? x : 0": 1, "x < 2 ? x + 1 : x": 1,
    })  # fmt: skip
    store = f"to[{at}] {kernel.pick('=', '+=')} {kernel.pick('from[x]', 'from[x]', 'to[x] + 1')};"
    forms = {
        (head, f"  {store}"): 10,
        (head, f"  if ({kernel.pick('x > 0', 'x + 1 < len', 'from[x] > 1')})", f"    {store}"): 3,
        (head, f"  for (int y = 0; y {kernel.pick('<', '<=')} x; y++)", "    to[y] += from[x];"): 2,
        (f"if (len {kernel.pick('> 2', '== 3', '< 2')})", "  return;", head, f"  {store}"): 2,
        (head + " {", f"  assert(x < {kernel.pick(3, 5)});", f"  {store}", "}"): 2,
        (f"if (len > {kernel.pick(3, 4)})", "  note(len);", head, f"  {store}"): 2,
        (f"const {kind} *end = from + len;", "while (from != end)", "  *to++ = *from++;"): 2,
        ("int x = 0;", "do {", f"  {store}", "} while (++x < len);"): 2,
        (f"memmove(to, from, len * sizeof({kind}));",): 1,
        ("to[0] = from[1];", f"to[{kernel.pick(1, 2, 'len - 1')}] = from[0];"): 2,
    }
    return list(kernel.weighted(forms))


def _row(scene, kind):
    kernel = scene.kernel
    name = _define(kernel, "fill", _parameters(kernel, kind), _body(kernel, kind))
    if kernel.chance(0.3):
        inner = kernel.pick(
            [f"{name}(to + 1, from, len - 1);"],
            [f"{name}(to, from, len / 2);", f"{name}(to + len / 2, to, len / 2);"],
            ["for (int z = 0; z < len; z++)", f"  {name}(to + z, from, {kernel.pick(1, 1, 2)});"],
        )
        name = _define(kernel, "outer", _parameters(kernel, kind), inner)
    return [f"{name}({_arguments(scene, kind)});"]


def _recursive(scene, kind):
    kernel = scene.kernel
    own, again = kernel.pick(
        ("*to += *from;", "to + 1, from + 1, len - 1"),
        ("*to += *from;", "to + 2, from, len - 1"),
        ("to[len - 1] += from[len - 1];", "to, from, len - 1"),
        ("to[len] += 1;", "to, from, len - 2"),
        ("to[len - 1] += 1;", "to, from, len / 2"),
        ("to[0] += *from;", "to + len / 2, to, len / 2"),
    )
    test = kernel.pick("len <= 0", "len <= 0", "len == 0", "len < 2")
    steps = [own, f"NAME({again});"]
    body = [f"if ({test})", "  return;", *(steps[::-1] if kernel.chance(0.3) else steps)]
    return [
        f"{_define(kernel, 'down', _parameters(kernel, kind), body)}({_arguments(scene, kind)});"
    ]


def _pointer(scene, kind):
    kernel = scene.kernel
    parameters = _parameters(kernel, kind)
    calls = kernel.global_scalar("int", "calls")
    bodies = [
        _body(kernel, kind),
        kernel.pick(_body(kernel, kind), [f"{calls} = {calls} / 2 + len;"]),
    ]
    first, second = (_define(kernel, "target", parameters, each) for each in bodies)
    chosen = kernel.pick(first, *[f"{kernel.offset()} > 1 ? {first} : {second}"] * 4)
    name = kernel.fresh("visit")
    kernel.locals[name] = f"void (*{name})({parameters}) = {chosen};"
    return [f"{name}({_arguments(scene, kind)});"]


def _view(scene, kind):
    kernel = scene.kernel
    prefix, by_value = kernel.view(kind), kernel.chance(0.4)
    whole = f"*{prefix[:-2]}" if prefix.endswith("->") else prefix[:-1]
    of = "view." if by_value else "view->"
    body = [
        f"for (int x = 0; x < {of}len; x++)",
        f"  {of}data[at * {of}{kernel.pick('ld', 'len')} + x] += 1;",
    ]
    body += kernel.pick([], [], [], [f"{of}ld += 1;"], [f"{of}data[0] = 0;"])
    parameters = f"{view_type(kind)} {'' if by_value else '*'}view, int at"
    name = _define(kernel, "line", parameters, body)
    return [f"{name}({whole if by_value else '&' + whole}, {scene.index});"]


def _reader(scene, kind):
    kernel = scene.kernel
    body = kernel.pick(
        [f"{kind} all = 0;", "for (int x = 0; x < len; x++)", "  all += from[x];", "return all;"],
        ["return len > 0 ? from[len - 1] + NAME(to, from, len - 1) : 0;"],
        ["return to[0] + from[len];"],
    )
    name = _define(kernel, "peek", _parameters(kernel, kind), body, kind)
    target = arrays.element(scene, writes=True)[0]
    result = kernel.fresh("got")
    return [
        f"{kind} {result} = {name}({_arguments(scene, kind)});",
        f"{target} = {result} + {values.value(scene, kind, 0)};",
    ]
