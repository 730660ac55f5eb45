"""What the user's promises say of one loop. They name things as the loop or its remarks do."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod

from scoplens.evolution.atoms import Load, Named, Object, TableEntry
from scoplens.evolution.polynomials import ZERO, Atom, Poly
from scoplens.evolution.trace import Access, Event, Loop
from scoplens.scop.inner_names import InnerNames
from scoplens.scop.speculation import DataFact
from scoplens.scop.tables import Tables, parts_of
from scoplens.syntax.promises import Apart, Promise, PromiseKind, pointer_path, spelt

_COUNTER = "\0"
_FIRST_NAME = re.compile(r"\w+")


class Promised:
    def __init__(self, tables: Tables, promises: Sequence[Promise]) -> None:
        self.used: dict[str, None] = {}
        """The texts of those that the SCoP rests on."""
        self._tables, self._promises = tables, promises
        self._table_names: dict[TableEntry, list[str]] = {}
        self._evolution, self._loop = tables.evolution, tables.evolution.loop

    @cached_property
    def names(self) -> InnerNames:
        return InnerNames(self._evolution, self._tables.affinator)

    def at(self, event: Event, kind: PromiseKind) -> list[Promise]:
        return [e for e in self._promises if e.kind == kind and event.site.position in e.scope]

    def use(self, promise: Promise) -> None:
        self.used[promise.text] = None

    def table_names(self, entry: TableEntry) -> list[str]:
        """`s->rows` for `s->rows[i][j]`: the ways to write what precedes the first subscript."""
        while isinstance(inner := entry.address.base, TableEntry):
            entry = inner
        if entry not in self._table_names:
            self._table_names[entry] = self._find_table_names(entry)
        return self._table_names[entry]

    @cached_property
    def _marked(self) -> InnerNames:
        return InnerNames(self._evolution, self._tables.affinator, lambda _: _COUNTER)

    def _find_table_names(self, entry: TableEntry) -> list[str]:
        place = self._marked.holder(entry)
        found: list[str] = []
        depth = 0
        for at, sign in enumerate(place.text if place else ""):
            depth += (sign == "[") - (sign == "]")
            found = [place.text[:at]] if place and sign == "[" and depth == 1 else found
            if sign == _COUNTER:
                break
        own = map(self._written, self._evolution.entries.get(entry, ()))
        return [*found, *(text.partition("[")[0] for text in own if text.count("[") == 1)]

    def distinct(self, entry: TableEntry) -> Promise | None:
        """That the rows under its table are apart or, for an index, that no value repeats."""
        is_direct = not isinstance(entry.address.base, TableEntry)
        for promise in self.at(self._loop, "distinct"):
            names = list(map(spelt, self.table_names(entry)))
            for operand in promise.operands:
                is_under = any(each.startswith(f"{operand}[") for each in names)
                if (
                    (operand in names or is_under)
                    if entry.is_pointer
                    else is_direct and operand in names
                ):
                    return promise
        return None

    def pointer_names(self, base: Atom) -> list[str]:
        """The ways to write the pointer or, for a row, its table."""
        if isinstance(base, TableEntry):
            return self.table_names(base)
        pointers = self.names.pointers(Poly.of(base))
        routes = [each.name for each in self.names.routes(base)]
        found = [e.text.removeprefix("&") for e in pointers if not e.offset or routes == [e.text]]
        if isinstance(base, Load) and (base.access is None or base in self._loop.entry.loads):
            place = self.names.lvalue(self._evolution.resolve(base.address), base.type)
            found += [place.text] if place else []
        return found

    def disjoint(self, ours: Sequence[str], theirs: Sequence[str]) -> Promise | None:
        """Each side belongs to the last of the promise's pointers on the way to it."""

        def owner(promise: Promise, names: Sequence[str]) -> str | None:
            ways = [f"{spelt(name)}[" for name in names]
            steps = ((e, e + step) for e in promise.operands for step in ("[", "->", "."))
            leading = (each for each, start in steps if any(way.startswith(start) for way in ways))
            return max(leading, key=len, default=None)

        for promise in self.at(self._loop, "disjoint"):
            if len(owners := {owner(promise, ours), owner(promise, theirs)}) == 2 and all(owners):
                return promise
        return None

    def are_apart(self, ours: Atom | None, theirs: Atom | None, apart: Apart) -> bool:
        """Whether the function's callers give the two different allocations."""
        first, second = (self._paths(each) for each in (ours, theirs))
        return any((min(a, b), max(a, b)) in apart for a in first for b in second)

    def _paths(self, base: Atom | None) -> list[str]:
        if base is None or (
            self._tables.affinator.varies(base) and not isinstance(base, TableEntry)
        ):
            return []
        return [pointer_path(each.text) for each in self.names.pointers(Poly.of(base))]

    def facts(self) -> Iterator[DataFact]:
        """The comparisons, each for the outermost loops that have all its operands."""
        for promise in (each for each in self._promises if each.kind == "comparison"):
            done: list[Loop] = []
            for loop in self._loop.nest():
                if loop.site.helper or loop.site.position not in promise.scope:
                    continue
                if any(each.surrounds(loop) for each in done):
                    continue
                values = self._operands(promise, loop)
                if values.keys() >= set(promise.operands):
                    done.append(loop)
                    self.use(promise)
                    for bound in promise.bounds:
                        terms = (
                            prod(map(values.__getitem__, f), start=Poly.of(n)) for n, f in bound
                        )
                        yield DataFact(sum(terms, ZERO), loop)

    def _operands(self, promise: Promise, loop: Loop) -> dict[str, Poly]:
        """A name that could stand for two values stands for none."""
        path = [*loop.enclosing()[self._loop.depth - 1 :], loop]
        counters = list(map(self._evolution.counter, path))
        meanings: dict[str, set[Poly]] = {}
        for text, value in self._values:
            if set(self._tables.counters_in(value)).issubset(counters):
                meanings.setdefault(spelt(text), set()).add(value)
        values = {name: Poly.of(number) for name, number in promise.constants}
        values = {name: value for name, value in values.items() if name not in self._changed}
        for text, found in meanings.items():
            values[text] = next(iter(found))
            if len(found) > 1:
                del values[text]
        return values

    @cached_property
    def _changed(self) -> set[str]:
        """The names of the variables that the loop declares or sets."""
        stores = (e for e in self._loop.events() if isinstance(e, Access) and e.writes)
        own = (e.address.base for e in stores if not e.site.helper)
        return {e.name for e in own if isinstance(e, Object) and (e.tracked or e.depth)}

    def _written(self, access: Access) -> str:
        """Its text, if that starts from a name that means the same before the loop."""
        first = _FIRST_NAME.match(text := access.text)
        return text if first and not access.site.helper and first[0] not in self._changed else ""

    @cached_property
    def _values(self) -> list[tuple[str, Poly]]:
        evolution, names = self._evolution, self.names
        scalars = ((place.text, value) for place, value in names.scalars)
        found = [e for e in scalars if self._changed.isdisjoint(_FIRST_NAME.findall(e[0])[:1])]
        loads = {each: hoist.accesses for each, hoist in evolution.hoists.items()}
        for load, accesses in (*loads.items(), *evolution.entries.items()):
            assert isinstance(load, Load)
            place = names.lvalue(evolution.resolve(load.address), load.type)
            is_whole = (e for e in accesses if e.size.constant == load.type.size)
            texts = [place.text if place else "", *map(self._written, is_whole)]
            value = evolution.resolve(Poly.of(load))
            found += ((text, value) for text in texts if text and not load.is_pointer)
        events = self._loop.events()
        guards = (evolution.guard(each.guard) for each in events)
        polys = [test.poly for guard in guards for test in guard.predicates()]
        polys += (evolution.resolve(e.address) for e in events if isinstance(e, Access))
        for loop in self._loop.nest():
            counter = evolution.counter(loop)
            polys.append(evolution.resolve(counter.start))
            if counter.variable and not loop.site.helper:
                found.append((counter.variable.name, Poly.of(counter)))
        named = (each for each in parts_of(*polys) if isinstance(each, Named) and each.name)
        return [*found, *((each.name, Poly.of(each)) for each in named)]
