"""Nests over rows, slices and indices. Keys and bounds are often one off from parallel."""

import re

from tests.oracle.generator.kernel import braced
from tests.oracle.generator.tables.allocations import own_table

ROOM = 4
"""The elements that each slice of a fixed pitch has."""


def table_nests(kernel):
    lines = kernel.weighted({_over_rows: 11, _over_slices: 6, _through_indices: 3})(kernel)
    if kernel.chance(0.15):
        between = []
        if kernel.rows and kernel.chance(0.4):
            between = [f"{kernel.rows[0].name}[1] = {kernel.rows[0].name}[0];"]
        elif kernel.indices and kernel.chance(0.4):
            between = [f"{kernel.pick(*kernel.indices)}[1] += 1;"]
        lines = kernel.loop("r4", 0, kernel.pick("2", kernel.size("n")), [*lines, *between])
    return [*kernel.preamble, *_with_promises(kernel, lines)]


def _over_rows(kernel):
    def table(levels):
        return own_table(kernel, levels) if kernel.chance(0.2) else kernel.table(levels)

    written = table(kernel.levels)
    read = table(kernel.pick(2, kernel.levels)) if kernel.chance(0.55) else written
    counters = ["i", "r"][: kernel.levels - 1]
    has_sum = kernel.levels == 2 and kernel.chance(0.2)
    firsts = dict.fromkeys([*counters, "j"], 0)

    def near(counter, exact):
        """The counter itself, with that weight among 20 others."""
        options = {counter: exact, "- 1": 5, "+ 1": 4, "k": 4, "0": 1, "/ 2": 1, "* 2": 1, "to": 2}
        match choice := kernel.weighted(options | {"j" if counter == "i" else "i": 2}):
            case "k":
                return kernel.number("k", "size")
            case "to":
                return f"{kernel.index('to')}[{counter}]"
            case "- 1":
                firsts[counter] = 1
        return f"{counter} {choice}" if " " in choice else choice

    def row(rows, exact):
        return rows.row([near(each, exact) for each in counters[: rows.levels - 1]])

    target, before = row(written, 120), []
    is_steady = "[j]" not in target
    if is_steady and kernel.chance(0.2):
        before, target = [f"{written.element} *line = {target};"], "line"
    sources = [f"{row(read, 15 if read is not written else 30)}[{near('j', 40)}]"]
    if has_sum:
        sources = [f"{row(read, 60)}[c_]", f"{read.row(['c_', 'i'][: read.levels - 1])}[j]"]
    elif kernel.chance(0.4):
        sources.append(f"{row(kernel.pick(read, written), 25)}[{near('j', 30)}]")
    if kernel.chance(0.3):
        sources.append(f"{kernel.flat('x')}[{kernel.pick('i', 'j')}]")
    if kernel.chance(0.15):
        k = kernel.number("k", "size")
        test = kernel.pick(
            f"{k} > 0", f"{k} < 2", f"{k} != 1", "i > 0", f"i + 1 < {kernel.size('n')}"
        )
        sources.append(
            f"({test} ? {read.row([kernel.pick(k, '0', 'i + 1')] * (read.levels - 1))}[j] : 0)"
        )
    place = f"{target}[{near('j', 150)}]" if kernel.chance(0.9) else f"{kernel.flat('y')}[i]"
    body = _guarded(kernel, _update(kernel, place, sources), kernel.pick("i", "j"), 0.15)
    if kernel.chance(0.12):
        other = kernel.pick(
            f"{row(read, 60)}[j]", f"{row(written, 20)}[j]", f"{kernel.flat('y')}[i]"
        )
        body += _guarded(kernel, _update(kernel, other, sources[:1]), kernel.pick("i", "j"), 0.5)
    if has_sum:
        body = kernel.loop("c_", 0, kernel.size("n"), body)
    ends = {"i": kernel.size("n"), "r": None, "j": kernel.size("m")}
    if not before and kernel.chance(0.2):
        for counter in kernel.rng.sample(list(firsts), len(firsts)):
            body = kernel.loop(counter, firsts[counter], ends[counter] or kernel.size("n"), body)
        return body
    match kernel.weighted({"box": 14, "lower": 2, "upper": 2, "ragged": 2, "pivot": 2}):
        case "lower":
            ends["j"] = kernel.pick("i", "i + 1")
        case "upper":
            firsts["j"] = kernel.pick("i", "i + 1")
        case "ragged":
            ends["j"] = f"{kernel.index('count')}[i]"
        case "pivot":
            firsts["i"] = kernel.number("k", "size") + kernel.pick(" + 1", " + 1", "")
    body = kernel.loop("j", firsts["j"], ends["j"], body)
    if is_steady and kernel.chance(0.15):
        source = row(read, 25).replace("[j]", "[i]")
        whole = _whole(kernel, target, source, kernel.pick(ends["j"], kernel.size("m")))
        body = kernel.pick(whole, [*whole, *body])
    body = [*before, *body]
    if "r" in firsts:
        body = kernel.loop("r", firsts["r"], kernel.size(kernel.pick("n", "m", "p")), body)
    if kernel.chance(0.06):
        body.append(f"{written.name}[{kernel.pick('i', 'i + 1')}] = {written.name}[0];")
    if kernel.chance(0.1):
        is_there = written.row(["i"]) if written.levels == 2 else f"{written.name}[i]"
        body = kernel.pick(braced(f"if ({is_there})", body), [f"assert({is_there} != 0);", *body])
    return _outermost(kernel, body, firsts["i"], ends["i"])


