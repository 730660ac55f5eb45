"""Gives a kernel with tables its inputs and its later changes."""

import re
from dataclasses import replace

from tests.oracle.generator import naming
from tests.oracle.generator.callees import ALL_CALLEES
from tests.oracle.generator.carrying import ALL_CARRYING
from tests.oracle.generator.edits import chosen_changes, edits
from tests.oracle.generator.tables.inputs import table_inputs
from tests.oracle.interpreter.tokens import Unreadable
from tests.oracle.program import Change, Copy, Program, Subject

ALL_TABLES = range(7_000_000, 8_000_000)
"""Every program of these seeds has tables."""


def has_tables(seed):
    is_taken = seed in ALL_CALLEES or seed in ALL_CARRYING
    return (seed % 4 == 3 and not is_taken) or seed in ALL_TABLES


def table_program(kernel, text):
    """None if its first input is undefined."""
    storage = "".join(f"{line}\n" for line in (*kernel.storage, f"double result_{kernel.seed};"))
    program = Program(kernel.seed, *naming.named(kernel, text, storage), ())
    if not (own := table_inputs(kernel, program)):
        return None
    program, names = replace(program, inputs=own), kernel.names

    def with_inputs(change, constants):
        try:
            new = table_inputs(kernel, program.after(change), constants, ("roomy",))
        except Unreadable:  # An edit has taken a row for a number.
            return None
        old = kernel.rng.sample(own, min(len(own), 4))
        return replace(change, inputs=tuple(dict.fromkeys([*new, *old]))) if new else None

    others = [*edits(program, names, naming.COUNTERS, naming.other_types)]
    if (comment := re.search(r"// scoplens: .*", program.text)) and kernel.chance(0.4):
        others.insert(0, Change(Subject.STATEMENT, ((comment[0], "// no promise"),), Copy.BOTH))
    named = (with_inputs(*each) for each in names.changes())
    edited = (with_inputs(each, names.values) for each in others)
    return replace(program, changes=chosen_changes(named, edited))
