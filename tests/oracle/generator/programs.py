"""Makes the program of a seed."""

import random
from dataclasses import replace
from itertools import count

from tests.oracle.generator import callees, divisions, inputs, library, naming, scalars, statements
from tests.oracle.generator.edits import chosen_changes, edits
from tests.oracle.generator.kernel import Kernel, Scene, braced
from tests.oracle.generator.tables.kernel import TableKernel
from tests.oracle.generator.tables.nests import table_nests
from tests.oracle.generator.tables.programs import has_tables, table_program
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine
from tests.oracle.interpreter.memory import breaks_type_rules
from tests.oracle.program import Program

_MAX_LINES = 45
_MAX_WEIGHT = 40
"""Subscripts times depth. Heavier nests are seldom parallel, and would take most of the time."""


def generate(seed):
    """A program with at least one input that is defined and makes a loop repeat."""
    for attempt in count():
        rng = random.Random(f"{seed}/{attempt}")
        if has_tables(seed):
            kernel = TableKernel(rng, seed)
            if program := table_program(kernel, _text(kernel, table_nests(kernel))):
                return program
            continue
        kernel = Kernel(rng, seed)
        text = _text(kernel, _nests(kernel))
        is_small = text.count("\n") <= _MAX_LINES and text.count("[") * kernel.depth <= _MAX_WEIGHT
        if is_small and (program := _with_inputs(kernel, text)):
            return _with_changes(kernel, program)
    raise AssertionError


def _nests(kernel):
    nests = []
    for _ in range(1 + (kernel.depth < 3 and kernel.chance(0.2))):
        whole = kernel.weighted(
            {None: 93, scalars.work_list: 2, library.late_address: 3, divisions.scratch_grid: 2}
        )
        nests += whole(kernel) if whole else statements.loop(Scene(kernel))
    return nests


def _text(kernel, nests):
    result = " + ".join(f"{2 * at + 1}.0 * {name}" for at, name in enumerate(kernel.results))
    body = [*kernel.locals.values(), *kernel.assumptions, *nests, *kernel.endings]
    body.append(f"return {result or 0};")
    naming.fix_parameters(kernel, "\n".join(body))
    parameters = ", ".join(kernel.parameters[name] for name in inputs.ordered_parameters(kernel))
    lines = [
        *kernel.globals,
        *(
            line.replace("NAME", name)
            for text, name in kernel.helpers.items()
            for line in callees.enlarged(kernel, text)
        ),
        *braced(f"double kernel_{kernel.seed}({parameters or 'void'})", body),
    ]
    return "".join(line + "\n" for line in lines)


def _with_inputs(kernel, text):
    storage = "".join(f"{line}\n" for line in (*kernel.storage, f"double result_{kernel.seed};"))
    roomy, apart = inputs.sizes(kernel, "roomy"), inputs.apart(kernel)
    first = inputs.written_out(kernel, roomy, apart)
    program = Program(kernel.seed, *naming.named(kernel, text, storage), (first,))
    if not (machine := _repeating_run(program)):
        return None
    pointers = [name for name, declared in kernel.parameters.items() if "*" in declared]
    nulls = [name for name in pointers if name != "dims" and kernel.chance(0.8)]
    cases = [
        (inputs.sizes(kernel, "empty"), apart, nulls),
        (inputs.sizes(kernel, "empty"), apart),
        (inputs.sizes(kernel, "any"), apart),
        *((inputs.sizes(kernel, "tight"), apart) for _ in range(3)),
        (roomy, inputs.overlapping(kernel, (0,))),
        (roomy, inputs.overlapping(kernel, (1, -1, 2, -2))),
        (inputs.sizes(kernel, "tight"), inputs.overlapping(kernel, (0, 1, -1, 3, -3, 5))),
        *((roomy, inputs.grazing(kernel, machine)) for _ in range(3)),
    ]
    return _with_cases(kernel, program, cases)


def _with_cases(kernel, program, cases):
    others = [inputs.written_out(kernel, *case) for case in cases if case[1] is not None]
    return replace(program, inputs=tuple(dict.fromkeys([*program.inputs, *others])))


def _repeating_run(program):
    """The run of the first input, if that is defined and makes a loop repeat."""
    try:
        machine = Machine(program.parse()).run(program.entries[0])
    except Undefined:
        return None
    is_defined = not breaks_type_rules(machine.trace)
    return machine if is_defined and any(len(run.starts) > 2 for run in machine.runs) else None


def _with_changes(kernel, program):
    names = kernel.names
    named = (_with_own_inputs(kernel, program, *each) for each in names.changes())
    others = edits(program, names, naming.COUNTERS, naming.other_types)
    edited = (_with_own_inputs(kernel, program, change, names.values) for change in others)
    return replace(program, changes=chosen_changes(named, edited))


def _with_own_inputs(kernel, program, change, constants):
    """With some old inputs, and some on the changed program's edges. None if it is undefined."""
    roomy = inputs.sizes(kernel, "roomy", constants)
    first = inputs.written_out(kernel, roomy, inputs.apart(kernel))
    changed = replace(program.after(change), inputs=(first,))
    if not (machine := _repeating_run(changed)):
        return None
    cases = [(roomy, inputs.grazing(kernel, machine)) for _ in range(2)]
    cases.append((inputs.sizes(kernel, "tight", constants), inputs.apart(kernel)))
    own = _with_cases(kernel, changed, cases).inputs
    old = kernel.rng.sample(program.inputs, min(len(program.inputs), 6))
    return replace(change, inputs=tuple(dict.fromkeys([*own, *old])))
