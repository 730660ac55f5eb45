"""Executes statements and calls, and records where each iteration of each loop begins."""

from dataclasses import dataclass, field
from itertools import count, pairwise

from tests.oracle.interpreter import library, memory, tree
from tests.oracle.interpreter.arithmetic import Undefined
from tests.oracle.interpreter.evaluator import Evaluator
from tests.oracle.interpreter.types import VOID

MAX_ACCESSES = 12_000
_LARGEST_BLOCK = 1 << 16
_DEEPEST_CALL = 20


@dataclass(eq=False)
class Run:
    """One execution of a loop statement. Its numbers are indices into the trace."""

    loop: tree.Loop
    starts: list = field(default_factory=list)
    """Of each iteration. The last, up to the exit, counts even if it is only the failing test."""
    end: int = 0
    exit: str | None = None
    """`test`, `break` or `return`; None if the program stopped inside."""
    exit_line: int = 0
    """Of the last test that was made."""
    places: dict = field(default_factory=dict)
    """Where each variable lived when the first iteration began."""

    @property
    def iterations(self):
        return list(pairwise([*self.starts, self.end]))

    @property
    def whole_iterations(self):
        return len(self.starts) - (self.exit != "test" or self.loop.keyword != "do")


class Observer:
    """Is called at the points where a check may look at the state, or change it."""

    def enter(self, machine, function):
        """The parameters have their values; variable lengths are not yet evaluated."""

    def arrive(self, machine, run):
        """Just before the loop statement."""

    def iterate(self, machine, run):
        """At the loop's head."""

    def leave(self, machine, run):
        """Just after the loop statement."""


