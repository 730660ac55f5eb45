"""Spells an operand as the C expression that it came from, for messages."""

from __future__ import annotations

from dataclasses import dataclass

from scoplens.ir.metadata import UNKNOWN, SourceType, TypeCategory
from scoplens.ir.module import Module
from scoplens.ir.program import (
    Call,
    DebugDeclare,
    GetElementPtr,
    Instruction,
    Integer,
    IRFunction,
    LoadOrStore,
    Operand,
    Operation,
    Register,
    Symbol,
)
from scoplens.ir.types import TypeKind

_POSTFIX, _UNARY, _ADDITIVE = 15, 14, 12
_OPERATORS = {
    "mul": ("*", 13),
    "fmul": ("*", 13),
    "sdiv": ("/", 13),
    "udiv": ("/", 13),
    "fdiv": ("/", 13),
    "srem": ("%", 13),
    "urem": ("%", 13),
    "add": ("+", 12),
    "fadd": ("+", 12),
    "sub": ("-", 12),
    "fsub": ("-", 12),
    "shl": ("<<", 11),
    "lshr": (">>", 11),
    "ashr": (">>", 11),
    "and": ("&", 8),
    "xor": ("^", 7),
    "or": ("|", 6),
}
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_WITH_FLAG = ("llvm.abs.", "llvm.ctlz.", "llvm.cttz.")
"""Their second argument is clang's own."""
_DEEPEST = 24


@dataclass(frozen=True, slots=True)
class Spelled:
    """An expression of that `type`. `is_address` says that the operand is `&text`."""

    text: str
    type: SourceType = UNKNOWN
    precedence: int = _POSTFIX
    is_address: bool = False

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


_ELIDED = Spelled("...")