def _over_slices(kernel):
    before, first = [], 0
    match kernel.weighted({"offsets": 4, "starts": 3, "pitch": 5}):
        case "offsets":
            row = kernel.index("row")
            first, end, at = kernel.pick(
                *[(f"{row}[i]", f"{row}[i + 1]", "j")] * 4,
                (0, f"{row}[i + 1] - {row}[i]", f"{row}[i] + j"),
                (f"{row}[i]", f"{row}[i + 2]", "j"),
            )
            kernel.claims.append(f"{row}[i] <= {row}[i + {kernel.pick(1, 1, 1, 2)}]")
        case "starts":
            start, count = (f"{kernel.index(each)}[i]" for each in ("start", "count"))
            first, end, at = kernel.pick(
                (0, count, f"{start} + j"), (start, f"{start} + {count}", "j")
            )
        case _:
            pitch = str(ROOM) if kernel.chance(0.75) else kernel.size("m")
            before, end = _count(kernel, pitch)
            at = f"{pitch} * i + j"
    out, x = kernel.flat("y"), kernel.flat("x")
    sources = [
        kernel.weighted(
            {
                f"{x}[{at}]": 6,
                f"{x}[j]": 3,
                f"{x}[i]": 2,
                f"{out}[{at} + 1]": 1,
                f"{out}[i]": 1,
                None: 3,
            }
        )
        or f"{x}[{kernel.index('lag')}[{at}]]"
    ]
    body = _update(kernel, f"{out}[{at if kernel.chance(0.9) else 'i'}]", sources)
    if kernel.chance(0.2):
        body = kernel.loop("c_", 0, kernel.size("m"), body)
    body = [*before, *kernel.loop("j", first, end, _guarded(kernel, body, "j", 0.12))]
    if kernel.chance(0.12):
        slices = (f"{each} + {at.replace('j', str(first))}" for each in (out, x))
        body = [*before, *_whole(kernel, *slices, f"{end} - {first}" if first else end)]
    if kernel.chance(0.1):
        body.append(f"{out}[{at.replace('j', str(first))}] = 1;")
    return _outermost(kernel, body, 0, kernel.size("n"))


def _count(kernel, pitch):
    """The statements that give a slice's length, and that length."""
    count = f"{kernel.index('count')}[i]"
    most = pitch if kernel.chance(0.7) else f"{pitch} + 1"
    kernel.claims.append(f"{count} {kernel.pick('<=', '<=', '<')} {most}")
    return kernel.pick(
        *[([], count)] * 4,
        ([], f"MIN({count}, {most})"),
        ([f"int len = {count};", *braced(f"if (len > {most})", [f"len = {most};"])], "len"),
        ([f"assert({count} <= {most});"], count),
        (braced(f"if ({count} > {most})", [kernel.pick("abort();", "continue;")]), count),
        ([f"__builtin_assume({count} <= {most});"], count),
    )


def _through_indices(kernel):
    out, x, m = kernel.flat("y"), kernel.flat("x"), kernel.size("m")
    if kernel.chance(0.25):
        lag = kernel.index("lag")
        place, source = (
            f"{out}[i]",
            f"{kernel.pick(x, x, x, out)}[i + {lag}[{kernel.pick('j', 'i')}]]",
        )
    else:
        to = kernel.index("to")
        key = kernel.weighted(
            {
                f"{to}[i]": 12,
                f"{to}[i / 2]": 1,
                f"{to}[i] + i": 1,
                f"{to}[{to}[i]]": 1,
                f"{to}[i] / 2": 1,
            }
        )
        at = kernel.pick(key, key, f"({key}) * {m} + j", f"({key}) * {ROOM} + j", f"{key} + j")
        place = f"{out}[{at}]"
        source = kernel.weighted(
            {f"{x}[i * {m} + j]": 6, f"{x}[{at}]": 2, f"{out}[{to}[i + 1]]": 1, f"{out}[i]": 1}
        )
    body = kernel.loop("j", 0, m, _guarded(kernel, _update(kernel, place, [source]), "j", 0.1))
    return _outermost(kernel, body, 0, kernel.size("n"))


