"""How a fix declares a variable: with which type, and where the build lets it."""

from __future__ import annotations

from scoplens.fixes.arithmetic.integers import Expression, Precedence
from scoplens.fixes.context import Context, Refusal
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.nodes import NodeKind, Variable
from scoplens.syntax.type_spelling import TypedSyntax, TypeSpeller
from scoplens.syntax.written_types import WrittenType

_JUMP_WARNINGS = ("jump-misses-init", "c++-compat")


def speller(context: Context, loop: LoopStatement) -> TypeSpeller:
    return TypeSpeller(context.unit, loop.function, loop.node)


def type_at(context: Context, loop: LoopStatement, subject: TypedSyntax, name: str) -> WrittenType:
    """For code in the loop's place. Raises `Refusal`, which calls the subject `name`."""
    written = speller(context, loop).spell(subject)
    if written is None:
        raise Refusal(f"the type of '{name}' cannot be written again")
    return written


def assignable(context: Context, loop: LoopStatement, variable: Variable, value: Expression) -> str:
    """The value, with a cast to the variable's type where the build would warn without one."""
    is_same = variable.type.unqualified.removesuffix(" int") == context.target.spell(value.type)
    if is_same or value.is_literal or not context.target.casts_always:
        return value.text
    return f"({type_at(context, loop, variable, variable.name)}){value.at(Precedence.UNARY)}"


def may_mix_declarations(context: Context) -> bool:
    """Whether a declaration may follow a statement."""
    dialect = context.dialect
    return dialect.has_c99 and not dialect.warnings.is_on("declaration-after-statement")


def needs_own_block(context: Context, loop: LoopStatement) -> bool:
    """Whether a declaration before the loop needs a block around the two."""
    if loop.is_labelled or not context.dialect.has_c99:
        return True
    function, warnings = loop.function, context.dialect.warnings
    block = function.parent(loop.node)
    if block is None or block.kind is not NodeKind.BLOCK:
        return not may_mix_declarations(context)
    at = block.children.index(loop.node)
    follows_statement = any(each.kind is not NodeKind.DECLARATION for each in block.children[:at])
    if follows_statement and not may_mix_declarations(context):
        return True
    # C++ lets no jump pass an initialiser.
    minds_jumps = may_be_cxx(context) or any(map(warnings.is_on, _JUMP_WARNINGS))
    return minds_jumps and any(
        any(e.find(NodeKind.LABEL, NodeKind.CASE)) for e in block.children[at + 1 :]
    )


def may_be_cxx(context: Context) -> bool:
    """Whether the file may also be compiled as C++, as any header may."""
    is_header = context.unit.source.path.suffix == ".h"
    return is_header or context.dialect.is_also_cxx or b"__cplusplus" in context.unit.source.text
