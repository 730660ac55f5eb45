"""Which pointers cannot overlap, by `restrict` and by being distinct objects."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from functools import cache, cached_property, partial

from scoplens.evolution.atoms import (
    Address,
    Argument,
    Load,
    Object,
    Unknown,
)
from scoplens.evolution.polynomials import Atom, Poly
from scoplens.evolution.provenance import held_in, roots
from scoplens.evolution.trace import Access, Leak, Loop, Neighbours, Trace


class AliasAnalysis:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._loop: Loop | None = None
        self._first_leaks = cache(partial(_first_leaks, trace))

    def during(self, loop: Loop) -> AliasAnalysis:
        """The same for the pointers that `loop` uses, to which a later leak makes no difference.

        for (i = 0; i < n; i++) sum += *p[i];   // no `p[i]` leads to `sum`
        show(&sum);
        """
        narrowed = copy(self)
        narrowed._loop = loop.members[-1] if isinstance(loop, Neighbours) else loop
        return narrowed

    def is_leaked(self, root: Atom) -> bool:
        """Whether a pointer of unknown origin may be derived from it."""
        leak, loop = self._first_leaks().get(root), self._loop
        if leak is None or loop is None or self._trace.is_reentered:
            return leak is not None
        around = [*leak.loop.enclosing(), leak.loop] if leak.loop else []
        return leak.order < loop.order or any(
            each is loop or (each.surrounds(loop) and not _is_declared_in(root, each))
            for each in around
        )

    def is_ever_leaked(self, root: Atom) -> bool:
        return root in self._first_leaks()

    def measured_in(self, values: Iterable[Poly]) -> set[Atom]:
        """The pointers whose numerical values may go into these, through memory or a call too."""
        held = held_in(values)
        if any(isinstance(each, Load | Unknown) and not each.is_pointer for each in held):
            held |= self._leaked_addresses
        return {root for each in held if isinstance(each, Address) for root in roots(each.pointer)}

    @cached_property
    def _leaked_addresses(self) -> set[Atom]:
        return {each for each in self._first_leaks() if isinstance(each, Address)}

    def may_overlap(self, first: Atom | None, second: Atom | None, restrict: bool = True) -> bool:
        """`restrict` says whether that qualifier counts."""
        ours, theirs = roots(first), roots(second)
        meetings = (self._may_meet(a, b, restrict) for a in ours for b in theirs)
        return not (ours and theirs) or any(meetings)

    def _may_meet(self, first: Atom, second: Atom, restrict: bool) -> bool:
        if first is second:
            return True
        if isinstance(first, Object) and isinstance(second, Object):
            return False
        for one, other in ((first, second), (second, first)):
            if isinstance(one, Object) and one.constant:
                return False
            is_own = isinstance(one, Object) and one.storage != "static"
            is_exclusive = is_own or (restrict and isinstance(one, Argument) and one.restrict)
            if is_exclusive and not self.may_derive(other, one):
                return False
        return True

    def may_derive(self, pointer: Atom, root: Atom) -> bool:
        """Whether `pointer`, another root, may have been computed from `root`."""
        if isinstance(pointer, Argument | Object):
            return False
        return self.is_leaked(root) or root in held_in([Poly.of(pointer)])

    def is_read_after(self, variable: Object, loop: Loop) -> bool:
        if variable.storage == "static" or self.is_ever_leaked(variable):
            return True
        outermost = [*loop.enclosing(), loop][0]
        return any(
            (read.order > outermost.order or self._trace.is_reentered)
            and loop not in read.enclosing()
            and variable in held_in([read.address])
            and (self._trace.is_reentered or not _is_in_other_branch(read, loop))
            and not _follows_store(read, loop)
            for read in self._trace.reads
        )


def _is_in_other_branch(read: Access, loop: Loop) -> bool:
    """Whether no call of the function comes to both."""
    first, second = ([*each.enclosing(), each][0].guard for each in (read, loop))
    return first.implies(~second)


def _follows_store(read: Access, loop: Loop) -> bool:
    """Whether its own iteration has surely set those bytes, with no run of `loop` since."""
    return any(
        isinstance(store, Access)
        and store.writes
        and (store.address, store.size) == (read.address, read.size)
        and store.order < read.order
        and not store.order < loop.order < read.order
        and read.guard.implies(store.guard)
        for store in (read.loop.body if read.loop else ())
    )


def _first_leaks(trace: Trace) -> dict[Atom, Leak]:
    first: dict[Atom, Leak] = {}
    for leak in trace.leaks:
        first |= dict.fromkeys(held_in([leak.value], first), leak)
    return first


def _is_declared_in(root: Atom, loop: Loop) -> bool:
    """Then the address that an earlier iteration has leaked is of a variable that has ended."""
    if not (isinstance(root, Object) and root.variable and root.declared and loop.span):
        return False
    return root.depth >= loop.depth and root.declared in loop.span
