"""Follows a function's control flow once, with symbolic values, and records its trace.

This is SSA construction and inlining in one pass. Unlike LLVM's, it keeps every read and write of
a source variable, which the dependence analysis needs.
"""

from __future__ import annotations

from dataclasses import replace

from scoplens.evolution.algebra import value_of
from scoplens.evolution.arithmetic import compare, truth
from scoplens.evolution.atoms import After, Carried, Load, Object, Unknown, Value
from scoplens.evolution.calls import run_call
from scoplens.evolution.frames import Edge, Frame, State, joined, merged
from scoplens.evolution.heap import pair_blocks
from scoplens.evolution.path_conditions import FALSE, TRUE, PathCondition
from scoplens.evolution.program import Program
from scoplens.evolution.steps import limited_steps, take_steps
from scoplens.evolution.strides import note_earlier_strides
from scoplens.evolution.symbolic_executor import SymbolicExecutor, is_signed
from scoplens.evolution.symbols import Symbols
from scoplens.evolution.trace import Branch, Exit, Loop, LoopEntry, Obstacle, Trace
from scoplens.ir.control_flow import NaturalLoop
from scoplens.ir.metadata import TypeCategory
from scoplens.ir.program import BasicBlock, Call, Instruction, Phi
from scoplens.ir.types import BOOLEAN
from scoplens.results.places import Position

_STEPS_AN_INSTRUCTION = 8


def execute(program: Program, name: str, start: Position, symbols: Symbols | None = None) -> Trace:
    """The trace of a function whose flow is not tangled. `start` is some position in it."""
    machine = SymbolicExecutor(program, name, start, symbols)
    arguments = list(map(value_of, machine.arguments()))
    with limited_steps():
        if result := _follow(machine, machine.frame, arguments):
            machine.leak(result)
        note_earlier_strides(machine.trace, machine.memory_changes)
    return machine.trace


def _follow(machine: SymbolicExecutor, frame: Frame, arguments: list[Value]) -> Value | None:
    return _Walker(machine).function(frame, arguments)


