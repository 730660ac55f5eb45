"""The user's OpenMP around one loop: which data is shared, and which accesses are protected."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scoplens.analysis.clause_values import value_of
from scoplens.analysis.understood import (
    AROUND,
    DECLARATIONS,
    INSIDE,
    LOOP_FORMS,
    PROTECTING,
    not_understood,
)
from scoplens.evolution.atoms import Object
from scoplens.evolution.trace import Access, Event, SummarisedCall
from scoplens.results.places import Position
from scoplens.syntax.directives import Clause, Directive

_PRIVATISING = ("private", "firstprivate", "lastprivate", "linear", "reduction")
_THRESHOLD = re.compile(r"[\w\s*+()]+>=?\s*[\d.e]+")
_WITHOUT_LOOPS = (
    *("parallel", "teams", "target", "sections", "section", "single", "master", "masked", "scope"),
    *("task", "taskgroup", "critical", "atomic", "ordered"),
)
_WITH_LOOPS = frozenset(("for", "simd", "loop", "taskloop", "distribute"))


def is_loop_directive(directive: Directive) -> bool:
    """Whether it may run the iterations of a loop in another way. One that is unknown may."""
    if directive.statement is None or directive.words[:1] == ("ordered",):
        return False
    names = {*directive.words, *(clause.name for clause in directive.clauses)}
    return bool(names & _WITH_LOOPS) or "".join(directive.words[:1]) not in _WITHOUT_LOOPS


def _covers(directive: Directive, position: Position | None) -> bool:
    return (
        directive.statement is not None and position is not None and position in directive.statement
    )


@dataclass(frozen=True, slots=True)
class Construct:
    directive: Directive
    others: Sequence[Directive]
    """All in the file."""
    in_team: bool = False
    """Whether all the threads of a caller's region come to its function, with equal arguments."""

    @property
    def has_threads(self) -> bool:
        return "for" in self.directive.words

    @property
    def region(self) -> Directive | None:
        """The `parallel` directive whose threads share the loop out."""
        if "parallel" in self.directive.words:
            return self.directive
        around = self.regions_around()
        return around[-1] if around and self.has_threads else None

    @property
    def clauses(self) -> tuple[Clause, ...]:
        region = self.region
        inherited = region.clauses if region and region is not self.directive else ()
        return (*self.directive.clauses, *inherited)

    def number(self, name: str, item: int = 0) -> int | None:
        """A clause's argument, if it is there and is a positive number."""
        items = next((each.items for each in self.clauses if each.name == name), ())
        value = value_of(items[item], {}) if item < len(items) else None
        return value.offset if value and value.offset > 0 else None

    def has(self, name: str) -> bool:
        return any(each.name == name for each in self.clauses)

    @property
    def has_chunks(self) -> bool:
        return any(each.name == "schedule" and len(each.items) > 1 for each in self.clauses)

    @property
    def chunk(self) -> int | None:
        """Its size, if that is known. The `simd` modifier rounds it up to the compiler's liking."""
        modifiers = (each.modifier or "" for each in self.clauses if each.name == "schedule")
        return None if any("simd" in each for each in modifiers) else self.number("schedule", 1)

    def not_understood(self, events: Sequence[Event]) -> str | None:
        """What the audit cannot judge: on the loop, around it, in it, or in what it calls."""
        return next(filter(None, self._gaps(events)), None)

    def _gaps(self, events: Sequence[Event]) -> Iterator[str | None]:
        own, calls = self.directive, [each for each in events if isinstance(each, SummarisedCall)]
        yield not_understood(own, LOOP_FORMS)
        for each in self.others:
            if each is own:
                continue
            if each.is_declarative:
                if each.words not in DECLARATIONS or each.is_attribute:
                    yield not_understood(each, DECLARATIONS, "of this file")
            elif self._is_inside(each):
                yield not_understood(each, AROUND, "around it")
            elif each.statement == own.statement:
                yield not_understood(each, (), "under it")
            elif _covers(own, each.span.start):
                yield not_understood(each, INSIDE, "inside it")
            elif any(_covers(each, place) for call in calls for place in call.cost.places):
                yield f"the '{' '.join(each.words)}' directive is in a function that is summarised"
            elif any(_holds(each, event) for event in events if event.site.calls):
                yield not_understood(each, INSIDE, "in a function that it calls")

    def _is_inside(self, other: Directive) -> bool:
        """One macro can make several directives, which then differ only in their order."""
        own = self.directive
        if own.statement is None or not _covers(other, own.statement.start):
            return False
        return next(each for each in self.others if each is own or each is other) is other

    def inner_directives(self) -> list[Directive]:
        """Those inside the loop that do more than protect a statement."""
        inside = (each for each in self.others if _covers(self.directive, each.span.start))
        return [
            each for each in inside if each is not self.directive and each.words not in PROTECTING
        ]

    def regions_around(self) -> list[Directive]:
        return [
            each
            for each in self.others
            if "parallel" in each.words and each is not self.directive and self._is_inside(each)
        ]

    def singles_out_threads(self) -> bool:
        """Whether the region has code before the loop that not all threads run alike."""
        region, start = self.region, self.directive.span.start
        return region is not None and any(
            _covers(region, each.span.start)
            and each.span.start < start
            and each.words != ("barrier",)
            for each in self.others
        )

    def may_be_serial(self, for_any_size: bool) -> bool:
        """Whether a clause may keep it on one thread.

        `if(n > 1000)` is only taken to do so `for_any_size`.
        """
        if 1 in (self.number("num_threads"), self.number("safelen")):
            return True
        tests = [" ".join(each.items) for each in self.clauses if each.name == "if"]
        return any(for_any_size or not _THRESHOLD.fullmatch(test) for test in tests)

    def clause_for(self, name: str) -> Clause | None:
        """The clause that gives each thread its own copy of a variable."""
        for clause in self.clauses:
            names = (item.split("[")[0].strip() for item in clause.items)
            if clause.name in _PRIVATISING and name in names:
                return clause
        return None

    def is_private(self, variable: Object) -> bool:
        """Whether each thread has its own, by a clause or by where it is declared."""
        name, region = variable.name, self.region
        if self.clause_for(name):
            return True
        if variable.storage == "static" and self._is_threadprivate(variable):
            return True
        is_listed = any(each.name == "shared" and name in each.items for each in self.clauses)
        defaults = [item for each in self.clauses if each.name == "default" for item in each.items]
        if not is_listed and any(item.endswith("private") for item in defaults):
            return True
        if variable.storage != "local":
            return False
        if region is None and self.has_threads:
            return True
        is_in_first_clause = _covers(self.directive, variable.declared)
        return is_in_first_clause or (region is not None and _covers(region, variable.declared))

    def allocates_in_each_thread(self, block: Object) -> bool:
        """Whether every thread of the region calls `malloc` for it, and tells no other."""
        region = self.region
        if region is None or self.directive.words != ("for",):
            return False
        around = [each for each in self.others if _covers(each, block.declared)]
        # The loop's own clauses say nothing of the code before it.
        outside = Construct(region, self.others)
        is_kept = all(map(outside.is_private, block.holders))
        is_told = any(e.name == "copyprivate" for each in self.others for e in each.clauses)
        return around[-1:] == [region] and is_kept and not is_told

    def _is_threadprivate(self, static: Object) -> bool:
        """A function's own variable has that directive below it, and above its first use."""
        lines = [
            each.span.start.line
            for each in self.others
            if each.words == ("threadprivate",) and static.name in each.argument
        ]
        declared, loop = static.variable, self.directive.span.start.line
        if declared is None or declared.scope is None or not declared.line:
            return bool(lines)
        return any(declared.line <= line and not declared.line <= loop < line for line in lines)

    def locks(self, access: Access, accesses: Sequence[Access]) -> frozenset[tuple[str, ...]]:
        """The `atomic`, `critical` and `ordered` constructs that hold one of a loop's accesses."""
        return frozenset(
            (*each.words, *each.argument)
            for each in self.others
            if each.words in PROTECTING and _holds(each, access)
            if each.words != ("atomic",) or _is_atomic_target(each, access, accesses)
            if not (self.has_threads and [clause.name for clause in each.clauses] == ["simd"])
        )

    def may_order(self, earlier: Access, later: Access) -> bool:
        """Whether an `ordered` construct may come after the one and before the other.

        #pragma omp ordered
        start[i + 1] = start[i] + n;
        out[start[i]] = 0;   // the iteration before has left the construct
        """
        for each in self.others if self.has("ordered") else ():
            if each.words != ("ordered",) or each.statement is None:
                continue
            if not _covers(self.directive, each.span.start):
                if any(_covers(loop, each.span.start) for loop in self.others if loop is not each):
                    continue
                return True  # It stands in a function that the loop may call.
            is_past = earlier.site.position >= each.statement.end
            if not is_past and later.site.position >= each.span.start:
                return True
        return False

    def leaves_unset(self, variable: Object) -> bool:
        """Whether the loop's own clause gives each thread a copy that starts with no value."""
        listing = [each.name for each in self.directive.clauses if variable.name in each.items]
        return bool(listing) and set(listing) <= {"private", "lastprivate"}


def _is_atomic_target(atomic: Directive, access: Access, accesses: Sequence[Access]) -> bool:
    """`atomic` protects one location: neither the operands, nor the `v` of `v = x++`."""
    if not _covers(atomic, access.site.path[-1]):
        return False  # A function that the statement calls makes it.
    clauses = [clause.name for clause in atomic.clauses]
    if "read" in clauses:
        return not access.writes
    own = [
        each
        for each in accesses
        if each.site.calls == access.site.calls and _covers(atomic, each.site.path[-1])
    ]
    read = {each.address for each in own if not each.writes}
    stores = [e for e in own if e.writes and ("write" in clauses or e.address in read)]
    # The `k++` of `h[k++] += 1` is stored first. Both parts of a complex number have one place.
    targets = {each.address for each in stores if each.site.path == stores[-1].site.path}
    return access.address in targets and (access.writes or "write" not in clauses)


def _holds(directive: Directive, event: Event) -> bool:
    return any(_covers(directive, position) for position in event.site.path)
