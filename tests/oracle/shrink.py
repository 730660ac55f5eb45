"""Cuts a failing program down for as long as it shows the same kind of fault."""

import re
import textwrap
import time
from dataclasses import replace

from tests.oracle.interpreter import tree
from tests.oracle.interpreter.tokens import Unreadable
from tests.oracle.program import Input, prelude


def shrink(program, fault, find, seconds=40):
    """`find` gives the faults of a program. Returns the smaller program, and its fault."""
    deadline = time.monotonic() + seconds
    tried = {program}
    while True:
        for candidate in _candidates(program, fault):
            if time.monotonic() > deadline:
                return program, fault
            if candidate in tried or not _parses(candidate):
                continue
            tried.add(candidate)
            if same := [other for other in find(candidate) if other.kind == fault.kind]:
                program, fault = candidate, same[0]
                break
        else:
            return program, fault


def reproducer(program, fault):
    """A C file that says what is wrong, with the input that shows it."""
    reason = textwrap.indent(f"seed {program.seed}, {fault.kind}\n{fault.detail.rstrip()}", "// ")
    harness = program.harness
    if fault.change:
        later = program.after(fault.change)
        inputs = [
            given
            for entry, given in zip(later.entries, later.inputs, strict=True)
            if entry == fault.entry
        ]
        harness = replace(later, inputs=tuple(inputs)).harness
    text = program.text + "\n" + harness
    return f"{reason}\n{prelude(text)}{text}"


def _parses(program):
    try:
        program.parse()
    except (Unreadable, IndexError):
        return False
    return True


def _candidates(program, fault):
    if fault.change:
        yield replace(program, changes=(fault.change,))
    elif fault.entry and len(program.inputs) > 1:
        yield replace(program, inputs=(program.inputs[program.entries.index(fault.entry)],))
    unit = program.parse()
    if not fault.change:
        yield _without_unused(program, unit)
    start = unit.text.rindex(program.text + program.harness)
    cuts = [cut for cut in _cuts(unit) if start <= cut[0] < start + len(program.text)]
    for first, end, kept in sorted(cuts, key=lambda cut: len(cut[2]) - (cut[1] - cut[0])):
        text = program.text[: first - start] + kept + program.text[end - start :]
        lines = [line for line in text.splitlines() if line.strip()]
        yield replace(program, text="".join(line + "\n" for line in lines))


def _cuts(unit):
    """Ranges of the text, each with the shorter text that might stand there."""
    for statement in unit.statements:
        match statement:
            case tree.Block(statements) | tree.Switch(_, _, statements):
                for inner in statements:
                    if not (isinstance(inner, tree.Jump) and inner.value):
                        yield inner.start, inner.end, ""
            case tree.Function() if not statement.name.startswith("kernel"):
                yield statement.start, statement.end, ""
            case tree.Loop(body=body) | tree.Pragma(body=body):
                yield statement.start, statement.end, _inside(unit, body)
            case tree.If(_, then, otherwise):
                for branch in filter(None, (then, otherwise)):
                    yield statement.start, statement.end, _inside(unit, branch)
            case tree.Jump(value=value) if value and statement.end - statement.start > 9:
                yield statement.start, statement.end, "return 0;"
    for (start, end), (first, last) in unit.operands:
        if start <= first < last <= end and last - first < end - start:
            yield start, end, unit.text[first:last]
    for match in re.finditer(r"restrict |(?<=[-+*/=<>] )\(([\w.]+(?:\[[^][]*\])*)\)", unit.text):
        yield match.start(), match.end(), match[1] or ""


def _inside(unit, statement):
    text = unit.text[statement.start : statement.end]
    text = text[1:-1] if isinstance(statement, tree.Block) else text
    return text.strip().replace("\n  ", "\n")


def _without_unused(program, unit):
    """Drops the parameters and globals that the text no longer names, and their set-up."""
    kernel = unit.functions[f"kernel_{program.seed}"]
    head, text = unit.text[kernel.start : kernel.body.start], program.text
    own = unit.text[kernel.start : kernel.end]
    used = [_count(parameter.name, own) > 1 for parameter in kernel.parameters]

    def pruned(call, empty):
        name, items, rest = re.match(r"(.*?kernel_\d+\()(.*)(\).*)", call).groups()
        kept = [item for item, needed in zip(items.split(", "), used, strict=False) if needed]
        return name + (", ".join(kept) or empty) + rest

    text = text.replace(head, pruned(head, "void"))
    calls = [pruned(given.statements, "") for given in program.inputs]
    arguments = "".join(call[call.index("result_") :] for call in calls)
    for variable in unit.variables:
        name = variable.name
        if _count(name, text) <= 1 and not _count(name, arguments) and "pool" not in name:
            text = re.sub(rf"(?m)^[^(\n]*\b{name}\b.*;\n", "", text)
            calls = [re.sub(rf"\b{name}\b[^;=]* = [^;]*; ", "", call) for call in calls]
    storage = [
        line + "\n"
        for line in program.storage.splitlines()
        if _count(re.search(r"\w+_\d+", line)[0], "".join(calls))
    ]
    inputs = [Input(call, old.disjoint) for call, old in zip(calls, program.inputs, strict=True)]
    return replace(program, text=text, storage="".join(storage), inputs=tuple(inputs))


def _count(name, text):
    return len(re.findall(rf"\b{name}\b", text))
