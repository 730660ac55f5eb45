"""The grammar of one OpenMP directive: its words, its argument and its clauses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoplens.syntax.text import Range
from scoplens.syntax.tokens import Token, TokenKind, joined, matching, split

_NAMESPACES = ("omp", "ompx")
_DECLARATION_ENDS = (";", "{", "}")


@dataclass(frozen=True, slots=True)
class Clause:
    name: str
    modifier: str | None = None
    """What precedes the colon: a reduction's operator, `conditional`, or `parallel` in an `if`."""
    items: tuple[str, ...] = ()
    """The list's items, or the expression."""
    step: str | None = None
    """What follows the colon in `linear` and `aligned`."""

    def spelled(self, comma: str = ", ", colon: str = ": ") -> str:
        parts = (self.modifier, comma.join(self.items), self.step)
        return f"{self.name}({colon.join(filter(None, parts))})"


@dataclass(frozen=True, slots=True)
class WrittenClause:
    """A clause with the places of its parts."""

    clause: Clause
    range: Range
    items: tuple[Range, ...]


@dataclass(frozen=True, slots=True)
class Pragma:
    words: tuple[str, ...]
    argument: tuple[str, ...]
    clauses: tuple[WrittenClause, ...]
    well_formed: bool

    @property
    def stands_alone(self) -> bool:
        """Whether it governs no statement."""
        if self.words == ("ordered",):
            return any(each.clause.name in ("depend", "doacross") for each in self.clauses)
        if self.words[:1] == ("target",):
            return self.words[1:2] in (("update",), ("enter",), ("exit",))
        if self.words == ("begin", "metadirective"):
            return False
        return not self.words or self.words[0] in _STAND_ALONE or is_declarative(self.words)


def is_declarative(words: tuple[str, ...]) -> bool:
    """Whether such a directive bears on code that stands elsewhere in the file."""
    return (
        bool(words) and words[0].partition("_")[0] in _DECLARATIVE and "metadirective" not in words
    )


_DECLARATIVE = (
    *("allocate", "assumes", "begin", "declare", "end", "groupprivate", "requires"),
    "threadprivate",
)
_STAND_ALONE = (
    *("barrier", "cancel", "cancellation", "depobj", "end", "error", "flush", "interop"),
    *("nothing", "scan", "taskwait", "taskyield"),
)
_DECLARED = ("simd", "target", "reduction", "variant", "mapper")
_CANCELLED = ("parallel", "for", "sections", "taskgroup")
_NEXT_WORDS = {
    "parallel": ("for", "sections", "loop", "master", "masked"),
    "for": ("simd",),
    "master": ("taskloop",),
    "masked": ("taskloop",),
    "taskloop": ("simd",),
    "target": ("data", "enter", "exit", "update", "parallel", "teams", "simd"),
    "enter": ("data",),
    "exit": ("data",),
    "teams": ("distribute", "loop"),
    "distribute": ("parallel", "simd"),
    "declare": _DECLARED,
    "begin": ("declare", "assumes", "metadirective"),
    "end": ("declare", "assumes", "metadirective"),
    "cancel": _CANCELLED,
    "cancellation": ("point",),
    "point": _CANCELLED,
}
_WITH_ARGUMENT = ("critical", "threadprivate", "flush", "allocate", "depobj", *_DECLARED[1:])
_REDUCTIONS = ("reduction", "in_reduction", "task_reduction")
_WITH_STEP = ("linear", "aligned")
_WITH_LIST = (
    *("private", "firstprivate", "lastprivate", "shared", "copyin", "copyprivate", "default"),
    *("collapse", "safelen", "simdlen", "schedule", "if", "num_threads", *_REDUCTIONS, *_WITH_STEP),
)


