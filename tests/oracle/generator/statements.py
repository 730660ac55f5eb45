"""Loop nests, the control flow in them, and the user's own OpenMP directives."""

from dataclasses import replace

from tests.oracle.generator import (
    arrays,
    callees,
    calls,
    carrying,
    divisions,
    headers,
    library,
    reductions,
    scalars,
    values,
)
from tests.oracle.generator.kernel import Clauses, braced, indented


def loop(scene, body=None):
    """The lines of a loop. `body` makes its statements from the scene inside it."""
    kernel = scene.kernel
    if not scene.clauses and not body and kernel.chance(0.09):
        return _under_directive(scene)
    head = headers.header(scene)
    inside = replace(
        scene, levels=(*scene.levels, head.level), may_break=True, may_continue=not head.closing
    )
    lines = [*head.opening, *(body or _body)(inside), *head.closing]
    if len(lines) == 1 and head.head != "do" and kernel.chance(0.7):
        return [*head.before, head.head, *indented(lines)]
    return [*head.before, *braced(head.head, lines, head.foot)]


def _body(scene):
    kernel = scene.kernel
    if len(scene.levels) >= kernel.depth:
        count = kernel.weighted({1: 58, 2: 33, 3: 9})
        return [line for _ in range(count) for line in _statement(scene)]
    before = _statement(scene) if kernel.chance(0.15) else []
    match kernel.weighted({"nest": 76, "total": 11, "row": 8, "guarded": 5}):
        case "nest":
            inner = loop(scene)
        case "total":
            inner = reductions.row_total(scene, loop)
        case "row":
            inner = scalars.row_pointer(scene, loop)
        case _:
            inner = braced(f"if ({values.test(scene)})", loop(scene))
    after = kernel.weighted({None: 80, _statement: 13, loop: 7})
    return [*before, *inner, *(after(scene) if after else [])]


def _statement(scene):
    if callees.has_callees(scene.kernel.seed) and scene.kernel.chance(0.5):
        return callees.call(scene)
    if carrying.has_carrying(scene.kernel.seed) and scene.kernel.chance(0.5):
        return carrying.statement(scene)
    return scene.kernel.weighted({
        scalars.store: 100,
        scalars.temporary: 22,
        scalars.derived_index: 6,
        scalars.second_counter: 10,
        scalars.pointer_walk: 7,
        scalars.scratch_array: 6,
        divisions.periodic: 8,
        divisions.decoded: 6,
        scalars.overwrite: 3 * (not scene.clauses),
        reductions.reduction: 36,
        reductions.look_alike: 8,
        reductions.winner: 9,
        reductions.structure_sum: 4,
        reductions.row_histogram: 4,
        calls.error_block: 11,
        calls.assumption: 2,
        calls.block_copy: 6,
        calls.mixed_sizes: 3,
        calls.helper_call: 11,
        library.output_argument: 4,
        library.reader: 5,
        library.random_number: 3,
        library.heap_scratch: 9,
        _branch: 24,
        _switch: 5,
        _jump: 13,
        _loop_on_data: 3,
    })(scene)  # fmt: skip


def _branch(scene):
    lines = braced(f"if ({values.test(scene)})", _statement(scene))
    if scene.kernel.chance(0.35):
        return [*lines[:-1], *braced("} else", _statement(scene))]
    return lines


def _switch(scene):
    kernel, i = scene.kernel, scene.index
    on = kernel.pick(f"{i} % 3", f"{i} & 3", i, "K", f"INDEX[{i}]")
    arm = replace(scene, may_break=False)
    lines = []
    for label in ("case 0:", f"case {kernel.pick(1, 2)}:", "default:")[: kernel.pick(2, 3)]:
        ends = kernel.weighted({"break;": 7, "": 2, "continue;": scene.may_continue})
        lines += [label, *indented([*scalars.store(arm), *([ends] if ends else [])])]
    return [f"switch ({arrays.filled(scene, on)}) {{", *lines, "}"]


def _jump(scene):
    kernel, i = scene.kernel, scene.levels[-1].index
    jumps = {
        "continue;": 5 * scene.may_continue,
        "break;": 5 * scene.may_break,
        "return -1;": not scene.clauses,
    }
    if not any(jumps.values()):
        return scalars.store(scene)
    jump = kernel.weighted(jumps)
    if jump == "continue;" or kernel.chance(0.3):
        test = values.test(scene)
    else:
        test = arrays.filled(scene, f"{i} {kernel.pick('>=', '>', '==')} {kernel.pick('CAP', 3)}")
    parts = [[f"if ({test})", f"  {jump}"], scalars.store(scene)]
    kernel.rng.shuffle(parts)
    return [*parts[0], *parts[1]]


def _loop_on_data(scene):
    kernel = scene.kernel
    left, (target, _) = kernel.fresh("left"), arrays.element(scene, writes=True)
    count = f"{arrays.base(scene, 'int').text}[{scene.index}]"
    if kernel.chance(0.5):
        inner = [f"{left} /= 2;", f"{target} += 1;"]
        return [f"int {left} = {count};", *braced(f"while ({left} > 0)", inner)]
    base = arrays.base(scene).text
    target = kernel.pick(target, f"{base}[{scene.index} * {kernel.pick(4, 8)} + {left}]")
    return [f"for (int {left} = 0; {left} < {count}; {left}++)", f"  {target} += 1;"]


def _under_directive(scene):
    """A loop under a directive whose clauses are right, or lack something."""
    kernel = scene.kernel
    clauses = Clauses()
    inside = replace(scene, clauses=clauses, may_break=False, may_continue=True)
    collapses = len(scene.levels) + 2 <= kernel.depth and kernel.chance(0.25)
    heads = []
    for _ in range(1 + collapses):
        heads.append(headers.canonical(inside))
        inside = replace(inside, levels=(*inside.levels, heads[-1].level))
    clauses.private.clear()
    lines = _body(inside)
    is_simple = not any(word in "".join(lines) for word in ("#pragma", "for (", "while ("))
    for head in reversed(heads):
        lines = braced(head.head, lines)
    private = [name for name in clauses.private if kernel.chance(0.7)]
    words = [f"private({', '.join(private)})"] if private else []
    words += [f"reduction({operator} : {name})" for operator, name in clauses.reductions]
    words += ["collapse(2)"] * collapses
    match kernel.weighted({"parallel for": 75, "region": 15, "simd": 10 * is_simple}):
        case "region":
            outer, words = (words[:1], words[1:]) if private else ([], words)
            shared = braced("", [" ".join(["#pragma omp for", *words]), *lines])
            return [" ".join(["#pragma omp parallel", *outer]), *shared]
        case construct:
            return [" ".join([f"#pragma omp {construct}", *words]), *lines]
