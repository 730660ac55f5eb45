"""Reductions of every kind, and updates that only look like one."""

from tests.oracle.generator import arrays, values
from tests.oracle.generator.arrays import group
from tests.oracle.generator.kernel import braced, is_real


def reduction(scene):
    kernel = scene.kernel
    kind = kernel.pick(kernel.element(), kernel.element(), "int", "unsigned", "long")
    target, is_local = _accumulator(scene, kind)
    operator, line = _update(scene, kind, target)
    if is_local and is_real(kind) and operator in ("min", "max") and kernel.chance(0.5):
        kernel.locals[target] = f"{kind} {target} = {'-' if operator == 'max' else ''}INFINITY;"
    # A clause with `&&` or `||` turns any true value into 1, even if the loop is empty.
    fits_clause = is_local and not is_real(kind) and operator not in ("&&", "||")
    if scene.clauses and fits_clause and kernel.chance(0.75):
        scene.clauses.reductions.append((operator, target))
    elif scene.clauses and operator == "+" and not is_real(kind) and kernel.chance(0.6):
        lock = kernel.pick("atomic", "critical")
        return [f"#pragma omp {lock}", f"{target} += {scene.index};"]
    lines = [line]
    if kernel.chance(0.18):
        lines = [f"if ({values.test(scene)}) {{", f"  {line}", "}"]
    if kernel.chance(0.12):
        lines.append(_update(scene, kind, target, operator if kernel.chance(0.5) else None)[1])
    if kernel.chance(0.14):
        lines.insert(kernel.pick(0, len(lines)), _escape(scene, kind, target))
    return lines


def look_alike(scene):
    kernel = scene.kernel
    kind = kernel.pick("unsigned", "int", "short", "unsigned char", kernel.element())
    s, is_local = _accumulator(scene, kind)
    x, y = group(values.value(scene, kind, 1)), values.operand(scene, kind)
    forms = [
        f"{s} = {x} - {s};",
        f"{s} = {s} * 2 + {x};",
        f"{s} += {s} + {x};",
        f"{s} = ({s} + {x}) / 2;",
        f"{s} = {x} > {s} ? {y} : {s};",
        f"{s} = {x} > {s} ? {x} : {x} + 1;",
        f"if ({x} > {s}) {s} = {x} + 1;",
        f"if ({x} != {s}) {s} = {x};",
        f"if ({s} < 5) {s} += {x};",
    ]
    if is_local:
        forms.append(f"{arrays.element(scene, writes=True)[0]} = {s} += 1;")
    if not is_real(kind):
        forms += [
            f"{s} += {x} * 0.75f;",
            f"{s} = (unsigned char){s} + {x};",
            f"{s} = ({s} + {x}) % 7;",
            f"{s} = !{s} || {x} > 2;",
            f"if ({x} * 5000 > {s}) {s} = {x} * 5000;",
            f"if ((unsigned){x} > {s}) {s} = {x};",
        ]
    return [kernel.pick(*forms)]


def winner(scene):
    """A maximum or a minimum with its index, or a near miss."""
    kernel = scene.kernel
    kind = kernel.element()
    x = f"{arrays.base(scene, kind).text}[{arrays.flat_index(scene)}]"
    own = kind if kernel.chance(0.85) else kernel.pick("short", "unsigned", "long")
    own = kind if is_real(kind) else own
    best = kernel.local(own, "best", kernel.pick("0", "1", "3"), is_result=True)
    index_type = kernel.pick(*[kernel.size_type] * 4, "long", "unsigned char")
    at = kernel.local(index_type, "at", kernel.pick("0", "2", "9"), is_result=True)
    mark = kernel.pick(">", ">=", "<", "<=")
    test = kernel.pick(f"{x} {mark} {best}", f"{best} {mark} {x}", f"!({x} {mark} {best})")
    if kernel.chance(0.2):
        test = f"({values.test(scene)}) && {test}"
    stores = [f"{best} = {x};", f"{at} = {scene.index};"]
    if kernel.chance(0.3):
        other = kernel.local("long", "other", "5", is_result=True)
        beside = kernel.pick(scene.index, scene.index, "1", f"(long){best}", at, f"{other} + 1")
        stores.append(f"{other} = {beside};")
    if kernel.chance(0.1):
        stores[1] = kernel.pick(f"{at} = 7 - {scene.index};", f"if ({x} > 1) {stores[1]}")
    kernel.rng.shuffle(stores)
    lines = braced(f"if ({test})", stores)
    if kernel.chance(0.12):
        lines.append(_escape(scene, *kernel.pick((own, best), (index_type, at))))
    return lines


def structure_sum(scene):
    kernel = scene.kernel
    name = kernel.fresh("tally")
    kernel.locals[name] = f"struct point {name}; {name}.x = 1; {name}.tag = 3;"
    kernel.results += [f"{name}.x", f"{name}.tag"]
    members = [("int", f"{name}.tag"), *[("float", f"{name}.x")] * kernel.chance(0.4)]
    lines = [_update(scene, *each, "+" if kernel.chance(0.85) else None)[1] for each in members]
    if kernel.chance(0.15):
        lines.append(_escape(scene, *kernel.pick(*members)))
    return lines