def _whole(kernel, target, source, length):
    """A row or a slice is written by a call, or by a pointer that walks."""
    kind = kernel.element()
    match kernel.pick("copy", "set", "helper", "helper", "walk"):
        case "copy":
            return [f"memmove({target}, {source}, ({length}) * sizeof({kind}));"]
        case "set":
            return [f"memset({target}, 0, ({length}) * sizeof({kind}));"]
        case "helper":
            loop = braced("for (int j = 0; j < len; j++)", ["to[j] = to[j] / 2 + from[j];"])
            head = f"static void NAME({kind} *to, const {kind} *from, int len)"
            return [f"{kernel.helper('blend', *braced(head, loop))}({target}, {source}, {length});"]
    loop = kernel.loop("j", 0, length, ["*at++ = *from++ + i;"])
    return [f"{kind} *at = {target};", f"{kind} *from = {source};", *loop]


def _update(kernel, place, sources):
    """Most give another result in another order."""
    value = " - ".join(sources)
    if kernel.chance(0.08):
        function = kernel.pick("lookup", "lookup", "note")
        kernel.claims.append(f"pure({function})")
        kernel.operands.append(function)
        value += f" + {function}(i)"
    forms = {f"= {place} / 2 + {value} + i": 5, f"= {value} + i": 3, f"+= {value} + 1": 3}
    return [f"{place} {kernel.weighted(forms)};"]


def _guarded(kernel, body, counter, share):
    if not kernel.chance(share):
        return body
    match kernel.pick("pivot", "odd", "edge", "flag", "flag", "data", "fixed", "fixed"):
        case "fixed":
            test = f"{kernel.number('k', 'size')} {kernel.pick('> 0', '!= 1')}"
        case "pivot":
            test = f"{counter} != {kernel.number('k', 'size')}"
        case "odd":
            test = f"{counter} % 2"
        case "edge":
            test = f"{counter} {kernel.pick('> 0', '< 2', '== 1')}"
        case "flag":
            test = f"{kernel.index('flag')}[{counter}]{kernel.pick('', ' > 0', ' == 1')}"
        case _:
            test = f"{kernel.flat('x')}[{counter}] > 0"
    skipping = [*braced(f"if (!({test}))", [kernel.weighted({"continue;": 5, "break;": 1})]), *body]
    return skipping if kernel.chance(0.3) else braced(f"if ({test})", body)


def _outermost(kernel, body, first, end):
    """Perhaps with an error exit on an entry, or a store to one."""
    if kernel.chance(0.15):
        role = kernel.pick(*kernel.indices, "flag")
        entry = f"{kernel.index(role)}[{kernel.pick('i', 'i', 'i + 1')}]"
        test = f"{entry} {kernel.pick('>= 0', '>= 0', f'<= {ROOM}', '!= 2')}"
        check = kernel.pick([f"assert({test});"], braced(f"if (!({test}))", ["abort();"]))
        body = [*check, *body] if kernel.chance(0.75) else [*body, *check]
    if kernel.indices and kernel.chance(0.08):
        entry = f"{kernel.pick(*kernel.indices)}[{kernel.pick('i', 'i + 1')}]"
        store = f"{entry} = {kernel.pick(0, 1, ROOM + 1)};"
        body = kernel.pick([*body, store], [store, *body])
    return kernel.loop("i", first, end, _guarded(kernel, body, "i", 0.2))


def _with_promises(kernel, lines):
    """They may say too little, or stand before an inner loop."""
    if not kernel.chance(0.35):
        if (
            kernel.chance(0.05)
            and not kernel.declares_at_top
            and re.search(r"; \w+ < .*\+\+", lines[0])
        ):
            return lines if "break;" in "".join(lines) else ["#pragma omp parallel for", *lines]
        return lines
    operands = [each for each in dict.fromkeys(kernel.operands) if kernel.chance(0.92)]
    claims = [*kernel.claims, *([f"disjoint({', '.join(operands)})"] if len(operands) > 1 else [])]
    claims += ["no-errors"] if re.search("assert|abort", "".join(lines)) else []
    text = "\n".join((*kernel.parameters.values(), *kernel.preamble, *lines))
    claims = [e for e in claims if kernel.chance(0.85) and _names_only(e, text)]
    if not claims:
        return lines
    comment = f"// scoplens: assume {', '.join(claims)}"
    heads = [at for at, line in enumerate(lines) if line.lstrip().startswith("for (")]
    if kernel.chance(0.2) and not kernel.preamble:
        kernel.helpers[(comment,)] = ""
        return lines
    at = heads[0] if kernel.chance(0.8) else kernel.pick(*heads)
    return [*lines[:at], lines[at][: lines[at].index("f")] + comment, *lines[at:]]


def _names_only(claim, text):
    """Whether the function has every name in it."""
    names = set(re.findall(r"[a-z]\w*", claim)) - {"distinct", "disjoint", "pure", "no", "errors"}
    return names <= set(re.findall(r"\w+", text))
