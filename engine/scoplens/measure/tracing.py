"""Writes a caller for the measured function, and follows that one call."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scoplens.checking.linking import link
from scoplens.evolution.atoms import Carried, Load
from scoplens.evolution.execution import execute
from scoplens.evolution.program import PreparedFunction, Program
from scoplens.evolution.scalar_evolution import ScalarEvolution
from scoplens.evolution.trace import Access, Loop
from scoplens.ir.listing import Listing
from scoplens.ir.metadata import SourceType
from scoplens.ir.module import Module
from scoplens.ir.program import Call
from scoplens.measure.errors import CHAIN, NoInputs
from scoplens.results.reports import LoopReport
from scoplens.syntax.nodes import Variable
from scoplens.syntax.tokens import encode
from scoplens.syntax.tree import Function, read_function
from scoplens.toolchain.compiling import emit_ir, with_openmp
from scoplens.workspace import TranslationUnit

CALLER = "scoplens_call"
RESULT = "scoplens_result"
_MOST_INLINED = 40_000
"""Instructions. After so many, only small helpers are followed."""
_VARIABLE = re.compile(r'^@"?([^"\s]+)"? = ', re.M)
_DEFINED = re.compile(r'^@"?([^"\s]+)"? = (?!external )', re.M)


@dataclass(frozen=True, slots=True)
class Caller:
    text: bytes
    arguments: dict[str, str]
    """The name of the parameter that each of its variables is passed for."""


def write_caller(function: Function, returns: bool) -> Caller:
    """The C that is appended to the user's file, so that its function has a caller.

        int scoplens_argument_0; void *scoplens_argument_1;
        void scoplens_call(int scoplens_count) {
          while (scoplens_count--) scale(scoplens_argument_0, scoplens_argument_1);
        }

    Every input is then a place in memory, whatever the calling convention. The loop is there for
    the model, since a trace records only what happens inside loops.
    """
    parameters = {f"scoplens_argument_{n}": each for n, each in enumerate(function.parameters)}
    call = f"({function.name})({', '.join(parameters)})"
    lines = [
        # An `inline` definition alone leaves nothing to link to.
        f"extern __typeof__({function.name}) ({function.name});",
        *(f"{_declaration(parameter, symbol)};" for symbol, parameter in parameters.items()),
        f"__typeof__({call}) {RESULT};" if returns else "",
        f"void {CALLER}(int scoplens_count) {{",
        f"  while (scoplens_count--) {f'{RESULT} = ' if returns else ''}{call};",
        "}",
    ]
    return Caller(_appendix(lines), {symbol: each.name for symbol, each in parameters.items()})


def write_roots(symbols: Sequence[str], undefined: Iterable[str]) -> bytes:
    """Gives the runner the variables' addresses, and defines those that no linked file does."""
    return _appendix(
        [
            *(f"__typeof__({each}) {each} __attribute__((weak));" for each in undefined),
            "void *scoplens_root(int scoplens_index) {",
            *(
                f"  if (scoplens_index == {n}) return (void *)&{each};"
                for n, each in enumerate(symbols)
            ),
            "  return 0;",
            "}",
        ]
    )


def _declaration(parameter: Variable, symbol: str) -> str:
    type_ = parameter.type
    if type_.is_pointer:
        # The type of a pointer to rows of variable length cannot be written outside a function.
        return f"void *{symbol}"
    if type_.can_be_written:
        return type_.declare(symbol)
    if type_.is_integer:
        return f"long long {symbol}"
    raise NoInputs(f"the type of '{parameter.name}' has no name outside the function")


def _appendix(lines: Iterable[str]) -> bytes:
    return encode("\n".join(["", "", *lines, ""]))


@dataclass(frozen=True, slots=True)
class Traced:
    caller: Caller
    call: Loop
    """The caller's loop, whose body is all that the function does."""
    evolution: ScalarEvolution
    target: Loop
    parameter_types: dict[str, SourceType]
    undefined: frozenset[str]
    """The variables that the file only declares."""


class _Inlining(Program):
    """Follows every function however large it is, since inputs are sized from all its loops."""

    def __init__(self, module: Module, function: str) -> None:
        super().__init__(module)
        self._function = function
        self._room = _MOST_INLINED

    def helper(self, call: Call, in_loop: bool) -> PreparedFunction | None:
        if call.callee == self._function:
            return self.body(self._function)
        name = call.callee or ""
        is_plain = super().may_summarise(name) and not self.why_unfollowed(name)
        if is_plain and self.is_called_as_defined(name, call) and self._room > 0:
            self._room -= sum(len(each.instructions) for each in self.body(name).flow.order)
            return self.body(name)
        return super().helper(call, in_loop)

    def may_summarise(self, name: str) -> bool:
        return False


def trace_call(unit: TranslationUnit, loop: LoopReport) -> Traced:
    name, unit = loop.function, with_openmp(unit)
    function = read_function(unit, name)
    if function is None or function.definition.type is None:
        raise NoInputs("its definition cannot be read in a build with OpenMP")
    returns = not re.match(r"void \((?!\*)", function.definition.type.resolved)
    caller = write_caller(function, returns)
    compiled = emit_ir(unit.with_text(unit.source.text + caller.text))
    if compiled.ir is None:
        problem = compiled.errors[0].message.rstrip(".")
        raise NoInputs(f"a call of it at the end of the file does not compile ({problem})")
    own, whole = Listing(compiled.ir, compiled.main_file, finds_targets=False), function.body.range
    listing = link(unit, own, {name: [function.text.span(whole)] if whole else []}, ()).listing
    ir = listing.excerpt([CALLER])
    program = _Inlining(Module(ir, compiled.main_file), name)
    body = program.body(name)
    if body.function.variadic:
        raise NoInputs("it takes a variable number of arguments")
    if body.flow.irreducible_edge:
        raise NoInputs("it jumps into a loop")
    trace = execute(program, CALLER, loop.span.start)
    if not trace.loops:
        raise NoInputs("it never returns")
    call = trace.loops[0]
    heads = [cycle.header.terminator for cycle in body.flow.cycles if cycle.span == loop.span]
    target = next((each for each in call.nest() if each.site.instruction in heads), None)
    if target is None:
        raise NoInputs("the loop is never reached")
    if any(_chases(each) for loop in call.nest() for each in loop.carried):
        raise NoInputs(CHAIN)
    hopeful = ScalarEvolution(trace.algebra, call, frozenset())
    changing = frozenset(
        (hopeful.resolve(event.address), event.size.offset)
        for event in call.events()
        if isinstance(event, Access) and event.writes and not event.variable
    )
    variables = filter(None, (slot.variable for slot in body.storage.slots.values()))
    return Traced(
        caller,
        call,
        ScalarEvolution(trace.algebra, call, changing),
        target,
        {each.name: each.type for each in variables if each.is_parameter},
        frozenset(_VARIABLE.findall(ir)) - frozenset(_DEFINED.findall(compiled.ir)),
    )


def _chases(carried: Carried) -> bool:
    """As in `p = p->next`."""
    base = carried.next.poly.base if carried.is_pointer else None
    while isinstance(base, Load):
        base = base.address.base
        if base is carried:
            return True
    return False
