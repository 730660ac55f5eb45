"""The interpreter computes what gcc does, and rejects what C leaves undefined."""

from contextlib import suppress
from dataclasses import replace

import pytest

from tests.oracle import native
from tests.oracle.examples import APART, SHIFTED, example
from tests.oracle.generator.programs import generate
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine
from tests.oracle.interpreter.memory import breaks_type_rules
from tests.oracle.program import Batch


def test_agrees_with_gcc_under_the_sanitizers(tmp_path):
    batch = Batch([generate(seed) for seed in range(80)])
    units = {program.seed: batch.parse(program) for program in batch.programs}
    traced = {}
    for program in batch.programs:
        for entry in program.entries:
            with suppress(Undefined):
                machine = Machine(units[program.seed]).run(entry)
                if not (machine.aborted or breaks_type_rules(machine.trace)):
                    traced[entry] = machine.outcome

    built = native.Driver(batch, units, tmp_path).run(batch.text, native.SANITIZED, list(traced))

    assert len(traced) > 400
    assert [entry for entry in traced if native.difference(traced[entry], built[entry])] == []


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("s = 2147483647 + k;", "signed overflow"),
        ("s = n / (k - 2);", "division by zero"),
        ("s = 1 << (k + 30);", "shift"),
        ("s = (unsigned)(-1.0 * k);", "conversion"),
        ("s = a[24];", "read outside"),
        ("a = a - 9;", "pointer leaves"),
        ("int grid[2][2]; grid[0][k] = 1;", "write outside"),
        ("int unset; s = unset;", "before it is set"),
        ("s = a < b;", "different objects"),
        ("memcpy(a, a + 1, 8);", "overlapping"),
        ("int *p = calloc(1, 4); free(p); s = *p;", "freed block"),
        ("int *p = malloc(4); free(p); free(p);", "cannot be freed"),
        ("int *p = malloc(4); *p = -1; s = strlen(p);", "outside"),
        ("__builtin_assume(k > n);", "assumption"),
        ("int row[k - 2];", "length"),
        ("for (;;) {}", "too long"),
    ],
)
def test_rejects(body, reason):
    with pytest.raises(Undefined, match=reason):
        Machine(example(body).parse()).run("input0_1")


def test_rejects_only_the_call_that_breaks_restrict():
    program = example("a[0] = b[1];", (APART, SHIFTED))
    unit = replace(program, text=program.text.replace("*a", "*restrict a")).parse()

    assert not Machine(unit).run("input0_1").aborted
    with pytest.raises(Undefined, match="not restricted"):
        Machine(unit).run("input1_1")


def test_a_seed_names_one_program():
    assert generate(7) == generate(7)
    assert generate(7).text != generate(8).text.replace("_8", "_7")
