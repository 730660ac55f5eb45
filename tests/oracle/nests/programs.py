"""Makes the program of a seed, and the request with which it is optimized."""

import random
from dataclasses import dataclass, replace
from itertools import count

from scoplens.results.changes import Action, FixRequest, Tuning
from tests.oracle.generator.edits import chosen_changes, edits
from tests.oracle.generator.names import Setting
from tests.oracle.nests import algebra, recurrences
from tests.oracle.nests.inputs import inputs
from tests.oracle.nests.kernel import CAPACITIES, Kernel
from tests.oracle.nests.mutations import mutate
from tests.oracle.nests.naming import name_numbers, other_types
from tests.oracle.nests.printing import Printer
from tests.oracle.program import Program, Subject, definitions, group

SHAPES = {
    algebra.product: 7,
    algebra.perfect_product: 3,
    algebra.rank_update: 2,
    algebra.symmetric_product: 1,
    algebra.matrix_vector: 3,
    algebra.convolution: 2,
    algebra.row_temporary: 3,
    algebra.normalization: 2,
    algebra.transpose: 3,
    algebra.elementwise: 3,
    recurrences.in_place_stencil: 3,
    recurrences.ping_pong_stencil: 4,
    recurrences.single_stencil: 2,
    recurrences.edge_stencil: 2,
    recurrences.line_sweeps: 2,
    recurrences.elimination: 1,
    recurrences.factorization: 2,
    recurrences.substitution: 2,
    recurrences.orthogonalization: 1,
    recurrences.shortest_paths: 1,
    recurrences.alignment: 2,
    recurrences.intervals: 1,
    recurrences.arbitrary: 3,
}
"""With their weights."""


@dataclass(frozen=True)
class Nests(Program):
    """Its `storage` declares the kernel and its globals to the inputs."""

    shapes: tuple[str, ...] = ()


def request(seed):
    dice = random.Random(f"request/{group(seed)}")
    tuning = Tuning(
        tile_size=dice.choice((3, 3, 4, 4, 5, 5, None)),
        block_rows=dice.choice((None, None, 1, 2, 3, 4)),
        block_vectors=dice.choice((None, None, 1, 2)),
        packs=dice.random() < 0.75,
        wavefronts=dice.random() < 0.85,
    )
    return FixRequest(Action.OPTIMIZE, min_work=0, tuning=tuning)


def generate(seed):
    for attempt in count():
        kernel = Kernel(random.Random(f"nests/{seed}/{attempt}"), seed)
        number = kernel.pick(1, 1, 1, 2, 2, 3)
        shapes = kernel.random.choices(list(SHAPES), list(SHAPES.values()), k=number)
        for shape in shapes:
            kernel.in_this_nest.clear()
            shape(kernel)
        mutate(kernel)
        name_numbers(kernel)
        writer = _Writer(kernel, tuple(shape.__name__ for shape in shapes))
        if program := writer.program():
            return program
    raise AssertionError


class _Writer:
    def __init__(self, kernel, shapes):
        self.kernel, self.names, self.shapes = kernel, kernel.names, shapes
        self.printer = Printer(kernel)
        self.counters = "|".join(kernel.counters)
        self.text = self.names.defined(self.names.switched(self.printer.text))
        types = self.names.name_types(self.text, self.counters, other_types)
        self.text = types + self.names.typed(self.text, self.counters)
        self.names.values[kernel.macro] = kernel.capacity
        if (line := f"#define {kernel.macro} ") in self.text:
            others = tuple(other for other in CAPACITIES if other != kernel.capacity)
            lines = (line + "{}").format
            self.names.settings.append(
                Setting(Subject.CONSTANT, kernel.macro, lines, kernel.capacity, others)
            )

    def program(self):
        if not (calls := self._inputs(self.names.values)):
            return None
        storage = definitions(self.text) + self.names.typed(
            self.printer.declarations, self.counters
        )
        if self.names.events in self.text:
            storage += f"extern unsigned {self.names.events};\n"
        program = Nests(self.kernel.seed, self.text, storage, calls, shapes=self.shapes)
        named = (
            replace(change, inputs=calls) if (calls := self._inputs(values)) else None
            for change, values in self.names.changes()
        )
        edited = edits(program, self.names, self.counters, other_types)
        return replace(program, changes=chosen_changes(named, edited))

    def _inputs(self, constants):
        has_large_tiles = request(self.kernel.seed).tuning.tile_size is None
        events = self.names.events
        first = f"fill(\"events\", 'i', 1, &{events}); " if events in self.text else ""
        return tuple(
            replace(call, statements=first + self.names.typed(call.statements, self.counters))
            for call in inputs(self.printer, has_large_tiles, constants)
        )
