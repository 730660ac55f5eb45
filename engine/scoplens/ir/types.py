"""LLVM's types, with their sizes and alignments on the module's target."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from scoplens.ir.tokens import Tokens, unquote


class TypeKind(Enum):
    INTEGER = auto()
    POINTER = auto()
    FLOAT = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class IRType:
    kind: TypeKind
    bits: int
    """How many bits a load or store moves."""
    alignment: int = 1
    element: IRType | None = None
    """Of an array or vector."""
    fields: tuple[tuple[int, IRType], ...] = ()
    """Of a structure, each with its offset."""
    name: str = field(default="", compare=False)
    """Of a structure that the source declares: its tag or its `typedef`, or else `anon`."""
    unmodelled: str = ""
    """What it is, if nothing that is done with such a value is modelled."""

    @property
    def size(self) -> int:
        return (self.bits + 7) // 8

    @property
    def stride(self) -> int:
        """The distance between neighbours in an array."""
        return _round_up(self.size, self.alignment)


VOID = IRType(TypeKind.OTHER, 0)
BOOLEAN = IRType(TypeKind.INTEGER, 1)
_SCALABLE = IRType(TypeKind.OTHER, 0, unmodelled="a scalable vector")
_OF_THE_TARGET = IRType(TypeKind.OTHER, 0, unmodelled="a type that only this processor has")


def blob(size: int) -> IRType:
    return IRType(TypeKind.OTHER, 8 * size)


_FLOAT_BITS = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}
_SIZELESS = ("void", "opaque", "metadata", "label", "token")
_POINTER = re.compile(r"p(\d*)")
_INTEGER = re.compile(r"i\d+")


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _is_sizeless(type_: IRType) -> bool:
    return bool(type_.unmodelled) and not type_.bits


def _power_of_two(bits: int) -> int:
    """The least power of two, in bytes, that holds `bits`."""
    return 1 << max(0, (bits - 1).bit_length() - 3)


class DataLayout:
    """Reads types. `named` maps `%struct.name` to its printed body."""

    def __init__(self, description: str, named: dict[str, str]) -> None:
        self._named = named
        # LLVM's default, which a 32-bit target leaves in place.
        self._alignments = {"i64": 4}
        self._pointers = {0: IRType(TypeKind.POINTER, 64, 8)}
        for part in description.split("-"):
            head, *numbers = part.split(":")
            if space := _POINTER.fullmatch(head):
                bits, alignment = map(int, numbers[:2])
                self._pointers[int(space[1] or 0)] = IRType(TypeKind.POINTER, bits, alignment // 8)
            elif numbers and head[:1] in ("i", "f", "v"):
                self._alignments[head] = int(numbers[0]) // 8
        self.pointer = self._pointers[0]
        self._known = {"ptr": self.pointer, "i1": BOOLEAN} | dict.fromkeys(_SIZELESS, VOID)
        self._known |= dict.fromkeys(("x86_amx", "target"), _OF_THE_TARGET)
        for name, bits in _FLOAT_BITS.items():
            alignment = self._alignments.get(f"f{bits}", _power_of_two(bits))
            self._known[name] = IRType(TypeKind.FLOAT, bits, alignment)

    def starts_type(self, token: str) -> bool:
        return (
            token in self._known
            or token in self._named
            or token in ("[", "{", "<")
            or _INTEGER.fullmatch(token) is not None
        )

    def read(self, tokens: Tokens) -> IRType:
        token = tokens.take()
        if known := self._known.get(token):
            if known is self.pointer and tokens.accept("addrspace"):
                return self._far_pointer(tokens)
            if token == "target":
                tokens.group()
            return known
        if token == "{":
            return self._structure(tokens, packed=False)
        if token == "<" and tokens.accept("{"):
            structure = self._structure(tokens, packed=True)
            tokens.expect(">")
            return structure
        if token in ("[", "<"):
            return self._sequence(tokens, is_vector=token == "<")
        if token in self._named:
            name = unquote(token[1:]).partition(".")[2].partition(".")[0]
            self._known[token] = replace(self.read(Tokens(self._named[token])), name=name)
        elif _INTEGER.fullmatch(token):
            self._known[token] = self._integer(int(token[1:]))
        else:
            raise tokens.error()
        return self._known[token]

    def _far_pointer(self, tokens: Tokens) -> IRType:
        tokens.expect("(")
        pointer = self._pointers.get(tokens.number(), self.pointer)
        tokens.expect(")")
        return replace(
            pointer, kind=TypeKind.OTHER, unmodelled="a pointer into another address space"
        )

    def _integer(self, bits: int) -> IRType:
        natural = _power_of_two(bits)
        widest = self._alignments.get("i128", self._alignments["i64"])
        alignment = self._alignments.get(f"i{8 * natural}", natural if natural < 8 else widest)
        return IRType(TypeKind.INTEGER, bits, alignment)

    def _sequence(self, tokens: Tokens, is_vector: bool) -> IRType:
        if is_scalable := tokens.accept("vscale"):
            tokens.expect("x")
        count = tokens.number()
        tokens.expect("x")
        element = self.read(tokens)
        tokens.take()
        if is_scalable or _is_sizeless(element):
            return _SCALABLE
        if not is_vector:
            return IRType(TypeKind.OTHER, 8 * count * element.stride, element.alignment, element)
        bits = count * element.bits
        alignment = self._alignments.get(f"v{bits}", _power_of_two(bits))
        return IRType(TypeKind.OTHER, bits, alignment, element)

    def _structure(self, tokens: Tokens, packed: bool) -> IRType:
        fields = []
        end, alignment = 0, 1
        while not tokens.accept("}"):
            member = self.read(tokens)
            tokens.accept(",")
            if not packed:
                end = _round_up(end, member.alignment)
                alignment = max(alignment, member.alignment)
            fields.append((end, member))
            end += member.stride
        if any(_is_sizeless(member) for _, member in fields):
            return _SCALABLE
        return IRType(
            TypeKind.OTHER, 8 * _round_up(end, alignment), alignment, fields=tuple(fields)
        )
