"""What a call does: a helper is followed or summarised, a known function is modelled.

The rest is opaque.
"""

from __future__ import annotations

from scoplens.evolution import library
from scoplens.evolution.algebra import MOST_ITERATIONS, value_of
from scoplens.evolution.arithmetic import choice, compare, integer, opaque, truth
from scoplens.evolution.atoms import Object, Unknown, Value
from scoplens.evolution.frames import Frame
from scoplens.evolution.function_pointers import call_targets
from scoplens.evolution.library_effects import accesses, depending_on_data, note_state
from scoplens.evolution.path_conditions import FALSE
from scoplens.evolution.polynomials import ZERO, Poly
from scoplens.evolution.summaries import Follow, summary_of
from scoplens.evolution.summary import Summary
from scoplens.evolution.summary_effects import SummaryUse
from scoplens.evolution.symbolic_executor import SymbolicExecutor, is_signed
from scoplens.evolution.trace import Access
from scoplens.ir.metadata import TypeCategory
from scoplens.ir.module import Effect, Signature
from scoplens.ir.program import Call, Integer, Register
from scoplens.ir.spelling import source_name
from scoplens.ir.types import TypeKind, blob
from scoplens.results.reports import Code
from scoplens.toolchain.c_functions import Behaviour

_EXTREMES = {"smax": "sge", "smin": "sle", "umax": "uge", "umin": "ule"}


def run_call(machine: SymbolicExecutor, call: Call, follow: Follow) -> Value | None:
    arguments = [
        machine.load(operand, blob(call.copied[n])) if n in call.copied else machine.value(operand)
        for n, operand in enumerate(call.operands[1:])
    ]
    frame = machine.frame
    callee = call.callee or ""
    if callee in machine.cycle and machine.program.is_called_as_defined(callee, call):
        machine.recursions.append((callee, arguments))
        machine.forget_memory()
        return machine.unknown(call.type)
    body = machine.program.helper(call, in_loop=machine.loop is not None)
    callers = (*frame.callers, frame.body.function.name)
    if body and body.function.name not in callers:
        calls = machine.calls_so_far()
        is_plain = machine.program.module.signatures[callee].is_without_openmp
        is_plain &= frame.is_without_openmp or None not in calls
        result = follow(machine, Frame(body, calls, callers, is_without_openmp=is_plain), arguments)
        return result if result and result.type == call.type else machine.lost(call.type, result)
    name = source_name(callee)
    signature = machine.program.module.signatures.get(callee)
    in_library = library.provides(callee, signature)
    if in_library and (known := _library_call(machine, call, arguments)):
        return known
    effect = signature.effect if signature and not _is_per_thread(call) else Effect.ANY
    if machine.reads_errno and library.may_set_errno(name):
        effect = Effect.ANY
    if effect is not Effect.ANY and call.returned_into is None:
        machine.spend(library.cost(name))
        if effect is Effect.NONE:
            return opaque(machine.algebra, f"call {call.callee}", arguments, call.type)
        return _pure_call(machine, call, arguments)
    summary = _summary(machine, call, follow)
    if isinstance(summary, Summary) and not summary.is_opaque:
        return SummaryUse(machine, callee, summary, arguments).run(call.type)
    given = [value for n, value in enumerate(arguments) if n != call.returned_into]
    if call.callee is None:
        given.append(machine.value(call.operands[0]))
    subject = name or frame.body.spelling.value(call.operands[0]).text
    if call.callee is None and _may_choose(machine, subject):
        return _through_pointer(machine, call, subject, arguments, follow)
    remedy = _library_remedy(machine, name) if in_library else _remedy(frame, call, signature)
    behaviour = library.behaviour_of(name) if in_library else None
    frees = behaviour is Behaviour.FREES
    obstacle = machine.obstruct(Code.OPAQUE_CALL, subject, given, remedy, leaks=not frees)
    obstacle.in_library = in_library
    if isinstance(summary, str):
        obstacle.remedy = summary
    elif summary and summary.opaque:
        obstacle.cause = summary.opaque.cause.cause or summary.opaque.cause
    if in_library:
        note_state(machine, call, arguments, obstacle)
    if frees and arguments and isinstance(block := arguments[0].poly.atom, Object):
        obstacle.block = block
    if (signature and signature.returns_twice) or "setjmp" in callee:
        machine.trace.is_reentered = True
    is_allocator = behaviour is Behaviour.ALLOCATES
    if signature and (signature.allocates or is_allocator) and call.type.kind is TypeKind.POINTER:
        fresh = Object(type=call.type, signed=False, storage="heap", depth=machine.depth)
        if is_allocator:
            obstacle.block, fresh.allocator, fresh.declared = fresh, name, machine.position
        return value_of(machine.algebra.primitive(fresh))
    return machine.unknown(call.type)


