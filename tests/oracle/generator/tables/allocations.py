"""Tables that the kernel fills itself: with rows that are apart, or very nearly so."""

from tests.oracle.generator.kernel import braced
from tests.oracle.generator.tables.kernel import Rows


def own_table(kernel, levels):
    """Its elements count towards the result."""
    kind, name = kernel.element(), kernel.fresh("own")
    count, width = (f"({kernel.number(each, 'size')} + 3)" for each in "nm")
    stars = "*" * levels
    lines = [f"{kind} {stars}{name} = malloc({count} * sizeof *{name});"]

    def each(counter, end, *body):
        return braced(f"for (int {counter} = 0; {counter} < (int){end}; {counter}++)", body)

    table = name if levels == 2 else f"{name}[r3]"
    block, spare = f"{name}_block", f"{name}_spare"
    fresh = f"calloc({width}, sizeof({kind}))"
    row = kernel.weighted(
        {
            fresh: 10,
            f"{block} + r2 * {width}": 6,
            f"{block} + r2 * {kernel.pick('m', '(m - 1)', '(m + 1)', '3')}": 4,
            f"{block} + r2 / 2 * {width}": 1,
            f"{block} + (n + 2 - r2) * {width}": 1,
            f"r2 == 2 ? {table}[1] : {fresh}": 1,
            f"r2 % 2 ? {block} : {fresh}": 1,
            block: 1,
        }
    )
    filling = [f"{table}[r2] = {row};"]
    if block in row:
        lines.append(f"{kind} *{block} = calloc({count} * {width}, sizeof({kind}));")
    elif kernel.chance(0.15):
        lines.append(f"{kind} *{spare} = {fresh};")
        renewal = f"{spare} = {fresh};"
        filling = [
            *kernel.pick([renewal], braced("if (r2 != 1)", [renewal])),
            f"{table}[r2] = {spare};",
        ]
    filling = each("r2", count, *filling)
    if levels == 3:
        plane = f"malloc({count} * sizeof **{name})"
        plane = plane if kernel.chance(0.85) else f"r3 == 1 ? {name}[0] : {plane}"
        filling = each("r3", count, f"{table} = {plane};", *filling)
    kernel.preamble += [
        *lines,
        *filling,
        *(_meddling(kernel, name, kind, levels) if kernel.chance(0.35) else ()),
    ]
    rows = kernel.adopt(Rows(name, kind, levels))
    total = kernel.local("double", "total", "0", is_result=True)
    row = rows.row(("r3", "r2")[3 - levels :])
    summing = each("r2", count, f"{total} += {row}[0] + 2.0 * {row}[1] + 3.0 * {row}[2];")
    kernel.endings += summing if levels == 2 else each("r3", count, *summing)
    return rows


def _meddling(kernel, name, kind, levels):
    """Mostly makes two rows one, in a way that is easily overlooked."""
    table = name if levels == 2 else kernel.pick(f"{name}[0]", f"{name}[1]")
    other = f"{name}_too"
    match kernel.pick("store", "copy", "helper", "shift", "walk", "flat", "choice", "top"):
        case "store":
            return [f"{table}[1] = {table}[{kernel.pick(0, 2)}];"]
        case "copy":
            return [f"{kind} **{other} = {table};", f"{other}[1] = {other}[0];"]
        case "helper":
            join = kernel.helper("join", *braced(f"static void NAME({kind} **t)", ["t[1] = t[0];"]))
            return [f"{join}({table});"]
        case "shift":
            return [f"{table}[1] = {table}[0] + 1;"]
        case "walk":
            head = f"for ({kind} **{other} = {table} + 1; {other} < {table} + 3; {other}++)"
            return braced(head, [f"*{other} = {table}[0];"])
        case "flat":
            return [f"{table}[0] = {kernel.flat('x')};"]
        case "choice":
            return [
                f"{kind} **{other} = m > 1 ? {table} : {table} + 1;",
                f"{other}[1] = {other}[0];",
            ]
    return [f"{name}[1] = {name}[0];"]