def row_histogram(scene):
    kernel = scene.kernel
    kind, spell, _ = arrays.row_table(scene, None)
    key = f"{arrays.base(scene, kernel.pick('unsigned char', 'int')).text}[{scene.index}]"
    cells = [spell(f"{key} & 3", kernel.pick(f"{key} & 1", "1")), spell(f"({key} & 1) + 1", "1")]
    operator, line = _update(scene, kind, cells[0], "+" if kernel.chance(0.7) else None)
    lines = [line]
    if kernel.chance(0.4):
        lines.append(_update(scene, kind, cells[1], operator if kernel.chance(0.7) else None)[1])
    if kernel.chance(0.2):
        lines.append(_escape(scene, kind, kernel.pick(*cells, spell("1", "1"))))
    return lines


def row_total(scene, loop):
    """A sum that is private to the enclosing loop, unless the reset is left out."""
    kernel = scene.kernel
    kind = kernel.element()
    if kernel.declares_at_top:
        total = scene.temporary(kind, "total", initial="0")
        reset = [f"{total} = 0;"] if kernel.chance(0.85) else []
    else:
        total = kernel.fresh("total")
        reset = [f"{kind} {total} = 0;"]
    inner = loop(scene, lambda inside: [f"{total} += {values.value(inside, kind)};"])
    target, own = arrays.element(scene, writes=True)
    cast = "(int)" if is_real(kind) and not is_real(own) else ""
    return [*reset, *inner, f"{target} = {cast}{total};"]


def _accumulator(scene, kind):
    kernel = scene.kernel
    match kernel.weighted({"local": 58, "global": 7, "pointer": 9, "element": 13, "bins": 13}):
        case "local":
            return kernel.local(kind, "s", kernel.pick("0", "1", "3"), is_result=True), True
        case "global":
            return kernel.global_scalar(kind, "sum"), False
        case "pointer":
            return f"(*{kernel.pointer(kind, stem='out')})", False
        case "element":
            index = kernel.pick(*(level.index for level in scene.levels), "0", f"{scene.index} % 2")
            return f"{arrays.base(scene, kind).text}[{index}]", False
    key = f"{arrays.base(scene, kernel.pick('unsigned char', 'int')).text}[{scene.index}]"
    if kernel.chance(0.5):
        return f"{arrays.base(scene, kind).text}[{kernel.pick(key, f'{key} & 3')}]", False
    if kernel.chance(0.5):
        bins = kernel.global_variable(kind, "histogram", "[8]")
        return f"{bins}[{kernel.pick(f'{key} & 7', f'(unsigned){key} % 8')}]", False
    bins = kernel.fresh("bins")
    kernel.locals[bins] = f"{kind} {bins}[4] = {{1, 2}};"
    kernel.results += [f"{bins}[{at}]" for at in range(4)]
    return f"{bins}[{key} & 3]", False


def _update(scene, kind, s, operator=None):
    kernel = scene.kernel
    operators = {"+": 45, "*": 7, "min": 11, "max": 11}
    if not is_real(kind):
        operators |= {"&": 4, "|": 4, "^": 5, "&&": 4, "||": 4}
    operator = operator or kernel.weighted(operators)
    x = group(values.value(scene, kind, 1))
    match operator:
        case "+":
            forms = [f"{s} += {x};"] * 4 + [f"{s} -= {x};", f"{s} = {x} + {s};", f"{s}++;"]
            forms += [f"{s} = {s} + {x} - {scene.index};", f"ADD_TO({s}, {x});"]
            if kernel.chance(0.1):
                head = f"static void NAME({kind} *to, {kind} x) {{"
                forms = [f"{kernel.helper('add', head, '  *to += x;', '}')}(&{s}, {x});"]
        case "*":
            forms = [f"{s} *= {x} > 1 ? 2 : -1;", f"{s} = ({x} > 2 ? 3 : 1) * {s};"]
        case "min" | "max":
            mark = "<" if operator == "min" else ">"
            x = x if kernel.chance(0.6) else f"({kind}){x}"
            forms = [f"if ({x} {mark}{kernel.pick('', '=')} {s}) {s} = {x};"]
            forms += [f"{s} = {s} {mark} {x} ? {s} : {x};", f"{s} = {operator.upper()}({x}, {s});"]
            if is_real(kind):
                forms.append(f"{s} = f{operator}{'f' * (kind == 'float')}({s}, {x});")
        case "&&" | "||":
            test = f"{x} {'> -3' if operator == '&&' else '> 5'}"
            forms = [f"{s} = {s} {operator} {test};", f"{s} = {test} {operator} {s};"]
        case _:
            forms = [f"{s} {operator}= {x};", f"{s} = {x} {operator} {s};"]
    return operator, kernel.pick(*forms)


def _escape(scene, kind, s):
    """A use that shows the running value, or an update that breaks the reduction."""
    target, own = arrays.element(scene, writes=True)
    cast = "(int)" if is_real(kind) and not is_real(own) else ""
    return scene.kernel.pick(
        f"{target} = {cast}{s};",
        f"if ({s} > 3 || {s} == 1) {target} = 1;",
        f"if ({values.affine_test(scene)}) {s} = 0;",
    )
