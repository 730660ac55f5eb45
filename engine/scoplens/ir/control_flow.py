"""A function's control flow: the order of its blocks, their dominators, and its loops."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.ir.metadata import Metadata
from scoplens.ir.program import BasicBlock, Instruction, IRFunction
from scoplens.results.places import Span

_STRUCTURED = ("br", "switch", "ret", "unreachable")


@dataclass(eq=False, slots=True)
class NaturalLoop:
    """A loop in the flow graph, with the blocks of its body that only lead out of it."""

    header: BasicBlock
    blocks: dict[BasicBlock, None]
    span: Span | None
    """None for a loop that is made of `goto` or lies in another file."""
    scopes: tuple[int, ...]
    parent: NaturalLoop | None = None

    def holds(self, inner: NaturalLoop | None) -> bool:
        return inner is not None and inner.header in self.blocks


@dataclass(slots=True)
class ControlFlow:
    function: IRFunction
    order: list[BasicBlock] = field(default_factory=list)
    """The reachable blocks; each comes after all that lead to it, back edges aside."""
    successors: dict[BasicBlock, list[BasicBlock]] = field(default_factory=dict)
    dominator: dict[BasicBlock, BasicBlock] = field(default_factory=dict)
    dominated: dict[BasicBlock, list[BasicBlock]] = field(default_factory=dict)
    """The inverse of `dominator`."""
    cycles: list[NaturalLoop] = field(default_factory=list)
    """Outer ones first."""
    innermost: dict[BasicBlock, NaturalLoop] = field(default_factory=dict)
    irreducible_edge: Instruction | None = None
    """A jump into a loop, or a computed one. With one, `cycles` is not to be relied on."""

    def dominates(self, first: BasicBlock, second: BasicBlock) -> bool:
        while second is not first and second in self.dominator:
            second = self.dominator[second]
        return second is first

    def beginning(self, cycle: NaturalLoop) -> Instruction | None:
        """The first instruction of a `for` loop's first clause, if it has any."""
        first = None
        block = self.dominator.get(cycle.header)
        while cycle.span and block and self.innermost.get(block) is cycle.parent:
            for instruction in reversed(block.instructions):
                if instruction.position is None:
                    continue
                if instruction.position not in cycle.span:
                    return first
                first = instruction
            block = self.dominator.get(block)
        return first


def find_flow(function: IRFunction, metadata: Metadata) -> ControlFlow:
    flow = ControlFlow(function)
    _order_blocks(flow)
    rank = {block: number for number, block in enumerate(flow.order)}
    predecessors: dict[BasicBlock, list[BasicBlock]] = {block: [] for block in flow.order}
    for block in flow.order:
        for successor in flow.successors[block]:
            predecessors[successor].append(block)
        if block.terminator.opcode not in _STRUCTURED:
            flow.irreducible_edge = block.terminator
    for block in flow.order[1:]:
        forward = [source for source in predecessors[block] if rank[source] < rank[block]]
        common = forward[0]
        for other in forward[1:]:
            while common is not other:
                if rank[common] > rank[other]:
                    common = flow.dominator[common]
                else:
                    other = flow.dominator[other]
        flow.dominator[block] = common
        flow.dominated.setdefault(common, []).append(block)
    for header in flow.order:
        latches = [source for source in predecessors[header] if rank[source] >= rank[header]]
        if stray := [latch for latch in latches if not flow.dominates(header, latch)]:
            flow.irreducible_edge = stray[0].terminator
        elif latches:
            flow.cycles.append(_cycle(flow, header, latches, predecessors, metadata))
    _nest(flow)
    return flow


def _order_blocks(flow: ControlFlow) -> None:
    """Reverse post-order, as close to source order as it can be."""
    blocks = flow.function.blocks
    stack: list[tuple[BasicBlock, list[BasicBlock]]] = []

    def enter(block: BasicBlock) -> None:
        flow.successors[block] = [blocks[name] for name in dict.fromkeys(block.terminator.targets)]
        stack.append((block, sorted(flow.successors[block], key=lambda next_: next_.index)))

    enter(next(iter(blocks.values())))
    while stack:
        waiting = stack[-1][1]
        if not waiting:
            flow.order.append(stack.pop()[0])
        elif (successor := waiting.pop()) not in flow.successors:
            enter(successor)
    flow.order.reverse()


def _cycle(
    flow: ControlFlow,
    header: BasicBlock,
    latches: list[BasicBlock],
    predecessors: dict[BasicBlock, list[BasicBlock]],
    metadata: Metadata,
) -> NaturalLoop:
    nodes = {latch.terminator.loop for latch in latches} - {None}
    if len(nodes) > 1:
        flow.irreducible_edge = latches[0].terminator
    extent = next((metadata.loop_extent(node) for node in nodes if node is not None), None)
    span, scopes = (extent[0], metadata.scopes(extent[1])) if extent else (None, ())
    members = {header}
    waiting = list(latches)
    while waiting:
        if (block := waiting.pop()) not in members:
            members.add(block)
            waiting += predecessors[block]
    # `if (i == k) { a[0] = 1; break; }` is outside the cycle, but part of an iteration.
    last = max(latch.index for latch in latches)
    for block in flow.order:
        if block in members or not all(source in members for source in predecessors[block]):
            continue
        if nodes and predecessors[block] and _in_body(block, header.index, last, span):
            members.add(block)
            _add_inner_cycles(flow, block, members, header.index, last)
    return NaturalLoop(
        header, {block: None for block in flow.order if block in members}, span, scopes
    )


def _in_body(block: BasicBlock, first: int, last: int, span: Span | None) -> bool:
    if block.name.startswith(("%for.end", "%while.end", "%do.end")) and block.index > last:
        return False
    if first < block.index < last:
        return True
    position = next((each.position for each in block.instructions if each.position), None)
    return span is not None and position is not None and position in span and position > span.start


def _add_inner_cycles(
    flow: ControlFlow, block: BasicBlock, members: set[BasicBlock], first: int, last: int
) -> None:
    """Adds what `block` dominates in the body: a loop there has a predecessor not yet added."""
    below = [block]
    for each in below:
        below += flow.dominated.get(each, ())
    members.update(each for each in below if first < each.index < last)


def _nest(flow: ControlFlow) -> None:
    for cycle in flow.cycles:
        cycle.parent = flow.innermost.get(cycle.header)
        for block in cycle.blocks:
            if flow.innermost.get(block) is not cycle.parent:
                flow.irreducible_edge = block.terminator
            flow.innermost[block] = cycle
