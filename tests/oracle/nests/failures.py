"""Cuts a failing program down, and saves it beside what `optimize` makes of it."""

import re
import textwrap
import time
from contextlib import suppress
from dataclasses import replace

from tests.oracle.findings import HANGS
from tests.oracle.later import depth_of
from tests.oracle.native import interleaved
from tests.oracle.nests.checks import check_optimize, optimize
from tests.oracle.nests.programs import generate, request
from tests.oracle.nests.running import RUNTIME
from tests.oracle.program import Batch, prelude


def write_reproducer(fault, folder, seconds, optimize=optimize):
    def find(program):
        faults = check_optimize(Batch([program]), optimize, depth=depth_of(fault)).faults
        return next((other for other in faults if other.kind == fault.kind), None)

    program = generate(fault.seed)
    if fault.change:
        program = replace(program, changes=(fault.change,))
    elif fault.entry:
        program = replace(program, inputs=(program.inputs[program.entries.index(fault.entry)],))
    program, found = _shrink(program, fault, find, time.monotonic() + seconds)
    reason = f"seed {program.seed}, {fault.kind}\n{found.detail.rstrip()}\n"
    head = textwrap.indent(f"{reason}min_work=0, {request(program.seed).tuning}\n", "// ")
    text = prelude(program.text) + program.text
    path = folder / f"{fault.kind}-{program.seed}.c"
    path.write_text(head + text + _main(program))
    if fault.kind != HANGS:
        with suppress(Exception):  # The fault may be that it raises one.
            fixed = interleaved(optimize(text, request(program.seed))[0])
            path.with_suffix(".optimized.c").write_text(head + fixed + _main(program))
    if fault.change:
        later = program.after(fault.change)
        entry = later.entries.index(found.entry) if found.entry else 0
        later = replace(later, inputs=later.inputs[entry:])
        path.with_suffix(".changed.c").write_text(
            head + prelude(later.text) + later.text + _main(later)
        )
    (folder / "runtime.c").write_text(RUNTIME)
    return path


def _main(program):
    statements = program.inputs[0].statements.replace("; ", ";\n  ")
    return (
        f'\n#ifdef RUN\n#include "runtime.c"\nstatic void input(void) {{\n  {statements}\n}}\n'
        "int main(void) { run(input); }\n#endif\n"
    )


def _shrink(program, fault, find, deadline):
    lines, at = program.text.splitlines(keepends=True), 0
    while at < len(lines) and time.monotonic() < deadline:
        if shorter := _without_statement(lines, at):
            candidate = replace(program, text="".join(shorter))
            if same := find(candidate):
                program, fault, lines = candidate, same, shorter
                continue
        at += 1
    return program, fault


def _without_statement(lines, at):
    """None unless a statement starts there, in a block, and no value is undefined without it."""

    def depth(line):
        return len(line) - len(line.lstrip(" "))

    if (
        not depth(lines[at])
        or "#" in "".join(lines[at - 1 : at + 1])
        or re.match(r" *(\}|else|(?!for |if )\w+ [\w*])", lines[at])
    ):
        return None
    parent = next(line for line in reversed(lines[:at]) if depth(line) < depth(lines[at]))
    end = at + 1
    while depth(lines[end]) > depth(lines[at]) or re.match(
        rf" {{{depth(lines[at])}}}(\}}|else)", lines[end]
    ):
        end += 1
    rest = lines[:at] + lines[end:]
    unset = re.findall(r"(?m)^ +\w+ (\w+)(?:\[\w+\])?;", "".join(rest))
    for name in unset:
        is_set = re.search(rf"\b{name}(\[.*?\])? = ", "".join(lines[at:end]))
        if is_set and len(re.findall(rf"\b{name}\b", "".join(rest))) > 1:
            return None
    return rest if parent.endswith("{\n") else None
