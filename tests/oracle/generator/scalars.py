"""Variables that cross statements: temporaries, second counters, scratch arrays, row pointers."""

from tests.oracle.generator import arrays, values
from tests.oracle.generator.arrays import filled, group
from tests.oracle.generator.kernel import Number, braced


def store(scene):
    target, kind = arrays.element(scene, writes=True)
    return [f"{target} {scene.kernel.pick('=', '=', '=', '+=')} {values.value(scene, kind)};"]


def temporary(scene):
    kernel = scene.kernel
    kind = kernel.element()
    first = values.value(scene, kind)
    if not kernel.declares_at_top and kernel.chance(0.4):
        name = kernel.fresh("t")
        return [f"{kind} {name} = {first};", *store(scene.holding(name, kind))]
    if kernel.chance(0.1):
        name = kernel.global_scalar(kind, "held")
    else:
        name = scene.temporary(kind, "t", initial="1", is_result=kernel.chance(0.4))
    use, assign = store(scene.holding(name, kind)), f"{name} = {first};"
    match kernel.weighted({"plain": 45, "both": 12, "one": 14, "inside": 12, "late": 10, "two": 7}):
        case "plain":
            return [assign, *use]
        case "both":
            return [f"if ({values.test(scene)})", f"  {assign}", "else", f"  {name} = 2;", *use]
        case "one":
            return [f"if ({values.test(scene)})", f"  {assign}", *use]
        case "inside":
            return braced(f"if ({values.test(scene)})", [assign, *use])
        case "late":
            return [*use, assign]
    test = values.affine_test(scene)
    again = test if kernel.chance(0.6) else values.affine_test(scene)
    return [f"if ({test})", f"  {assign}", *braced(f"if ({again})", use)]


def derived_index(scene):
    kernel = scene.kernel
    base, index = arrays.base(scene), arrays.flat_index(scene)
    at = scene.temporary("int", "at", initial="0", is_result=kernel.chance(0.2))
    use = f"{base.text}[{at}] += {values.value(scene, base.element, 1)};"
    adjust = [f"if ({values.affine_test(scene)})", f"  {at} {kernel.pick('+= 1', '= 0', '*= 2')};"]
    return kernel.pick(
        [f"{at} = {index};", use],
        [f"{at} = {index};", *adjust, use],
        [use, f"{at} = {index};"],
    )


def second_counter(scene):
    kernel = scene.kernel
    base = arrays.base(scene)
    kind = kernel.weighted({"int": 70, "long": 8, "unsigned": 8, "unsigned char": 14})
    start = filled(scene, kernel.pick("0", "0", "K", "250" if kind == "unsigned char" else "1"))
    at = kernel.local(kind, "next", start, is_result=kernel.chance(0.5))
    new = values.value(scene, base.element, 1)
    step = filled(scene, kernel.pick("1", "2", "2", "3", "-1", "K", "64", scene.index))
    match kernel.weighted({"inline": 30, "apart": 35, "pair": 20, "sometimes": 15}):
        case "inline":
            return [f"{base.text}[{kernel.pick(f'{at}++', f'++{at}')}] = {new};"]
        case "apart":
            lines = [f"{base.text}[{at}] = {new};", f"{at} += {step};"]
            return lines[:: kernel.pick(1, -1)]
        case "pair":
            second = f"{base.text}[{at} + {kernel.pick(1, 1, 2)}] = 1;"
            return [f"{base.text}[{at}] = {new};", second, f"{at} += {step};"]
    return [f"if ({values.test(scene)})", f"  {base.text}[{at}++] = {new};"]


def pointer_walk(scene):
    kernel = scene.kernel
    target = arrays.base(scene)
    source = arrays.base(scene, target.element)
    to = kernel.local(f"{target.element} *", "to", target.text)
    if kernel.chance(0.3):
        kernel.results.append(f"({to} - {target.text})")
    if kernel.chance(0.5):
        walker = kernel.local(f"const {source.element} *", "from", source.text)
        return [f"*{to}++ {kernel.pick('=', '+=')} *{walker}{kernel.pick('++', '++', '--')};"]
    step = filled(scene, kernel.pick("1", "2", "K", scene.levels[-1].extent))
    read = kernel.pick(f"{to}[1]", f"{to}[0]", values.operand(scene, target.element))
    return [f"*{to} = {read} + 1;", f"{to} += {step};"]