def _summary(machine: SymbolicExecutor, call: Call, follow: Follow) -> Summary | str | None:
    """Outside loops it would change little, and cost much."""
    program, callee = machine.program, call.callee
    if machine.loop is None or callee is None or not program.may_summarise(callee):
        return None
    if reason := program.why_unfollowed(callee):
        return reason
    if not program.is_called_as_defined(callee, call):
        return "its arguments do not match its definition"
    return summary_of(machine, callee, follow)


def _may_choose(machine: SymbolicExecutor, subject: str) -> bool:
    """A promise that the pointer's target is pure needs no test."""
    promises = (each for each in machine.program.promises if each.kind == "pure")
    is_promised = any(subject in each.operands for each in promises)
    return machine.loop is not None and not machine.summarises and not is_promised


def _through_pointer(
    machine: SymbolicExecutor, call: Call, subject: str, arguments: list[Value], follow: Follow
) -> Value:
    outside, pointer = machine.state.guard, machine.value(call.operands[0])
    machine.state.guard &= ~call_targets(machine, call, arguments, follow)
    if machine.state.guard is not FALSE:
        given = [value for n, value in enumerate(arguments) if n != call.returned_into]
        remedy = "a call through a pointer may do anything"
        machine.obstruct(Code.OPAQUE_CALL, subject, [*given, pointer], remedy)
    machine.state.guard = outside
    polys = [each.poly for each in (*arguments, pointer)]
    signed = is_signed(TypeCategory.UNKNOWN, call.type)
    return value_of(depending_on_data(machine, call.type, polys, signed))


def _is_per_thread(call: Call) -> bool:
    """An intrinsic that computes nothing from the program's values asks where it is running."""
    callee = call.callee or ""
    if callee.startswith("llvm.") and call.type.kind in (TypeKind.INTEGER, TypeKind.POINTER):
        return all(isinstance(each, Integer) for each in call.operands[1:])
    return callee in library.PER_THREAD


def _library_remedy(machine: SymbolicExecutor, name: str) -> str | None:
    if machine.reads_errno and library.may_set_errno(name):
        return "it may set 'errno', which this function reads"
    if library.behaviour_of(name) in (Behaviour.ALLOCATES, Behaviour.FREES):
        return "only a block that one iteration both allocates and frees is private to it"
    return None


def _remedy(frame: Frame, call: Call, signature: Signature | None) -> str | None:
    if signature is None:
        return "a call through a pointer may do anything"
    if signature.replaceable:
        return "it is weak, so the linker may choose another definition"
    if signature.doubt:
        return signature.doubt
    if signature.body:
        return None
    if _may_be_const(frame, call):
        return (
            "if it computes its result from its arguments alone, and neither reads nor writes any"
            " other memory, '__attribute__((const))' would settle that"
        )
    return None