def parse_pragma(tokens: Sequence[Token]) -> Pragma:
    """Reads what follows `#pragma omp`, as far as it makes sense."""
    if not tokens or tokens[0].kind is not TokenKind.NAME:
        return Pragma((), (), (), well_formed=False)
    at = 1
    while at < len(tokens) and tokens[at].text in _NEXT_WORDS.get(tokens[at - 1].text, ()):
        at += 1
    words = tuple(token.text for token in tokens[:at])
    argument: tuple[str, ...] = ()
    if words[-1] in _WITH_ARGUMENT and (closing := _closing(tokens, at)):
        argument = tuple(joined(item) for item in split(tokens[at + 1 : closing], ","))
        at = closing + 1
    well_formed = all(argument)
    clauses = []
    while at < len(tokens):
        if tokens[at].text == "," and at + 1 < len(tokens):
            at += 1
        if tokens[at].kind is not TokenKind.NAME:
            well_formed = False
            break
        last = _closing(tokens, at + 1) or at
        clauses.append(_clause(tokens[at : last + 1]))
        well_formed = well_formed and _is_complete(clauses[-1].clause)
        at = last + 1
    return Pragma(words, argument, tuple(clauses), well_formed)


def _closing(tokens: Sequence[Token], at: int) -> int | None:
    if at >= len(tokens) or tokens[at].text != "(":
        return None
    closing = matching(tokens, at)
    return closing if closing and tokens[closing].text == ")" else None


def _clause(tokens: Sequence[Token]) -> WrittenClause:
    name = tokens[0].text
    listed = list(tokens[2:-1])
    modifier = step = None
    before, *others = split(listed, ":")
    if others and len(split(before, "?")) == 1:
        after = listed[len(before) + 1 :]
        if name in _WITH_STEP:
            listed, step = before, joined(after)
        else:
            listed, modifier = after, joined(before)
    if name in _REDUCTIONS and modifier:
        modifier = modifier.removeprefix("default,").strip()
    items = split(listed, ",") if len(tokens) > 1 else []
    return WrittenClause(
        Clause(name, modifier, tuple(joined(item) for item in items), step),
        Range(tokens[0].start, tokens[-1].end),
        tuple(Range(item[0].start, item[-1].end) for item in items if item),
    )


def _is_complete(clause: Clause) -> bool:
    if clause.name in _REDUCTIONS and not clause.modifier:
        return False
    return all(clause.items) and (bool(clause.items) or clause.name not in _WITH_LIST)


@dataclass(frozen=True, slots=True)
class Attribute:
    pragma: Pragma
    first: int
    last: int
    """The indices of the outer brackets of its `[[ ]]`."""


def openmp_attributes(tokens: Sequence[Token]) -> Iterator[Attribute]:
    """The directives that are written as C23 attributes.

    [[omp::directive(parallel for)]]
    [[omp::sequence(directive(parallel), directive(for))]]
    int own [[omp::decl(threadprivate)]];
    """
    for first in range(len(tokens) - 1):
        if tokens[first].text == tokens[first + 1].text == "[" and (
            last := matching(tokens, first)
        ):
            for pragma in _pragmas(tokens[first + 2 : last - 1], in_namespace=False):
                if pragma.words == ("threadprivate",) and not pragma.argument:
                    pragma = replace(pragma, argument=_declared(tokens, first, last))
                yield Attribute(pragma, first, last)


def _pragmas(tokens: Sequence[Token], in_namespace: bool) -> Iterator[Pragma]:
    for item in split(tokens, ","):
        names = [token.text.strip("_") for token in item]
        if names[1:3] == [":", ":"] and names[0] in _NAMESPACES:
            item, names = item[3:], names[3:]
        elif not in_namespace:
            continue
        if names[:1] == ["sequence"]:
            yield from _pragmas(item[2:-1], in_namespace=True)
        elif names[:1] in (["directive"], ["decl"]):
            yield parse_pragma(item[2:-1])
        else:
            yield parse_pragma(item)


def _declared(tokens: Sequence[Token], first: int, last: int) -> tuple[str, ...]:
    """At least the variables of the declaration that holds the attribute."""
    start, end = first, last
    while start and tokens[start - 1].text not in _DECLARATION_ENDS:
        start -= 1
    while end < len(tokens) and tokens[end].text != ";":
        end = (matching(tokens, end) or end) + 1 if tokens[end].text == "{" else end + 1
    around = (*tokens[start:first], *tokens[last:end])
    return tuple(token.text for token in around if token.is_identifier)
