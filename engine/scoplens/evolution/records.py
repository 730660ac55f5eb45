"""Structures as values, so that a field is followed through copies and calls.

static float at(image m, int x) { return m.data[x]; }
... at(im, i) ...   // reads im.data[i]
"""

from __future__ import annotations

from scoplens.evolution.algebra import Algebra, value_of
from scoplens.evolution.arithmetic import choice
from scoplens.evolution.atoms import Aggregate, Select, Typed, Unknown, Value
from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.ir.types import IRType, TypeKind, blob


def extract(algebra: Algebra, whole: Value, offset: int, type_: IRType, signed: bool) -> Value:
    """The value of a `type_` that lies `offset` bytes into `whole`."""
    atom = whole.poly.atom
    if isinstance(atom, Aggregate) and atom.type.size == whole.type.size:
        return _from_pieces(algebra, atom, offset, type_, signed)
    is_all = offset == 0 and type_.size == whole.type.size
    if is_all and type_.kind is whole.type.kind:
        return whole
    if isinstance(atom, Select) and whole.type.kind is TypeKind.OTHER:
        first, second = (
            extract(algebra, Value(arm, whole.type), offset, type_, signed)
            for arm in (atom.if_true, atom.if_false)
        )
        return choice(algebra, atom.condition, first, second)
    if whole.poly == ZERO and type_.kind is not TypeKind.FLOAT:
        return Value(ZERO, type_, True, True)
    if is_all and type_.kind is TypeKind.OTHER:
        return _joined(algebra, [(0, whole)], type_)
    if isinstance(atom, Typed) and atom.type.size == whole.type.size:
        return value_of(algebra.part(atom, offset, type_, signed))
    operands = (whole.poly, Poly.of(offset), Poly.of(whole.type.bits))
    return value_of(algebra.applied("slice", operands, type_, signed))


def insert(algebra: Algebra, whole: Value, offset: int, part: Value) -> Value:
    end = offset + part.type.size
    pieces = [
        *_clipped(algebra, whole, 0, offset),
        (offset, part),
        *_clipped(algebra, whole, end, whole.type.size),
    ]
    return _joined(algebra, pieces, whole.type)


def pieces_of(value: Value) -> tuple[tuple[int, Value], ...]:
    """`value` cut where it was put together."""
    atom = value.poly.atom
    if not isinstance(atom, Aggregate) or atom.type.size != value.type.size:
        return ((0, value),)
    return atom.pieces


def is_uninitialised(value: Value) -> bool:
    atom = value.poly.atom
    return isinstance(atom, Unknown) and atom.uninitialised


def _from_pieces(
    algebra: Algebra, whole: Aggregate, offset: int, type_: IRType, signed: bool
) -> Value:
    for start, piece in whole.pieces:
        if start <= offset and offset + type_.size <= start + piece.type.size:
            return extract(algebra, piece, offset - start, type_, signed)
    pieces = _clipped(algebra, value_of(whole), offset, offset + type_.size)
    return _joined(algebra, [(start - offset, piece) for start, piece in pieces], type_)


def _clipped(algebra: Algebra, whole: Value, start: int, end: int) -> list[tuple[int, Value]]:
    clipped = []
    for at, piece in pieces_of(whole):
        low, high = max(start, at), min(end, at + piece.type.size)
        if high - low == piece.type.size:
            clipped.append((at, piece))
        elif low < high:
            clipped.append((low, extract(algebra, piece, low - at, blob(high - low), True)))
    return clipped


def _joined(algebra: Algebra, pieces: list[tuple[int, Value]], type_: IRType) -> Value:
    flat = tuple((at + start, inner) for at, piece in pieces for start, inner in pieces_of(piece))
    if len(flat) == 1 and flat[0][1].type.kind is type_.kind and flat[0][1].type.size == type_.size:
        return flat[0][1]
    atom = algebra.shared(
        ("aggregate", flat, type_.kind, type_.bits),
        lambda: Aggregate(pieces=flat, type=type_, signed=True),
        *(piece.poly for _, piece in flat),
    )
    return value_of(atom)