class _Walker:
    def __init__(self, machine: SymbolicExecutor) -> None:
        self._machine = machine
        self._algebra = machine.algebra
        self._beginnings: dict[Instruction, NaturalLoop] = {}
        self._before: dict[NaturalLoop, tuple[State, int]] = {}

    def function(self, frame: Frame, arguments: list[Value]) -> Value | None:
        """Runs `frame` from the machine's state, and leaves the state that holds on return."""
        machine = self._machine
        caller, outside = machine.frame, machine.state
        machine.frame, machine.state = frame, State(outside.guard, {}, outside.loads)
        flow = frame.body.flow
        if frame.call is None:
            begun = ((flow.beginning(cycle), cycle) for cycle in reversed(flow.cycles))
            self._beginnings = {first: cycle for first, cycle in begun if first}
        machine.enter(arguments)
        returns = self._region(None, flow.order[0], machine.state)
        machine.frame, machine.state = caller, State(FALSE, outside.variables, {})
        if returns:
            state = joined(
                self._algebra, [State(e.state.guard, {}, e.state.loads) for e in returns]
            )
            machine.state = State(state.guard, outside.variables, state.loads)
        values = [(edge.state.guard, edge.returned) for edge in returns if edge.returned]
        return merged(self._algebra, values) if values else None

    def _region(self, cycle: NaturalLoop | None, first: BasicBlock, state: State) -> list[Edge]:
        """Runs one iteration of `cycle`, or the whole function. Gives the edges that end it."""
        flow = self._machine.frame.body.flow
        arrivals: dict[BasicBlock, list[Edge]] = {first: [Edge(first, first, state)]}
        ends = []
        symbols = None if self._machine.frame.call else self._machine.symbols
        for block in cycle.blocks if cycle else (symbols and symbols.blocks) or flow.order:
            if not (incoming := arrivals.pop(block, None)):
                continue
            self._machine.state = joined(self._algebra, [edge.state for edge in incoming])
            inner = flow.innermost.get(block)
            edges = (
                self._loop(inner) if inner and inner is not cycle else self._block(block, incoming)
            )
            for edge in edges:
                target = edge.target
                if target is None or (cycle and (target is first or target not in cycle.blocks)):
                    ends.append(edge)
                else:
                    arrivals.setdefault(target, []).append(edge)
        return ends

    def _block(self, block: BasicBlock, incoming: list[Edge]) -> list[Edge]:
        machine = self._machine
        take_steps(_STEPS_AN_INSTRUCTION * len(block.instructions))
        for instruction in block.instructions:
            if instruction in self._beginnings and machine.frame.call is None:
                snapshot = machine.state.under(TRUE), machine.changes
                self._before[self._beginnings[instruction]] = snapshot
            machine.locate(instruction)
            if isinstance(instruction, Phi):
                value: Value | None = self._phi(instruction, incoming)
            elif isinstance(instruction, Call):
                marked = machine.symbols.call(machine, instruction) if machine.symbols else None
                value = marked or run_call(machine, instruction, _follow)
            else:
                value = machine.run(instruction)
            if value and instruction.result:
                machine.frame.registers[instruction.result] = value
            if machine.state.guard is FALSE:
                return []
        machine.locate(block.terminator)
        return self._leave(block)

    def _phi(self, phi: Phi, incoming: list[Edge]) -> Value:
        operands = dict(zip(phi.sources, phi.operands, strict=True))
        value = self._machine.value
        if any(edge.source.name not in operands for edge in incoming):
            return self._machine.lost(phi.type, *map(value, phi.operands))
        return merged(
            self._algebra,
            [(edge.state.guard, value(operands[edge.source.name])) for edge in incoming],
        )

    def _leave(self, block: BasicBlock) -> list[Edge]:
        machine, terminator = self._machine, block.terminator
        state = machine.state
        values = [machine.value(operand) for operand in terminator.operands]
        if terminator.opcode == "ret":
            return [Edge(block, None, state, values[0] if values else None)]
        if terminator.opcode == "unreachable":
            last = machine.loop.body[-1] if machine.loop and machine.loop.body else None
            if isinstance(last, Obstacle) and last.site.instruction in block.instructions:
                last.returns = False
            return []
        targets = [machine.frame.body.function.blocks[name] for name in terminator.targets]
        if not values:
            return [Edge(block, targets[0], state)]
        if terminator.opcode == "br":
            tests, targets = [truth(self._algebra, values[0])], targets[::-1]
        else:
            cases = machine.symbols.labels(machine, values[1:]) if machine.symbols else values[1:]
            tests = [compare(self._algebra, "eq", values[0], case) for case in cases]
        is_statement = any(name.startswith(("%if.", "%sw.")) for name in terminator.targets)
        machine.record(Branch(**machine.here(), conditions=tuple(tests), is_statement=is_statement))
        ways: dict[BasicBlock, PathCondition] = {}
        remaining = state.guard
        for target, test in zip([*targets[1:], targets[0]], [*tests, TRUE], strict=True):
            ways[target] = ways.get(target, FALSE) | (remaining & test)
            remaining &= ~test
        return [Edge(block, to, state.under(way)) for to, way in ways.items() if way is not FALSE]

    def _loop(self, cycle: NaturalLoop) -> list[Edge]:
        machine = self._machine
        frame, outside, parent = machine.frame, machine.state, machine.loop
        span = cycle.span if frame.call is None else None
        machine.locate(cycle.header.terminator)
        if span:
            machine.position = span.start
        loop = Loop(**machine.here(), depth=machine.depth + 1, span=span, entry=self._entry(cycle))
        (parent.body if parent else machine.trace.loops).append(loop)
        state = State(TRUE, dict(outside.variables), {})
        for slot in frame.body.storage.carried_by(cycle):
            variable = frame.objects[slot.register]
            start = outside.variables.get(variable) or machine.unknown(
                slot.type, uninitialised=True
            )
            signed = is_signed(
                slot.variable.type.form if slot.variable else TypeCategory.UNKNOWN, slot.type
            )
            carried = Carried(
                loop=loop, variable=variable, start=start, next=start, type=slot.type, signed=signed
            )
            carried.depth = loop.depth
            carried.high = int(
                bool(slot.variable and slot.variable.type.form is TypeCategory.BOOLEAN)
            )
            state.variables[variable] = value_of(self._algebra.primitive(carried))
            loop.carried.append(carried)
        live = frame.body.storage.live_after(cycle)
        loop.live_after = {
            frame.objects[slot.register] for slot in live if slot.register in frame.objects
        }
        machine.loop = loop
        ends = self._region(cycle, cycle.header, state)
        if repeats := [edge.state for edge in ends if edge.target is cycle.header]:
            variables = joined(self._algebra, repeats).variables
            for carried in loop.carried:
                carried.next = variables[carried.variable]
        exits = [edge for edge in ends if edge.target is not cycle.header]
        loop.exits = [self._exit(cycle, edge) for edge in exits]
        if not machine.reads_errno:
            pair_blocks(self._algebra, loop, [each.guard for each in repeats])
        machine.loop, machine.state = parent, outside
        if not exits:
            machine.position = loop.site.position
            machine.unsupported("a loop that never ends")
        machine.changes += 1
        for block in cycle.blocks:
            for instruction in block.instructions:
                if instruction.result in frame.registers:
                    frame.ended[instruction.result] = frame.registers.pop(instruction.result)
        return self._after(loop, outside, exits)

    def _exit(self, cycle: NaturalLoop, edge: Edge) -> Exit:
        terminator = edge.source.terminator
        self._machine.locate(terminator)
        is_own = self._machine.frame.body.flow.innermost[edge.source] is cycle
        is_test = is_own and terminator.opcode == "br" and bool(terminator.operands)
        is_last = is_test and cycle.header.name in terminator.targets
        return Exit(edge.state.guard, self._machine.site(), is_test, is_last)

    def _after(self, loop: Loop, outside: State, exits: list[Edge]) -> list[Edge]:
        """The loop's exits as seen from outside, where nothing of its iterations can be named."""
        edges = []
        remaining = outside.guard
        targets = list(dict.fromkeys(edge.target for edge in exits))
        for target in targets:
            taken = [edge for edge in exits if edge.target is target]
            chosen = TRUE
            if target is not targets[-1]:
                way = Unknown(
                    type=BOOLEAN, signed=False, depth=loop.depth - 1, mask=loop.leaves.mask
                )
                chosen = truth(self._algebra, value_of(self._algebra.primitive(way)))
            inside = joined(self._algebra, [edge.state for edge in taken]).variables
            state = State(remaining & chosen, dict(outside.variables), {})
            remaining &= ~chosen
            for carried in loop.carried:
                value = inside[carried.variable]
                if value.poly.depth >= loop.depth:
                    after = After(
                        loop=loop,
                        variable=carried.variable,
                        value=value,
                        type=carried.type,
                        signed=carried.signed,
                    )
                    after.depth, after.low, after.high = loop.depth - 1, carried.low, carried.high
                    loop.results.append(self._algebra.primitive(after))
                    value = value_of(after)
                # A dead variable keeps no value once the loop has been given to OpenMP.
                is_dead = carried.variable not in loop.live_after
                state.variables[carried.variable] = (
                    replace(value, dubious=True) if is_dead else value
                )
            returned = taken[0].returned
            if returned:
                returned = self._machine.lost(returned.type, *(edge.returned for edge in taken))
            edges.append(Edge(taken[0].source, target, state, returned))
        return edges

    def _entry(self, cycle: NaturalLoop) -> LoopEntry:
        machine = self._machine
        if machine.frame.call is not None or cycle.span is None:
            return LoopEntry({}, (), ())
        before, changes = self._before.get(cycle, (machine.state, machine.changes))
        visible: dict[str, tuple[int, Object]] = {}
        for slot in machine.frame.body.storage.slots.values():
            variable, declared = slot.variable, slot.declaration and slot.declaration.position
            if not (variable and variable.name and variable.scope in cycle.scopes):
                continue
            if machine.program.module.has_static(machine.trace.function, variable.name):
                continue
            if declared and declared < cycle.span.start and slot.register in machine.frame.objects:
                distance = cycle.scopes.index(variable.scope)
                if variable.name not in visible or distance < visible[variable.name][0]:
                    visible[variable.name] = distance, machine.frame.objects[slot.register]
        keeps_memory = changes == machine.changes
        current = machine.state.loads.values() if keeps_memory else ()
        return LoopEntry(
            {each: before.variables.get(each) for _, each in visible.values()},
            tuple(atom for value in current if isinstance(atom := value.poly.atom, Load)),
            cycle.scopes,
            keeps_memory,
        )
