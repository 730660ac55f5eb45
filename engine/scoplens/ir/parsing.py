"""Reads the printed body of one function."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from scoplens.ir.metadata import Metadata
from scoplens.ir.program import (
    POINTER_DIFFERENCE,
    Alloca,
    BasicBlock,
    Call,
    DebugDeclare,
    GepIndex,
    GetElementPtr,
    Instruction,
    Integer,
    IRFunction,
    Literal,
    LoadOrStore,
    Operand,
    Operation,
    Parameter,
    Phi,
    Register,
    Symbol,
    Terminator,
    Unsupported,
)
from scoplens.ir.tokens import Tokens, unquote
from scoplens.ir.types import BOOLEAN, DataLayout, IRType, TypeKind, blob

_LABEL = re.compile(r'("[^"]*"|[-\w.$]+):')
_NUMBER = re.compile(r"-?\d+")
_NAMED_INTEGERS = {"true": 1, "false": 0, "null": 0}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BINARY = _words(
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem"
)
_CASTS = _words(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast"
)
_LISTED = _words("select fneg freeze extractelement insertelement shufflevector")
_FLAGS = _words(
    "nsw nuw nusw exact inbounds disjoint nneg samesign "
    "fast nnan ninf nsz arcp contract afn reassoc"
)
_VALUE_WORDS = _CASTS | _words(
    "true false null undef poison zeroinitializer splat getelementptr addrspacecast blockaddress "
    "add sub xor"
)
_UNSUPPORTED = {
    "atomicrmw": "an atomic operation",
    "cmpxchg": "an atomic operation",
    "fence": "a memory fence",
    "va_arg": "'va_arg'",
}


class FunctionReader:
    def __init__(self, layout: DataLayout, metadata: Metadata) -> None:
        self._layout = layout
        self._metadata = metadata

    def read(self, text: str) -> IRFunction:
        heading, *lines = text.split("\n")
        tokens = Tokens(heading)
        while not tokens.peek().startswith("@"):
            tokens.take()
        name = unquote(tokens.take()[1:])
        parameters = []
        variadic = False
        tokens.expect("(")
        while not tokens.accept(")"):
            if tokens.accept("..."):
                variadic = True
                continue
            register, attributes = self._argument(tokens)
            if not isinstance(register, Register):
                raise tokens.error()
            parameters.append(
                Parameter(
                    register,
                    "noalias" in attributes,
                    attributes.get("byval"),
                    attributes.get("sret"),
                )
            )
            tokens.accept(",")
        blocks = {block.name: block for block in self._blocks(lines)}
        return IRFunction(name, tuple(parameters), blocks, variadic)

    def _blocks(self, lines: list[str]) -> Iterator[BasicBlock]:
        name, index = "", 0
        instructions: list[Instruction] = []
        remaining = iter(lines)
        for line in remaining:
            if not line.startswith(" "):
                if label := _LABEL.match(line):
                    name = "%" + label[1]
                continue
            if line.startswith("  switch "):
                for continued in remaining:
                    line += continued
                    if continued.startswith("  ]"):
                        break
            instruction = self._line(Tokens(line))
            if isinstance(instruction, Terminator):
                yield BasicBlock(name, index, instructions, instruction)
                instructions, index = [], index + 1
            elif instruction:
                instructions.append(instruction)

    def _line(self, tokens: Tokens) -> Instruction | None:
        first = tokens.peek()
        if first.startswith("#dbg_"):
            return self._debug_record(tokens)
        result = None
        if first.startswith("%"):
            result = tokens.take()
            tokens.expect("=")
        instruction = _modelled(self._instruction(tokens.take(), tokens))
        instruction.result = result
        if result and result.startswith("%sub.ptr.") and isinstance(instruction, Operation):
            # The cast of a global's address is a constant operand.
            for each in (instruction, *instruction.operands):
                if isinstance(each, Operation):
                    each.flags |= {POINTER_DIFFERENCE}
        if (node := tokens.attachment("!dbg")) is not None:
            instruction.location = self._metadata.location(node)
        return instruction

    def _debug_record(self, tokens: Tokens) -> DebugDeclare | None:
        if tokens.take() != "#dbg_declare":
            return None
        tokens.expect("(")
        if not self._layout.starts_type(tokens.peek()):
            return None
        address = self._typed(tokens)
        nodes = [int(token[1:]) for token in tokens.rest() if re.fullmatch(r"!\d+", token)]
        if len(nodes) < 2:
            raise tokens.error()
        return DebugDeclare(
            operands=(address,),
            variable=self._metadata.variable(nodes[0]),
            location=self._metadata.location(nodes[-1]),
        )

    def _instruction(self, opcode: str, tokens: Tokens) -> Instruction:
        if opcode in ("load", "store"):
            return self._transfer(opcode == "store", tokens)
        flags = self._flags(tokens)
        if opcode in _BINARY:
            return self._binary(opcode, flags, tokens)
        if opcode in _CASTS:
            return self._cast(opcode, tokens)
        if opcode in _LISTED:
            operands = self._list(tokens)
            typical = operands[1] if opcode == "select" and operands[1:] else operands[0]
            type_ = typical.type
            if opcode == "extractelement" and type_.element:
                type_ = type_.element
            return Operation(opcode=opcode, operands=operands, type=type_)
        match opcode:
            case "getelementptr":
                return self._element_address(tokens)
            case "icmp" | "fcmp":
                comparison = self._binary(f"{opcode} {tokens.take()}", flags, tokens)
                if comparison.type.element is None:
                    comparison.type = BOOLEAN
                return comparison
            case "alloca":
                allocated = self._layout.read(tokens)
                counted = tokens.accept(",") and self._layout.starts_type(tokens.peek())
                operands = (self._typed(tokens),) if counted else ()
                return Alloca(allocated=allocated, operands=operands, type=self._layout.pointer)
            case "tail" | "musttail" | "notail":
                return self._instruction(tokens.take(), tokens)
            case "call":
                return self._call(tokens)
            case "phi":
                return self._phi(tokens)
            case "extractvalue" | "insertvalue":
                return self._aggregate_operation(opcode, tokens)
            case "br" | "switch" | "ret" | "unreachable":
                return self._terminator(opcode, tokens)
            case "indirectbr" | "callbr" | "invoke" | "resume":
                return Terminator(opcode=opcode, targets=_labels(tokens))
        registers = [token for token in tokens.rest() if token.startswith("%")]
        return Unsupported(
            description=_UNSUPPORTED.get(opcode, f"the operation '{opcode}'"),
            operands=tuple(Register(name, self._layout.pointer) for name in registers),
        )

    def _flags(self, tokens: Tokens) -> frozenset[str]:
        flags = []
        while tokens.peek() in _FLAGS:
            flags.append(tokens.take())
        return frozenset(flags)

    def _transfer(self, stores: bool, tokens: Tokens) -> LoadOrStore:
        atomic, volatile = tokens.accept("atomic"), tokens.accept("volatile")
        stored = (self._typed(tokens),) if stores else ()
        type_ = stored[0].type if stored else self._layout.read(tokens)
        tokens.expect(",")
        tag = tokens.attachment("!tbaa")
        address = self._typed(tokens)
        alignment = next((n for word, n in pairwise(tokens.rest()) if word == "align"), "")
        return LoadOrStore(
            stores=stores,
            operands=(*stored, address),
            alignment=int(alignment) if alignment.isdecimal() else 1,
            type=type_,
            qualifier="atomic" if atomic else "volatile" if volatile else None,
            tag=None if tag is None else self._metadata.alias_tag(tag),
            # In C, clang states the range of no other load.
            is_boolean=type_.bits == 8 and tokens.attachment("!range") is not None,
        )

    def _binary(self, opcode: str, flags: frozenset[str], tokens: Tokens) -> Operation:
        left = self._typed(tokens)
        tokens.expect(",")
        right = self._value(left.type, tokens)
        return Operation(opcode=opcode, flags=flags, operands=(left, right), type=left.type)

    def _cast(self, opcode: str, tokens: Tokens) -> Operation:
        operand = self._typed(tokens)
        tokens.expect("to")
        return Operation(opcode=opcode, operands=(operand,), type=self._layout.read(tokens))

    def _element_address(self, tokens: Tokens) -> Instruction:
        target = self._layout.read(tokens)
        tokens.expect(",")
        operands = self._list(tokens)
        if target.unmodelled and not target.bits:
            return _unsupported(target, operands, self._layout.pointer)
        steps = [GepIndex(target.stride, 0, target)] if operands[1:] else []
        for index in operands[2:]:
            if target.element:
                target = target.element
                steps.append(GepIndex(target.stride, 0, target))
            elif isinstance(index, Integer) and 0 <= index.value < len(target.fields):
                offset, target = target.fields[index.value]
                steps.append(GepIndex(0, offset, target))
            else:
                raise tokens.error()
        return GetElementPtr(operands=operands, steps=tuple(steps), type=self._layout.pointer)

    def _call(self, tokens: Tokens) -> Instruction:
        while not self._layout.starts_type(tokens.peek()):
            tokens.group()
        type_ = self._layout.read(tokens)
        if tokens.peek() == "(":
            tokens.group()
        is_assembly = tokens.accept("asm")
        while is_assembly and tokens.peek() != "(":
            tokens.take()
        operands = [] if is_assembly else [self._value(self._layout.pointer, tokens)]
        copied: dict[int, int] = {}
        returned_into = None
        tokens.expect("(")
        while not tokens.accept(")"):
            if tokens.accept("metadata"):
                while tokens.peek() not in (",", ")"):
                    tokens.group()
            else:
                argument, attributes = self._argument(tokens)
                if "byval" in attributes:
                    copied[len(operands) - 1] = attributes["byval"]
                if "sret" in attributes:
                    returned_into = len(operands) - 1
                operands.append(argument)
            tokens.accept(",")
        if is_assembly:
            return Unsupported(description="inline assembly", operands=tuple(operands), type=type_)
        return Call(
            operands=tuple(operands), type=type_, copied=copied, returned_into=returned_into
        )

    def _argument(self, tokens: Tokens) -> tuple[Operand, dict[str, int]]:
        """An argument or parameter, and its attributes with the size of the type each names."""
        type_ = self._layout.read(tokens)
        attributes: dict[str, int] = {}
        while tokens.peek()[:1].isalpha() and tokens.peek() not in _VALUE_WORDS:
            word = tokens.take()
            attributes[word] = 0
            if word in ("byval", "sret") and tokens.accept("("):
                attributes[word] = self._layout.read(tokens).stride
                tokens.expect(")")
            elif word == "align" or tokens.peek() == "(":
                tokens.group()
        return self._value(type_, tokens), attributes

    def _phi(self, tokens: Tokens) -> Phi:
        type_ = self._layout.read(tokens)
        operands, sources = [], []
        while tokens.accept("["):
            operands.append(self._value(type_, tokens))
            tokens.expect(",")
            sources.append(tokens.take())
            tokens.expect("]")
            tokens.accept(",")
        return Phi(operands=tuple(operands), sources=tuple(sources), type=type_)

    def _aggregate_operation(self, opcode: str, tokens: Tokens) -> Operation:
        """The member's offset becomes a last operand."""
        operands = self._list(tokens)
        member, offset = operands[0].type, 0
        while tokens.peek().isdecimal():
            index = tokens.number()
            if element := member.element:
                member, offset = element, offset + index * element.stride
            elif index < len(member.fields):
                offset, member = offset + member.fields[index][0], member.fields[index][1]
            tokens.accept(",")
        return Operation(
            opcode=opcode,
            operands=(*operands, Integer(offset, IRType(TypeKind.INTEGER, 64))),
            type=member if opcode == "extractvalue" else blob(operands[0].type.size),
        )

    def _terminator(self, opcode: str, tokens: Tokens) -> Terminator:
        targets = _labels(tokens)
        operands = []
        if opcode != "unreachable" and tokens.peek() not in ("label", "void"):
            operands.append(self._typed(tokens))
        if opcode == "switch":
            while tokens.take() != "[":
                pass
            while not tokens.accept("]"):
                operands.append(self._typed(tokens))
                tokens.expect(",")
                tokens.expect("label")
                tokens.take()
        loop = tokens.attachment("!llvm.loop")
        return Terminator(opcode=opcode, operands=tuple(operands), targets=targets, loop=loop)

    def _list(self, tokens: Tokens) -> tuple[Operand, ...]:
        operands = [self._typed(tokens)]
        while tokens.accept(",") and self._layout.starts_type(tokens.peek()):
            operands.append(self._typed(tokens))
        return tuple(operands)

    def _typed(self, tokens: Tokens) -> Operand:
        return self._value(self._layout.read(tokens), tokens)

    def _value(self, type_: IRType, tokens: Tokens) -> Operand:
        token = tokens.peek()
        if token.startswith("%"):
            return Register(tokens.take(), type_)
        if token.startswith("@"):
            return Symbol(unquote(tokens.take()[1:]), type_)
        if token in _NAMED_INTEGERS:
            return Integer(_NAMED_INTEGERS[tokens.take()], type_)
        if type_.kind is TypeKind.INTEGER and _NUMBER.fullmatch(token):
            return Integer(tokens.number(), type_)
        if token == "getelementptr" or token in _CASTS:
            tokens.take()
            self._flags(tokens)
            tokens.expect("(")
            is_cast = token in _CASTS
            expression = self._cast(token, tokens) if is_cast else self._element_address(tokens)
            tokens.expect(")")
            return _modelled(expression)
        parts = tokens.group()
        while tokens.peek() in _FLAGS or tokens.peek() == "(":
            parts += tokens.group()
        return Literal(" ".join(parts), type_)


def _modelled(instruction: Instruction) -> Instruction:
    """What computes with a value of a type that is not modelled stands in the way, and no more."""
    if isinstance(instruction, Phi | Terminator | Unsupported):
        return instruction
    for each in (instruction, *instruction.operands):
        if each.type.unmodelled:
            return _unsupported(each.type, instruction.operands, instruction.type)
    return instruction


def _unsupported(odd: IRType, operands: tuple[Operand, ...], result: IRType) -> Unsupported:
    return Unsupported(description=f"the use of {odd.unmodelled}", operands=operands, type=result)


def _labels(tokens: Tokens) -> tuple[str, ...]:
    return tuple(name for word, name in pairwise(tokens.rest()) if word == "label")