class Spelling:
    def __init__(self, module: Module, function: IRFunction) -> None:
        self._module = module
        self._definitions = function.definitions
        self._known: dict[str, Spelled] = {}
        for block in function.blocks.values():
            for instruction in block.instructions:
                match instruction:
                    case DebugDeclare(operands=(Register(name=name),), variable=variable):
                        self._known[name] = Spelled(variable.name, variable.type, is_address=True)

    def target(self, address: Operand, depth: int = 0) -> Spelled:
        """The object that `address` points to."""
        pointer = self._spell(address, depth)
        if pointer.is_address:
            return Spelled(pointer.text, pointer.type, pointer.precedence)
        return Spelled(f"*{pointer.within(_UNARY)}", pointer.type.target(), _UNARY)

    def accessed(self, address: Operand, size: int, depth: int = 0) -> Spelled:
        """The same, narrowed to its first element or member of that size."""
        target = self.target(address, depth)
        for _ in range(_DEEPEST):
            if target.type.form is TypeCategory.ARRAY:
                target = Spelled(f"{target.within(_POSTFIX)}[0]", target.type.target())
            elif target.type.form is TypeCategory.STRUCTURE and (target.type.size or 0) > size:
                target = _member(target, 0, size)
            else:
                break
        return target

    def value(self, operand: Operand, depth: int = 0) -> Spelled:
        spelled = self._spell(operand, depth)
        if spelled.is_address and spelled.type.form is not TypeCategory.ARRAY:
            return Spelled(f"&{spelled.within(_UNARY)}", precedence=_UNARY)
        return spelled

    def source_of(self, operand: Operand) -> Instruction | None:
        return self._definitions.get(operand.name) if isinstance(operand, Register) else None

    def _spell(self, operand: Operand, depth: int) -> Spelled:
        match operand:
            case _ if depth > _DEEPEST:
                return _ELIDED
            case Integer(value=value):
                return Spelled("NULL" if operand.type.kind is TypeKind.POINTER else str(value))
            case Symbol(name=name):
                found = self._module.global_named(name)
                if found is None:
                    return Spelled(name)
                return Spelled(found.variable.name or "...", found.variable.type, is_address=True)
            case Register(name=name):
                if name not in self._known:
                    source = self._definitions.get(name)
                    self._known[name] = self._spell(source, depth + 1) if source else _ELIDED
                return self._known[name]
            case LoadOrStore(stores=False):
                return self.accessed(operand.operands[0], operand.type.size, depth)
            case GetElementPtr():
                return self._element(operand, depth)
            case Operation():
                return self._operation(operand, depth)
            case Call(callee=callee):
                name = callee or self.value(operand.operands[0], depth).within(_POSTFIX)
                given = operand.operands[1 : 2 if name.startswith(_WITH_FLAG) else None]
                arguments = ", ".join(self.value(each, depth).text for each in given)
                return Spelled(f"{source_name(name)}({arguments})")
        return _ELIDED

    def _operation(self, operation: Operation, depth: int) -> Spelled:
        operands = [self.value(operand, depth) for operand in operation.operands]
        if len(operands) == 1:
            if operation.opcode == "bitcast":
                return self._spell(operation.operands[0], depth)
            sign = "-" if operation.opcode == "fneg" else ""
            inner = operands[0]
            return Spelled(sign + inner.within(_UNARY), precedence=_UNARY) if sign else inner
        symbol, precedence = _OPERATORS.get(operation.opcode, ("", 0))
        if " " in operation.opcode:
            symbol, precedence = _RELATIONS.get(operation.opcode[-2:], ""), 9
        if not symbol:
            return _ELIDED
        left, right = operands
        if operation.opcode == "sdiv" and "exact" in operation.flags:
            # It turns a difference of pointers from bytes into elements.
            return left
        if operation.opcode == "sub" and left.text == "0":
            return Spelled(f"-{right.within(_UNARY)}", precedence=_UNARY)
        text = f"{left.within(precedence)} {symbol} {right.within(precedence + 1)}"
        return Spelled(text, precedence=precedence)

    def _element(self, address: GetElementPtr, depth: int) -> Spelled:
        base, *indices = address.operands
        current = self._spell(base, depth)
        for number, (step, index) in enumerate(zip(address.steps, indices, strict=True)):
            is_zero = isinstance(index, Integer) and index.value == 0
            if number == 0 and is_zero and len(indices) > 1:
                current = self.target(base, depth)
            elif not step.scale:
                current = _member(current, step.offset, step.target.stride)
            elif number > 0 or not current.is_address or self._decayed(current, step.scale):
                current = self._subscripted(current, index, depth)
            elif current.text.endswith("]"):
                added = self.value(index, depth).within(_ADDITIVE + 1)
                stem = current.text.removesuffix("]")
                text = f"{stem[:-1]}{added}]" if stem.endswith("[0") else f"{stem} + {added}]"
                current = Spelled(text.replace("+ -", "- "), current.type)
            elif not is_zero:
                current = Spelled(f"(&{current.text})[{self.value(index, depth).text}]")
        return Spelled(current.text, current.type, current.precedence, is_address=True)

    @staticmethod
    def _decayed(array: Spelled, scale: int) -> bool:
        """Whether steps of `scale` bytes from the address of `array` move inside it."""
        return array.type.form is TypeCategory.ARRAY and array.type.size != scale

    def _subscripted(self, array: Spelled, index: Operand, depth: int) -> Spelled:
        element = array.type.target()
        scaled = self.source_of(index)
        # Clang multiplies the index by the length of a variable-length row.
        is_scaled = element.form is TypeCategory.ARRAY and element.size is None
        if is_scaled and isinstance(scaled, Operation) and scaled.opcode == "mul":
            index = scaled.operands[0]
        return Spelled(f"{array.within(_POSTFIX)}[{self.value(index, depth).text}]", element)


def _member(structure: Spelled, offset: int, size: int) -> Spelled:
    candidates = [member for member in structure.type.members() if member.offset == offset]
    member = min(candidates, key=lambda each: each.type.size != size, default=None)
    if member and not member.name:
        return Spelled(structure.text, member.type, structure.precedence)
    if member is None:
        return Spelled(structure.text, UNKNOWN, structure.precedence)
    name, type_ = member.name, UNKNOWN if member.is_bit_field else member.type
    if structure.text.startswith("*") and not structure.text.startswith("**"):
        return Spelled(f"{structure.text[1:]}->{name}", type_)
    return Spelled(f"{structure.within(_POSTFIX)}.{name}", type_)


def source_name(callee: str) -> str:
    """What the user calls a function: `sqrt` for `llvm.sqrt.f64`, and `f` for `f.2`."""
    if callee.startswith(("llvm.x86.", "llvm.aarch64.", "llvm.arm.")):
        return "_".join(callee.split(".")[2:])
    if callee.startswith(("__isoc99_", "__isoc23_")):
        return callee.split("_", 3)[3]  # glibc's headers rename `scanf` and its like.
    return callee.split(".")[1] if callee.startswith("llvm.") else callee.partition(".")[0]
