"""Fills a kernel's tables: so that what they lead to just touches, or with one flaw.

A first run, with rows that are far apart, shows what is touched of each. An entry that it does not
read stays null.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

from tests.oracle.generator import inputs
from tests.oracle.generator.tables.kernel import SLOTS
from tests.oracle.generator.tables.nests import ROOM
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.machine import Machine
from tests.oracle.interpreter.memory import breaks_type_rules
from tests.oracle.program import Input

_ENTRIES = 8
_PITCH, _MARGIN = 24, 8
_MOODS = ("roomy", "tight", "empty")


@dataclass(frozen=True)
class _Case:
    sizes: dict
    indices: dict
    """For each role, its entries."""
    places: dict
    """Of the flat arrays, as `inputs.apart` gives them."""
    rows: dict
    """For each table and slot that has a row: a global, and the index in it of element 0."""
    is_disjoint: bool = True
    folded: object = None
    """A table of three levels whose first two planes are one."""


def table_inputs(kernel, program, constants=None, moods=_MOODS):
    """None at all unless the first is defined, and makes a loop repeat."""
    probes = [_roomy(kernel, inputs.sizes(kernel, mood, constants)) for mood in moods]
    program = replace(program, inputs=tuple(_written_out(kernel, each) for each in probes))
    unit, cases = program.parse(), []
    for probe, entry, mood in zip(probes, program.entries, moods, strict=True):
        with suppress(Undefined):
            machine = Machine(unit).run(entry)
            if mood == "roomy" and (breaks_type_rules(machine.trace) or not _repeats(machine)):
                return ()
            cases += _Layouts(kernel, probe, machine).cases(3 if mood != "empty" else 0)
        if not cases:
            return ()
    return tuple(dict.fromkeys(_written_out(kernel, each) for each in cases))


def _repeats(machine):
    return not machine.aborted and any(len(run.starts) > 2 for run in machine.runs)


def _roomy(kernel, sizes):
    if "k" in kernel.parameters:
        sizes["k"] = kernel.pick(0, 0, 1, 1, 2)
    rows = {
        (table, slot): (table.pool, _MARGIN + slot * _PITCH)
        for table in kernel.rows
        if table.tables
        for slot in range(SLOTS[table.levels] ** (table.levels - 1))
    }
    return _Case(sizes, _indices(kernel, sizes.get("m", ROOM)), inputs.apart(kernel), rows)


def _indices(kernel, width):
    """Slices lie end to end, in any order. An empty one starts anywhere."""
    rng = kernel.rng
    most = kernel.pick(ROOM, max(0, min(width, ROOM)))
    counts = [kernel.pick(0, 1, most, most, most) for _ in range(_ENTRIES)]
    order = rng.sample(range(_ENTRIES), _ENTRIES)
    ends = dict(zip(order, accumulate(counts[at] for at in order), strict=True))
    starts = [ends[at] - n if n else kernel.pick(1, 5, 100_000) for at, n in enumerate(counts)]
    entries = {
        "count": counts,
        "start": starts,
        "row": list(accumulate(counts, initial=kernel.pick(0, 0, 2))),
        "to": kernel.pick(rng.sample(range(6), 6), rng.sample(range(6), 6), list(range(6))),
        "flag": [kernel.pick(0, 1, 1, 1) for _ in range(_ENTRIES)],
    }
    return {role: entries[role] for role in kernel.indices if role in entries}


class _Layouts:
    def __init__(self, kernel, probe, machine):
        self.kernel, self.probe, self.machine = kernel, probe, machine
        calls = [each for each in machine.trace if len(each.lines) > 1]
        self.touched = {}
        """For each global, the indices of its elements that the kernel touches."""
        for access in calls:
            self.touched.setdefault(access.object.name, set()).add(access.offset // access.size)
        self.reach = {
            key: [
                at - origin
                for at in self.touched.get(pool, ())
                if 0 <= at - origin + _MARGIN < _PITCH
            ]
            for key, (pool, origin) in probe.rows.items()
            if self._is_read(*key)
        }

    def _is_read(self, table, slot):
        at = 2 * slot + 1 if table.member else slot
        return at in self.touched.get(table.tables[-1], ())

    def cases(self, rounds):
        yield self._packed(is_shuffled=False)
        if rounds:
            yield self._packed()
        flaws = [self._moved_array]
        flaws += [self._moved_row] * 3 if any(self.reach.values()) else []
        flaws += [self._wrong_entry] * 2 if self.probe.indices else []
        for _ in range(rounds + bool(rounds)):
            if flawed := self.kernel.pick(*flaws)(self._packed(self.kernel.chance(0.6))):
                yield flawed

    def _packed(self, is_shuffled=True):
        keys, rows, ends = list(self.reach), {}, {}
        for key in self.kernel.rng.sample(keys, len(keys)) if is_shuffled else keys:
            pool, reach = key[0].pool, self.reach[key] or [0]
            rows[key] = pool, ends.get(pool, 2 * _PITCH) - min(reach)
            ends[pool] = rows[key][1] + max(reach) + 1
        return replace(self.probe, rows=rows)

    def _moved_row(self, case):
        """Onto another row, an array or a table: wholly, or by one element."""
        kernel = self.kernel
        key = kernel.pick(*(each for each, reach in self.reach.items() if reach))
        own, table = self.reach[key], key[0]
        hosts = [
            (case.rows[other][0], [case.rows[other][1] + at for at in reach])
            for other, reach in self.reach.items()
            if reach and other != key
        ]
        arrays = [e.pool for e in kernel.buffers.values() if e.element == table.element]
        arrays = [(each, list(self.touched[each])) for each in arrays if each in self.touched]
        if arrays and kernel.chance(0.4):
            hosts = arrays
        rows = dict(case.rows)
        if table.element == "unsigned char" and kernel.chance(0.3):
            rows[key] = kernel.pick(*table.tables), kernel.pick(0, 1)
        elif kernel.chance(0.1) or not hosts:
            del rows[key]
        else:
            pool, theirs = kernel.pick(*hosts)
            shifts = (min(theirs) - min(own), max(theirs) - min(own), min(theirs) - max(own))
            rows[key] = pool, kernel.pick(*shifts)
        if table.levels == 3 and kernel.chance(0.25):
            return replace(case, folded=table, is_disjoint=False)
        return replace(case, rows=rows, is_disjoint=False)

    def _moved_array(self, case):
        kernel = self.kernel
        places = inputs.grazing(kernel, self.machine) if kernel.chance(0.6) else None
        places = places or inputs.overlapping(kernel, (0, 0, 1, -1))
        return places and replace(case, places=places)

    def _wrong_entry(self, case):
        """It repeats or goes back, is one off, or is negative."""
        kernel = self.kernel
        role = kernel.pick(*case.indices)
        entries, at = list(case.indices[role]), kernel.pick(0, 1, 1, 2)
        near = entries[at + 1 if at == 0 else kernel.pick(at - 1, at + 1)]
        entries[at] = kernel.pick(
            *{
                "count": (ROOM + 1, ROOM + 1, entries[at] + 1, case.sizes.get("m", ROOM) + 1, -1),
                "start": (near, entries[at] - 1, entries[at] + 1),
                "row": (entries[max(at - 1, 0)] - 1, entries[at + 1] + 1, entries[at + 1] + 2),
                "to": (near, near, near, -1),
                "flag": (-1, 2, 0),
            }[role]
        )
        return replace(case, indices=case.indices | {role: entries})


def _written_out(kernel, case):
    statements = list(kernel.links)
    for role, name in kernel.indices.items():
        place = case.places[name]
        if not isinstance(place, str):
            host = next(each for each in kernel.buffers.values() if each.pool == place[0])
            first = place[1] // inputs.element_size(host.element)
            entries = enumerate(case.indices.get(role, ()), first)
            statements += (f"{host.pool}[{at}] = {value};" for at, value in entries)
    for (table, slot), (pool, origin) in case.rows.items():
        statements.append(f"{table.tables[-1]}[{slot}]{table.member} = (void *)&{pool}[{origin}];")
        if table.levels == 3:
            plane = slot // SLOTS[3]
            first = 0 if case.folded is table and plane == 1 else plane * SLOTS[3]
            statements.append(f"{table.tables[0]}[{plane}] = &{table.tables[1]}[{first}];")
    call = inputs.written_out(kernel, case.sizes, case.places)
    text = " ".join((*dict.fromkeys(statements), call.statements))
    return Input(text, call.disjoint and case.is_disjoint)
