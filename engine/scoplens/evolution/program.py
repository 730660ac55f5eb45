"""A module's functions, prepared once for being followed, and the choice of which to inline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scoplens.evolution.library import ERRNO
from scoplens.ir.control_flow import ControlFlow, find_flow
from scoplens.ir.module import Module
from scoplens.ir.program import Call, IRFunction
from scoplens.ir.spelling import Spelling
from scoplens.ir.storage import LocalStorage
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
        declared = [(each.register.type, each.copied) for each in body.function.parameters]
        passed = [(each.type, call.copied.get(n)) for n, each in enumerate(call.operands[1:])]
        return body if declared == passed and (in_loop or not body.flow.cycles) else None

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
