"""Matches a nest's text with its trace, and so finds the statements that can be moved.

Loops and affine conditions go into the domains. A `while` loop, a very short loop or an `if` on
data stays whole, as one statement.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import islpy as isl

from scoplens.evolution.atoms import Address, Object, Wrap
from scoplens.evolution.polynomials import Poly
from scoplens.evolution.present import at_present
from scoplens.evolution.trace import Access, Branch, Event, Loop
from scoplens.schedule.regions import LARGEST_PARAMETER, UnsuitableError
from scoplens.scop.affinator import parameter_names
from scoplens.scop.constraints import (
    variable,
)
from scoplens.scop.scop import Scop
from scoplens.syntax.structure import (
    StatementPart,
    UnreadableError,
    leaves_early,
    operands,
    read_part,
)
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import TokenKind, split

_CHANGES = frozenset(("++", "--", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="))
_JUMPS = (["continue"], ["break"])
HIDE_USES = frozenset(
    ("_Generic", "typeof", "typeof_unqual", "__typeof", "__typeof__", "__typeof_unqual__")
)
"""The AST does not show the uses of a variable in these."""
_UNMOVABLE = frozenset(
    (
        # The new loops do not have the original's scopes.
        *("typedef", "enum", "extern", "static"),
        # A domain shows where a jump ends a loop, but not that it skips what follows the region.
        *("goto", "return"),
        # A variable may become an array.
        *HIDE_USES,
    )
)
_DEFINES_TYPE = re.compile(r"\b(?:struct|union) (?:\w+ )?\{")
_MOST_DIVISIONS = 12
"""In one domain. With those of a counter that wraps, one of isl's operations can take a minute."""
_SHORT_LOOP = 8
_SHORT_NEST = 27


@dataclass(frozen=True, slots=True, eq=False)
class Draft:
    place: Range
    loops: tuple[Loop, ...]
    events: tuple[Event, ...]
    """Those in its own loops too."""
    domain: isl.Set
    parameters: tuple[str, ...]
    """The domain is right only while each is from 0 to `LARGEST_PARAMETER`, and may lack some."""
    is_compound: bool

    @property
    def accesses(self) -> list[Access]:
        return [each for each in self.events if isinstance(each, Access)]

    def is_sure(self, access: Access) -> bool:
        """Whether every instance makes the access, once."""
        return access.loop is self.loops[-1] and access.guard is self.events[0].guard


def _parameters_of(values: isl.Set) -> list[str]:
    return parameter_names(values.drop_unused_params())


def drafts_of(scop: Scop, text: Text, nest: Loop) -> list[Draft]:
    assert nest.span
    try:
        part = read_part(text, text.offset(nest.span.start))
    except UnreadableError:
        raise UnsuitableError("macros hide the structure of its statements") from None
    _check_words(text, part.range)
    reader = _NestReader(scop, text)
    drafts = reader.loop(part, nest, ())
    covered = reader.headers.union(*(draft.events for draft in drafts))
    if any(isinstance(e, Access) and e.writes and e not in covered for e in nest.events()):
        raise UnsuitableError("macros hide the structure of its statements")
    return drafts


def _check_words(text: Text, place: Range) -> None:
    if any(token.kind is TokenKind.DIRECTIVE for token in text.tokens_in(place)):
        raise UnsuitableError("it holds a preprocessor line")
    words = [token.text for token in text.code_in(place)]
    if found := sorted(_UNMOVABLE.intersection(words)):
        raise UnsuitableError(f"it holds the keyword '{found[0]}'")
    if _DEFINES_TYPE.search(" ".join(words)):
        raise UnsuitableError("it holds a type's definition")


def unrolled_length(scop: Scop, loop: Loop) -> int | None:
    """How often its innermost statements run, if it is so short that compilers unroll it."""
    count = scop.evolution.iterations(loop)
    count = count and at_present(scop.algebra, count)
    if count is None or count.constant is None or count.offset > _SHORT_LOOP:
        return None
    inner = [unrolled_length(scop, each) for each in loop.body if isinstance(each, Loop)]
    length = count.offset * max((each or _SHORT_NEST + 1 for each in inner), default=1)
    return length if length <= _SHORT_NEST else None


