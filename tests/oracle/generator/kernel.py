"""The function being generated: its names, which are declared as they are first needed."""

from dataclasses import dataclass, field, replace

from tests.oracle.generator.names import Names
from tests.oracle.program import ELEMENTS, view_type

POOL_LENGTH = 1024


@dataclass(frozen=True)
class Number:
    """Something that an input gives a value."""

    role: str
    type: str = "int"
    through: tuple[str, int] | None = None
    """The pointer and index, if it is an element of an array that the input places."""


@dataclass(frozen=True)
class Buffer:
    """A pointer that an input places. Unless it overlaps, it points into its own pool."""

    element: str
    pool: str


@dataclass(frozen=True)
class Level:
    """An enclosing loop."""

    index: str
    """An expression, safe as an operand of `*`, that mostly runs from 0 to `extent`."""
    extent: str


@dataclass
class Clauses:
    """What a right OpenMP directive on an enclosing loop would have to list."""

    private: list = field(default_factory=list)
    reductions: list = field(default_factory=list)


class Kernel:
    def __init__(self, rng, seed):
        self.rng = rng
        self.seed = seed
        self.depth = rng.choices((1, 2, 3, 4), (42, 40, 13, 5))[0]
        self.size_type = rng.choices(("int", "size_t", "unsigned", "long"), (78, 9, 8, 5))[0]
        self.elements = rng.choices(ELEMENTS, (30, 12, 34, 9, 4, 3, 8), k=rng.choice((1, 1, 2)))
        self.restrict_share = rng.choice((0, 0, 0.5, 1))
        self.declares_at_top = self.chance(0.4)
        self.names = Names(rng, seed, is_traced=True)
        self.parameters = {}
        self.constants = {}
        """For each `Number` that is no parameter after all, the constant that stands for it."""
        self.arguments = {}
        """For each parameter that is neither a `Number` nor a `Buffer`, what callers pass."""
        self.locals = {}
        self.globals = []
        self.storage = []
        self.helpers = {}
        self.assumptions = []
        self.endings = []
        """Statements between the last loop and the `return`."""
        self.results = []
        self.numbers = {}
        self.buffers = {}
        self.targets = []
        """The type and address of each named object that a pointer might be aimed at."""
        self.bounds_in_memory = []
        self.bases = []
        self.arrays = []
        self._counts = {}

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, *options):
        return self.rng.choice(options)

    def weighted(self, table):
        return self.rng.choices(list(table), list(table.values()))[0]

    def element(self):
        return self.rng.choice(self.elements)

    def fresh(self, stem):
        self._counts[stem] = self._counts.get(stem, 0) + 1
        return stem if self._counts[stem] == 1 else f"{stem}{self._counts[stem]}"

    def file_name(self, stem):
        return f"{self.fresh(stem)}_{self.seed}"

    def number(self, name, role, kind=None):
        kind = kind or self.size_type
        if name not in self.numbers:
            self.parameters[name] = f"{kind} {name}"
            self.numbers[name] = Number(role, kind)
        return name

    def offset(self):
        return self.number("k", "offset")

    def limit(self):
        return self.number("cap", "limit")

    def leading(self):
        return self.number(self.pick("ld", "ld", "ldb"), "leading")

    def local(self, kind, stem, initial=None, is_result=False):
        name = self.fresh(stem)
        self.locals[name] = declaration(kind, name) + (f" = {initial};" if initial else ";")
        if is_result:
            self.results.append(name)
        return name

    def global_variable(self, kind, stem, dimensions=""):
        name = self.file_name(stem)
        self.globals.append(f"{declaration(kind, name)}{dimensions};")
        return name

    def global_scalar(self, kind, stem):
        name = self.global_variable(kind, stem)
        self.targets.append((kind, f"&{name}"))
        return name

    def buffer(self, name, element):
        pool = self.file_name("pool")
        self.storage.append(f"{element} {pool}[{POOL_LENGTH}];")
        self.buffers[name] = Buffer(element, pool)

    def pointer(self, element, dimensions="", stem=None):
        """A new pointer parameter."""
        name = self.fresh(stem) if stem else "abcdefgh"[len(self.bases) % 8]
        name = self.fresh(name + "_") if name in self.parameters else name
        restrict = "restrict " if self.chance(self.restrict_share) else ""
        if dimensions:
            self.parameters[name] = f"{element} {name}[{restrict.strip()}]{dimensions}"
        else:
            self.parameters[name] = f"{element} *{restrict}{name}"
        self.buffer(name, element)
        return name

    def view(self, element):
        """A new structure with a length and a base. Returns the prefix of its members."""
        kind, stem = view_type(element), self.fresh("v")
        how = self.pick("pointer", "pointer", "value", "global")
        if how == "global":
            name = self.global_variable(kind, "view")
            prefix = f"{name}."
        else:
            name = self.file_name("view")
            self.storage.append(f"{kind} {name};")
            self.parameters[stem] = f"{kind} {'*' if how == 'pointer' else ''}{stem}"
            self.arguments[stem] = f"&{name}" if how == "pointer" else name
            prefix = f"{stem}->" if how == "pointer" else f"{stem}."
        self.numbers[f"{name}.len"] = Number("size")
        self.numbers[f"{name}.ld"] = Number("leading")
        self.buffer(f"{name}.data", element)
        self.targets.append(("int", f"&{name}.len"))
        self.bounds_in_memory.append(prefix + "len")
        return prefix

    def helper(self, stem, *lines):
        """Defines a function whose name stands as `NAME` in the lines, and returns that name."""
        if lines not in self.helpers:
            self.helpers[lines] = self.file_name(stem)
        return self.helpers[lines]


@dataclass(frozen=True)
class Scene:
    """Where in the kernel a statement is being generated."""

    kernel: Kernel
    levels: tuple[Level, ...] = ()
    may_break: bool = False
    may_continue: bool = False
    clauses: Clauses | None = None
    """Set under an OpenMP directive."""
    values: tuple[tuple[str, str], ...] = ()
    """The name and type of each temporary that holds a value here."""

    @property
    def index(self):
        """Mostly the innermost loop's."""
        kernel = self.kernel
        return (self.levels[-1] if kernel.chance(0.75) else kernel.pick(*self.levels)).index

    def holding(self, name, kind):
        return replace(self, values=(*self.values, (name, kind)))

    def temporary(self, kind, stem, **options):
        name = self.kernel.local(kind, stem, **options)
        if self.clauses:
            self.clauses.private.append(name)
        return name


def declaration(kind, name):
    return kind + name if kind.endswith("*") else f"{kind} {name}"


def is_real(kind):
    return kind in ("float", "double")


def indented(lines):
    return [line if line.startswith("#") else "  " + line for line in lines]


def braced(head, lines, foot="}"):
    return [f"{head} {{".lstrip(), *indented(lines), foot]
