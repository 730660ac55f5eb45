"""The parts of a kernel. They can be changed in place, which is how mutations work."""

from dataclasses import dataclass, field
from enum import Enum, auto

from tests.oracle.nests.affine import Affine, affine


class Layout(Enum):
    FLAT = auto()
    """`double *A`, used as `A[i * m + j]`."""
    C99 = auto()
    """`double A[n][m]`."""
    FIXED = auto()
    """`double A[N][N]`, as a parameter."""
    ROWS = auto()
    """`double **A`, a table of rows."""
    GLOBAL = auto()
    LOCAL = auto()


@dataclass(eq=False)
class Array:
    name: str
    element: str
    layout: Layout
    shape: tuple[Affine, ...]
    """What the nests mean to use."""
    extents: tuple[Affine, ...]
    """What is declared or, if it is flat, multiplied by."""
    is_restrict: bool = False

    @property
    def is_parameter(self):
        return self.layout not in (Layout.GLOBAL, Layout.LOCAL)


@dataclass(eq=False)
class Loop:
    """Its counter stays in `[first, end)`, whatever the step."""

    counter: str
    first: Affine
    end: Affine
    step: int = 1
    cap: Affine | None = None
    """A second end, as in a banded matrix."""
    body: list = field(default_factory=list)
    named_step: str | None = None


@dataclass(eq=False)
class Statement:
    text: str
    """One line of C, in which `@3@` stands for the kernel's fourth access."""
    condition: str | None = None
    otherwise: str | None = None
    declares: bool = False


@dataclass(eq=False)
class Access:
    array: Array
    subscripts: list[Affine]
    loops: tuple[Loop, ...]
    edges: str | None = None
    """`clamped` or `periodic`, if its subscripts are kept inside the array's shape."""


def greatest(value, loops, sizes):
    """No less than the value in any iteration."""
    for loop in reversed(loops):
        if factor := value.factor(loop.counter):
            value = value.replaced(loop.counter, loop.end - 1 if factor > 0 else loop.first)
    return value.at(sizes).constant


def least(value, loops, sizes):
    return -greatest(affine(0) - value, loops, sizes)


def walk(body, loops=()):
    """Each loop and statement, with the list that holds it and the loops around it."""
    for node in body:
        yield node, body, loops
        if isinstance(node, Loop):
            yield from walk(node.body, (*loops, node))