class _NestReader:
    def __init__(self, scop: Scop, text: Text) -> None:
        self._scop = scop
        self._text = text
        self.headers: set[Event] = set()
        """What happens in the conditions and loop headers that have gone into the domains."""

    def loop(self, part: StatementPart, loop: Loop, outer: tuple[Loop, ...]) -> list[Draft]:
        if part.shape != "for":
            raise UnsuitableError("it is not a 'for' loop that is written out")
        self._check_counter(part, loop)
        return list(self._drafts(part.children[0], (*outer, loop)))

    def _drafts(self, part: StatementPart, loops: tuple[Loop, ...]) -> Iterator[Draft]:
        if part.shape == "block":
            for child in part.children:
                yield from self._drafts(child, loops)
        elif part.shape == "simple":
            if [token.text for token in self._text.code_in(part.head)] not in _JUMPS:
                places = operands(self._text, part)
                yield from (self._draft(p, loops) for p in places if not self._is_idle(p, loops))
        else:
            try:
                yield from self._opened(part, loops)
            except UnsuitableError:
                if leaves_early(self._text, part):
                    raise
                yield self._draft(part.range, loops, is_compound=True)

    def _opened(self, part: StatementPart, loops: tuple[Loop, ...]) -> list[Draft]:
        inner = [each for each in self._events(part.range, loops[-1]) if isinstance(each, Loop)]
        tests = self._events(part.head, loops[-1])
        if part.shape == "if":
            self._check_only_reads(tests, None)
            guards = [g for each in tests if isinstance(each, Branch) for g in each.conditions]
            varies = any(self._scop.affinator.varies(self._scop.evolution.guard(g)) for g in guards)
            if not (varies or inner or leaves_early(self._text, part)):
                raise UnsuitableError("nothing is gained from its condition")
            return [draft for child in part.children for draft in self._drafts(child, loops)]
        if len(inner) != 1 or inner[0].span is None:
            raise UnsuitableError("a loop in it never repeats")
        if unrolled_length(self._scop, inner[0]):
            raise UnsuitableError("a short loop is best left whole")
        self._check_only_reads(tests, self._scop.evolution.counter(inner[0]).variable)
        return self.loop(part, inner[0], loops)

    def _events(self, place: Range, loop: Loop) -> list[Event]:
        return [each for each in loop.body if self._text.offset(each.site.position) in place]

    def _is_idle(self, place: Range, loops: tuple[Loop, ...]) -> bool:
        """A declarator without a value."""
        tokens = self._text.code_in(place)
        if any(token.text in ("=", "(") or token.text in _CHANGES for token in tokens):
            return False
        events = self._events(place, loops[-1])
        return all(isinstance(each, Access) and not each.writes for each in events)

    def _draft(self, place: Range, loops: tuple[Loop, ...], is_compound: bool = False) -> Draft:
        direct = self._events(place, loops[-1])
        if not direct:
            raise UnsuitableError("a statement in it never runs, or does nothing")
        domain = self._scop.domains.of(direct[0])
        if not domain.exact:
            raise UnsuitableError("data decides which of its iterations run")
        events = [e for d in direct for e in ([d, *d.events()] if isinstance(d, Loop) else [d])]
        return Draft(place, loops, tuple(events), *self._simplified(domain.may), is_compound)

    def _simplified(self, domain: isl.Set) -> tuple[isl.Set, tuple[str, ...]]:
        """Also the parameters whose range it takes for granted, which the guard must test.

        for (i = 0; i < n; i++) if (i + shift >= 0) ...   // leaves no trace of `shift`
        """
        scop, affinator = self._scop, self._scop.affinator
        monomials = {name: affinator.parameters[name] for name in _parameters_of(domain)}
        if any(isinstance(atom, Address) for each in monomials.values() for atom in each):
            # No real address is in that range, so the new code would never run.
            raise UnsuitableError("a bound or a condition depends on an address")
        named = [name for name, each in monomials.items() if scop.names.has(*each)]
        known = affinator.formula().to_parameters(
            *(variable(p).between(0, LARGEST_PARAMETER) for p in named)
        )
        domain = domain.intersect_params(known).coalesce().gist_params(known).coalesce()
        if sum(each.dim(isl.dim_type.div) for each in domain.get_basic_sets()) > _MOST_DIVISIONS:
            raise UnsuitableError("its bounds and conditions have too many divisions")
        left = _parameters_of(domain)
        if not set(left).issubset(named):
            raise UnsuitableError("a bound or a condition has no name before the loop")
        return domain.drop_unused_params(), tuple(dict.fromkeys((*left, *named)))

    def _check_only_reads(self, events: list[Event], counter: Object | None) -> None:
        for event in events:
            if isinstance(event, Access) and event.writes and event.variable:
                is_plain = event.variable is counter or event.site.helper or not event.variable.name
            else:
                is_plain = isinstance(event, Branch) or (
                    isinstance(event, Access) and not event.writes
                )
            if not is_plain:
                raise UnsuitableError("a loop's header or a condition has a side effect")
        self.headers.update(events)

    def _check_counter(self, part: StatementPart, loop: Loop) -> None:
        """That the header does nothing but count, and that the body sees the plain count."""
        scop = self._scop
        stepping = scop.domains.stepping(loop)
        variable = stepping.counter.variable
        if variable is None or stepping.stride is None:
            raise UnsuitableError("it has no integer counter with a constant step")
        first = [token.text for token in split(self._text.code_in(part.head), ";")[0]]
        is_set = first.count("=") == 1 and first[first.index("=") - 1] == variable.name
        if not is_set or _CHANGES.intersection(first):
            raise UnsuitableError(f"its first clause does not just set '{variable.name}'")
        if len(split(split(self._text.code_in(part.head), ";")[0], ",")) > 1:
            raise UnsuitableError("its first clause sets several variables")
        header = self._events(part.head, loop)
        self._check_only_reads(header, variable)
        for event in loop.events():
            if isinstance(event, Access) and event.variable is variable and event not in header:
                value = scop.evolution.resolve(event.value.poly) if event.value else None
                if value and isinstance(value.atom, Wrap):
                    value = value.atom.operand
                if event.writes or value != Poly.of(stepping.counter):
                    raise UnsuitableError(f"'{variable.name}' changes outside the third clause")