class Machine(Evaluator):
    def __init__(self, unit, observer=None, salt=0, most_accesses=MAX_ACCESSES):
        """Each salt fills the globals with other data, and makes `weigh` another function."""
        super().__init__()
        self.salt = salt
        self.most_accesses = most_accesses
        self.unit = unit
        self.observer = observer or Observer()
        self.runs = []
        self.aborted = False
        self._numbers = count(1)
        self._callers = ()
        self._active = []
        self._tested_line = 0
        self._result = None
        self._blocks = {}
        """Those of the heap, each with the trace's length when it was freed."""
        self.world = memory.Object("noted", next(self._numbers), bytearray(4), True)
        """What opaque calls write."""
        for variable in unit.variables:
            data = bytearray(memory.first_bytes(variable, salt))
            self._create(variable, data, initialised=True).object.is_global = True
        for declare in unit.constants:
            self.aside(self._declare, declare)

    def run(self, name):
        """Calls a function without parameters. Raises `Undefined` if the run does not count."""
        try:
            self._invoke(self.unit.functions[name], [])
        except library.Aborted:
            self.aborted = True
        for block, end in self._blocks.items():
            if end is not None and any(access.object is block for access in self.trace[end:]):
                raise Undefined("an access to a freed block")
        return self

    def allocate(self, size, initialised):
        if not 0 < size <= _LARGEST_BLOCK:
            raise Undefined("a block that malloc may refuse")
        block = memory.Object("a block", next(self._numbers), bytearray(size), initialised)
        self._blocks[block] = None
        return memory.whole(block)

    def free(self, pointer):
        if pointer.object is not memory.NULL.object:
            if pointer.offset or self._blocks.get(pointer.object, 0) is not None:
                raise Undefined(f"'{pointer.object.name}' cannot be freed")
            self._blocks[pointer.object] = len(self.trace)

    @property
    def outcome(self):
        """The bytes of every global. Those of pointers stay zero."""
        objects = [self.places[variable].object for variable in self.unit.variables]
        return {target.name: bytes(target.data) for target in (*objects, self.world)}

    def call(self, site, arguments):
        if isinstance(site.function, str):
            return library.call(self, site, arguments)
        function = site.function
        if not isinstance(function, tree.Function):
            function = list(self.unit.functions.values())[self.value(function)]
        if len(self._active) > _DEEPEST_CALL:
            raise Undefined("the recursion is too deep")
        outer = dict(self.places) if function in self._active else {}
        self._active.append(function)
        result = self._invoke(function, arguments)
        self._active.pop()
        self.places.update(outer)
        return result

    def _invoke(self, function, arguments):
        callers, lines = self._callers, self.lines
        self._callers = lines
        start = len(self.trace)
        for parameter, argument in zip(function.parameters, arguments, strict=True):
            if len(lines) == 1 and isinstance(argument, memory.Reference):
                argument = argument._replace(route=())  # What an input passes is a starting point.
            if parameter.restrict:
                argument = argument._replace(based_on=(*argument.based_on, parameter))
            place = self._create(parameter, bytearray(parameter.type.size))
            memory.write(place, parameter.type, argument)
        self.observer.enter(self, function)
        for parameter in function.parameters:
            self.fix_lengths(parameter.type)
        try:
            if self._execute(function.body) != "return" and function.result is not VOID:
                raise Undefined(f"'{function.name}' returns no value")
        except library.Aborted:
            _require_restrict_kept(function, self.trace[start:])
            raise
        _require_restrict_kept(function, self.trace[start:])
        self._callers, self.lines = callers, lines
        return self._result

    def _create(self, variable, data, initialised=False):
        target = memory.Object(variable.name, next(self._numbers), data, initialised)
        target.type = variable.type
        self.places[variable] = memory.whole(target)
        return self.places[variable]

    def _execute(self, statement):
        """Returns the keyword of the jump that leaves the statement, if one does."""
        self.lines = (*self._callers, statement.line)
        return _RULES[type(statement)](self, statement)

    def _sequence(self, statements):
        for statement in statements:
            if jump := self._execute(statement):
                return jump
        return None

    def _evaluate(self, statement):
        self.value(statement.expression)

    def _declare(self, statement):
        for variable, initial in statement.variables:
            self.fix_lengths(variable.type)
            data = bytearray(self.size(variable.type))
            place = self._create(variable, data, initialised=isinstance(initial, list))
            if isinstance(initial, list):
                for index, part in enumerate(initial):
                    element = place._replace(offset=index * part.type.size)
                    self.store(element, part.type, self.value(part), statement)
            elif initial:
                self.store(place, variable.type, self.value(initial), statement)

    def _if(self, statement):
        branch = statement.then if self.value(statement.test) else statement.otherwise
        self._tested_line = statement.line
        return branch and self._execute(branch)

    def _switch(self, statement):
        first = statement.labels.get(self.value(statement.value), statement.labels.get(None))
        jump = None if first is None else self._sequence(statement.statements[first:])
        return None if jump == "break" else jump

    def _jump(self, statement):
        if statement.value:
            self._result = self.value(statement.value)
        return statement.keyword

    def _pragma(self, statement):
        outer = self.lock
        self.lock = next((lock for lock in ("atomic", "critical") if lock in statement.text), outer)
        jump = self._execute(statement.body)
        self.lock = outer
        return jump

    def _loop(self, loop):
        run = Run(loop)
        self.runs.append(run)
        self.observer.arrive(self, run)
        try:
            if loop.first:
                self._execute(loop.first)
            run.places = dict(self.places)
            while not run.exit:
                if len(self.trace) + len(run.starts) > self.most_accesses:
                    raise Undefined("the run is too long")
                run.starts.append(len(self.trace))
                self.observer.iterate(self, run)
                run.exit = self._iteration(loop)
        finally:
            run.end, run.exit_line = len(self.trace), self._tested_line
        self.observer.leave(self, run)
        return "return" if run.exit == "return" else None

    def _iteration(self, loop):
        if loop.keyword != "do" and not self._passes(loop):
            return "test"
        if (jump := self._execute(loop.body)) in ("break", "return"):
            return jump
        if loop.step:
            self.lines = (*self._callers, loop.line)
            self.value(loop.step)
        return "test" if loop.keyword == "do" and not self._passes(loop) else None

    def _passes(self, loop):
        self.lines = (*self._callers, loop.line)
        passes = loop.test is None or self.value(loop.test)
        self._tested_line = loop.line
        return passes


_RULES = {
    tree.Block: lambda machine, block: machine._sequence(block.statements),
    tree.Evaluate: Machine._evaluate,
    tree.Declare: Machine._declare,
    tree.If: Machine._if,
    tree.Switch: Machine._switch,
    tree.Jump: Machine._jump,
    tree.Pragma: Machine._pragma,
    tree.Loop: Machine._loop,
}


def _require_restrict_kept(function, accesses):
    """A byte that a call changes is reached only through a `restrict` parameter, or never."""
    for parameter in function.parameters:
        if not parameter.restrict:
            continue
        objects = {access.object for access in accesses if parameter in access.based_on}
        through, otherwise, written = set(), set(), set()
        for access in accesses:
            if access.object in objects:
                start = access.object.address + access.offset
                touched = range(start, start + access.size)
                (through if parameter in access.based_on else otherwise).update(touched)
                if access.writes:
                    written.update(touched)
        if through & otherwise & written:
            raise Undefined(f"'{parameter.name}' is not restricted")