def row_pointer(scene, loop):
    kernel = scene.kernel
    base, row = arrays.base(scene), kernel.fresh("row")
    widths = []

    def body(inside):
        j = inside.levels[-1].index
        widths.append(inside.levels[-1].extent)
        read = kernel.pick(f"{row}[{j}]", f"{row}[{j}]", f"{row}[{j} + 1]", f"{row}[0]")
        return [f"{row}[{j}] = {read} + {values.operand(inside, base.element)};"]

    inner = loop(scene, body)
    stride = widths[0] if kernel.chance(0.7) else kernel.leading()
    start = f"{base.text} + {group(arrays.flat_index(scene))} * {stride}"
    return [f"{base.element} *{row} = {start};", *inner]


def scratch_array(scene):
    kernel = scene.kernel
    kind, name, x = kernel.element(), kernel.fresh("scratch"), kernel.fresh("x")
    if kernel.chance(0.25):
        lines = [f"{kind} {name}[{kernel.pick('4', kernel.number('w', 'width', 'int') + ' + 3')}];"]
        length = 4
    else:
        kernel.locals[name] = f"{kind} {name}[4] = {{1, 2, 3, 4}};"
        kernel.results += [f"{name}[{kernel.pick(0, 3)}]"] * kernel.chance(0.3)
        if scene.clauses:
            scene.clauses.private.append(name)
        lines, length = [], filled(scene, kernel.pick("4", "4", "4", "3", "MIN(CAP, 4)"))
    target, own = arrays.element(scene, writes=True)
    read = kernel.pick(x, f"3 - {x}", f"({x} + 1) % 4")
    fill = [
        f"for (int {x} = 0; {x} < {length}; {x}++)",
        f"  {name}[{x}] = {values.operand(scene, kind)} + {x};",
    ]
    if kernel.chance(0.15):
        fill = [f"memset({name}, 0, {kernel.pick(4, 4, 3)} * sizeof({kind}));", f"{name}[1] += 1;"]
        lines = [f"{kind} {name}[4] = {{0}};"] if lines else lines
    cast = "" if own == kind else "(int)"
    use = [
        f"for (int {x} = 0; {x} < {kernel.pick(4, length)}; {x}++)",
        f"  {target} += {cast}{name}[{read}];",
    ]
    if kind in ("int", "unsigned", "long") and target.endswith("]") and kernel.chance(0.4):
        # Its address is fixed, but its value differs from one iteration to the next.
        shift = kernel.pick(f"{name}[0] % 2", f"{name}[0] % 4 / 2", f"({name}[0] ^ {name}[1]) % 2")
        use = [f"{target[:-1]} + {shift}] += 1;"]
    return [*lines, *fill, *use]


def overwrite(scene):
    """A store to something that the loop's bound or base is read from."""
    kernel = scene.kernel
    members = [base.text for base in kernel.bases if base.text.endswith("data")]
    if members and kernel.chance(0.35):
        change = f"{kernel.pick(*members)} += 1;"
    else:
        sizes = [name for name in ("n", "m") if name in kernel.numbers]
        bounds = [level.extent for level in scene.levels if not level.extent.isdigit()]
        bound = kernel.pick(*(kernel.bounds_in_memory + bounds or sizes or [kernel.limit()]))
        change = kernel.pick(f"{bound} = 2;", f"{bound} -= {bound} > 0;")
    return [f"if ({values.test(scene)})", f"  {change}"] if kernel.chance(0.7) else [change]


def work_list(kernel):
    """A whole loop whose bound and elements share a structure."""
    name, i = kernel.file_name("queue"), kernel.fresh("i")
    kernel.storage.append(f"struct queue {name};")
    work = kernel.fresh("work")
    kernel.parameters[work], kernel.arguments[work] = f"struct queue *{work}", f"&{name}"
    kernel.numbers[f"{name}.len"] = Number("size")
    kernel.targets += [("int", f"&{name}.item[1]"), ("int", f"&{name}.len")]
    item = f"{work}->item[{i}]"
    body = kernel.pick(
        [f"{item} *= 2;"],
        [f"{item} += {kernel.pointer('int', stem='extra')}[{i}];"],
        [f"if ({item} > 4)", f"  {work}->item[{work}->len++] = {item} / 2;"],
    )
    return braced(f"for (int {i} = 0; {i} < {work}->len; {i}++)", body)
