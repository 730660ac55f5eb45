"""A module's functions, prepared once for being followed, and the choice of which to inline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scoplens.evolution.library import ERRNO
from scoplens.evolution.summary import KnownSummaries
from scoplens.graphs import reachable
from scoplens.ir.control_flow import ControlFlow, find_flow
from scoplens.ir.module import Module
from scoplens.ir.program import Call, IRFunction
from scoplens.ir.spelling import Spelling
from scoplens.ir.storage import LocalStorage
from scoplens.limits import MOST_INSTRUCTIONS
from scoplens.syntax.promises import Promise

LARGEST_HELPER = 1500
"""In instructions, with those of its own helpers."""
LARGEST_HELPER_OUTSIDE_LOOPS = 120


@dataclass(frozen=True, slots=True)
class PreparedFunction:
    function: IRFunction
    flow: ControlFlow
    storage: LocalStorage
    spelling: Spelling


class Program:
    def __init__(self, module: Module, promises: Sequence[Promise] = ()) -> None:
        self.module, self.promises = module, promises
        self._bodies: dict[str, PreparedFunction] = {}
        self.summaries: KnownSummaries = {}
        self._called: dict[str, list[str]] = {}
        self._sizes: dict[str, int | None] = {}

    def body(self, name: str) -> PreparedFunction:
        if name not in self._bodies:
            function = self.module.function(name)
            flow = find_flow(function, self.module.metadata)
            storage = LocalStorage(flow, self.module.metadata)
            self._bodies[name] = PreparedFunction(
                function, flow, storage, Spelling(self.module, function)
            )
        return self._bodies[name]

    def helper(self, call: Call, in_loop: bool) -> PreparedFunction | None:
        """The callee's body, if the call is to be followed into it."""
        name = call.callee
        limit = LARGEST_HELPER if in_loop else LARGEST_HELPER_OUTSIDE_LOOPS
        if name is None or not self._may_fit(name, limit):
            return None
        size = self._size(name)
        if size is None or size > limit:
            return None
        body = self.body(name)
        fits = self.is_called_as_defined(name, call) and (in_loop or not body.flow.cycles)
        return body if fits else None

    def is_called_as_defined(self, name: str, call: Call) -> bool:
        parameters = self.module.function(name).parameters
        declared = [(each.register.type, each.copied) for each in parameters]
        return declared == [(e.type, call.copied.get(n)) for n, e in enumerate(call.operands[1:])]

    def may_summarise(self, name: str) -> bool:
        """Whether it has a body that is sure to be the one that runs."""
        signature = self.module.signatures.get(name)
        return signature is not None and signature.body is not None and not signature.replaceable

    def why_unfollowed(self, name: str) -> str | None:
        """What keeps such a function from having a summary, as a clause."""
        if (self.module.signatures[name].body or "").count("\n  ") > MOST_INSTRUCTIONS:
            return f"it has more than {MOST_INSTRUCTIONS:,} instructions"
        body = self.body(name)
        if body.function.variadic:
            return "it takes a variable number of arguments"
        return (
            "it jumps into a loop, or to a computed label" if body.flow.irreducible_edge else None
        )

    def cycle_of(self, name: str) -> list[str]:
        """The functions that it leads to and that lead back to it; none unless it is recursive."""
        callers: dict[str, list[str]] = {}
        for caller in reachable([name], self._defined_callees):
            for callee in self._defined_callees(caller):
                callers.setdefault(callee, []).append(caller)
        return reachable(callers.get(name, ()), lambda each: callers.get(each, ()))

    def _defined_callees(self, name: str) -> list[str]:
        if name not in self._called:
            self._called[name] = list(filter(self.may_summarise, self._callees(name)))
        return self._called[name]

    def reads_errno(self, name: str) -> bool:
        """Whether the function, or one that it calls in this file, may look at `errno`."""
        if not any(each in self.module.signatures for each in ERRNO):
            return False
        reached = [name]
        for caller in reached:
            if self.module.signatures[caller].body:
                reached += (
                    each for each in dict.fromkeys(self._callees(caller)) if each not in reached
                )
        return any(each in ERRNO for each in reached)

    def _may_fit(self, name: str, limit: int) -> bool:
        signature = self.module.signatures.get(name)
        if signature is None or signature.body is None or signature.replaceable:
            return False
        return signature.body.count("\n") < 2 * limit

    def _callees(self, name: str) -> list[str]:
        return [
            instruction.callee
            for block in self.module.function(name).blocks.values()
            for instruction in block.instructions
            if isinstance(instruction, Call) and instruction.callee in self.module.signatures
        ]

    def _size(self, name: str, callers: tuple[str, ...] = ()) -> int | None:
        """None for a function that cannot be inlined. One that is too large counts as a call."""
        if name in callers or not self._may_fit(name, LARGEST_HELPER):
            return None
        if name not in self._sizes:
            self._sizes[name] = None
            body = self.body(name)
            if not body.function.variadic and body.flow.irreducible_edge is None:
                own = sum(len(block.instructions) + 1 for block in body.flow.order)
                inner = (self._size(callee, (*callers, name)) for callee in self._callees(name))
                self._sizes[name] = own + sum(n for n in inner if n and n <= LARGEST_HELPER)
        return self._sizes[name]
