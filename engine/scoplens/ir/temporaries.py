"""Tells clang's temporaries from the variables that it does not describe.

switch (k) { int tmp; case 0: ... }   // `tmp` has no debug information either
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from scoplens.ir.control_flow import NaturalLoop
from scoplens.ir.metadata import Metadata
from scoplens.ir.program import (
    Call,
    GetElementPtr,
    Instruction,
    IRFunction,
    LoadOrStore,
    Operation,
    Register,
)
from scoplens.ir.types import IRType, TypeKind

_NO_IDENTIFIER = re.compile(r"%(.*[-.].*|\d+)")
_SHARED_NAME = re.compile(r"%(tmp|coerce|saved_stack|vla|__vla_expr)\d*")
"""Names that clang gives its temporaries, and that a user may choose too."""
_COERCED_PART = re.compile(r"%(coerce\.dive)?\d*")
_LABEL = re.compile(r"%sw\..*|[^.]*")


class Temporaries:
    def __init__(self, function: IRFunction, metadata: Metadata) -> None:
        self._blocks = list(function.blocks.values())
        self._definitions = function.definitions
        self._metadata = metadata

    def includes(
        self, register: str, type_: IRType, uses: Sequence[Instruction], home: NaturalLoop | None
    ) -> bool:
        """`home` is the innermost loop that holds all the uses."""
        if register == "%retval":
            return self._returns_value
        if not _SHARED_NAME.fullmatch(register):
            return bool(_NO_IDENTIFIER.fullmatch(register))
        # A structure's temporary may be used in any way, and so may those with the other names.
        is_structure = type_.kind is TypeKind.OTHER and type_.element is None
        if (is_structure or not register.startswith("%tmp")) and not self._follows_label(home):
            return True
        return self._is_value_of_block(uses) or any(
            self._returns_into(register, use) for use in uses
        )

    @cached_property
    def _returns_value(self) -> bool:
        ends = (block.terminator for block in self._blocks)
        return any(end.opcode == "ret" and end.operands for end in ends)

    def _follows_label(self, loop: NaturalLoop | None) -> bool:
        """Whether a jump could skip a declaration above the loop."""
        first = self._first_label
        return first is not None and (loop is None or first <= loop.header.index)

    @cached_property
    def _first_label(self) -> int | None:
        return next((each.index for each in self._blocks[1:] if _LABEL.fullmatch(each.name)), None)

    def _is_value_of_block(self, uses: Sequence[Instruction]) -> bool:
        """That of `({ ...; x; })` is stored once, and read as the block ends."""
        match uses:
            case [LoadOrStore(stores=True), LoadOrStore(stores=False) as load]:
                inside, after = load.location, self._following[load].location
                return not (inside and after and inside.scope in self._metadata.scopes(after.scope))
        return False

    @cached_property
    def _following(self) -> dict[Instruction, Instruction]:
        runs = ((*block.instructions, block.terminator) for block in self._blocks)
        return dict(pair for run in runs for pair in pairwise(run))

    def _returns_into(self, register: str, use: Instruction) -> bool:
        """Only a declaration lets a call return straight into a variable."""
        match use:
            case Call(returned_into=int(index)):
                target = use.operands[index + 1]
                return isinstance(target, Register) and target.name == register
            case Call(callee=str(callee), operands=(_, _, Register(name=source), *_)):
                return callee.startswith("llvm.memcpy.") and self._is_coerced_result(source)
            case LoadOrStore(operands=(Register(name=value), Register(name=address)), tag=None):
                if not self._is_result(value):
                    return False
                if isinstance(self._definitions.get(address), GetElementPtr):
                    return bool(_COERCED_PART.fullmatch(address))
                # `tmp.member = f()` looks the same for a union, but for its tag.
                return self._has_tags
        return False

    def _is_coerced_result(self, register: str) -> bool:
        match self._definitions.get(register):
            case Operation(opcode="bitcast", operands=(Register(name=inner),)):
                return self._is_coerced_result(inner)
        return register.startswith("%tmp.coerce")

    def _is_result(self, register: str) -> bool:
        source = self._definitions.get(register)
        return isinstance(source, Call) or (
            isinstance(source, Operation) and source.opcode == "extractvalue"
        )

    @cached_property
    def _has_tags(self) -> bool:
        return any(isinstance(each, LoadOrStore) and each.tag for each in self._following)