def _may_be_const(frame: Frame, call: Call) -> bool:
    """Compilers drop and merge calls of a `const` function, and move them past stores.

    So it must turn numbers into a number, be called for its result, and be given some variable:
    `next()` and `draw(0, 1)` are called again for another value.
    """
    arguments = call.operands[1:]
    if any(each.type.kind not in (TypeKind.INTEGER, TypeKind.FLOAT) for each in (call, *arguments)):
        return False
    if _is_per_thread(call) or not any(isinstance(each, Register) for each in arguments):
        return False
    return any(
        isinstance(operand, Register) and operand.name == call.result
        for block in frame.body.function.blocks.values()
        for user in (*block.instructions, block.terminator)
        for operand in user.operands
    )


def _library_call(machine: SymbolicExecutor, call: Call, arguments: list[Value]) -> Value | None:
    """The result of a function that is modelled here; some value, even if it is `void`."""
    algebra = machine.algebra
    name = source_name(call.callee or "")
    is_intrinsic = (call.callee or "").startswith("llvm.")
    kinds = [argument.type.kind for argument in arguments]
    nothing = Value(ZERO, call.type)
    behaviour = library.behaviour_of(name)
    if behaviour is Behaviour.MOVES and kinds[:1] == [TypeKind.POINTER] and len(kinds) > 2:
        return _move_bytes(machine, call, arguments)
    if (
        behaviour is Behaviour.ABSOLUTE
        and kinds[:1] == [TypeKind.INTEGER]
        and arguments[0].type == call.type
    ):
        operand = algebra.interpreted(arguments[0], signed=True)
        # With -fwrapv, the intrinsic's second argument is false, and the least integer wraps.
        never_wraps = all(flag.poly for flag in arguments[1:])
        return integer(algebra.maximum(operand, -operand), call.type, signed=never_wraps)
    if machine.reads_errno and library.may_set_errno(name):
        return None
    if behaviour is Behaviour.ACCESSES:
        return accesses(machine, call, arguments)
    if library.is_math(name):
        machine.spend(library.cost(name))
        return opaque(algebra, library.SAME_AS.get(name, name), arguments, call.type)
    if not is_intrinsic:
        return None
    if name in library.WITHOUT_EFFECT:
        return nothing
    if name == "assume":
        machine.state.guard &= truth(algebra, arguments[0])
        return nothing
    if name in ("expect", "threadlocal"):
        return arguments[0]
    if name == "fmuladd":
        product = opaque(algebra, "fmul", arguments[:2], call.type)
        return opaque(algebra, "fadd", [product, arguments[2]], call.type)
    if name in _EXTREMES and call.type.kind is TypeKind.INTEGER:
        return choice(algebra, compare(algebra, _EXTREMES[name], *arguments), *arguments)
    return None


def _move_bytes(machine: SymbolicExecutor, call: Call, arguments: list[Value]) -> Value | None:
    if len(arguments) > 3 and arguments[3].poly:
        return None  # It is volatile.
    target, source = call.operands[1:3]
    copies = arguments[1].type.kind is TypeKind.POINTER
    length = machine.algebra.modulo(arguments[2].poly, arguments[2].type.bits)
    if (size := length.constant) and size > 0:
        machine.spend(size // 16)
        if copies:
            value = machine.load(source, blob(size))
        elif arguments[1].poly:
            value = opaque(machine.algebra, "memset", arguments[1:2], blob(size))
        else:
            value = Value(ZERO, blob(size))
        machine.store(target, value)
    elif size != 0:
        if copies:
            machine.access(source, length, writes=False)
        machine.access(target, length, writes=True).value = arguments[1]
        machine.spend(16)
    return arguments[0]


def _pure_call(machine: SymbolicExecutor, call: Call, arguments: list[Value]) -> Value:
    """A `pure` function may read whatever its arguments or the globals lead to."""
    machine.leak(*arguments)
    anywhere = machine.unknown(machine.pointer).poly
    access = Access(**machine.here(), writes=False, address=anywhere, size=Poly.of(MOST_ITERATIONS))
    machine.record(access)
    result = Unknown(type=call.type, signed=call.type.bits > 1, depth=machine.depth)
    access.value = value_of(machine.algebra.primitive(result, *(each.poly for each in arguments)))
    return access.value
