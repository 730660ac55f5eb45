"""Finds a declaration and reads its type from the text, where clang has expanded the macros.

static REAL (*rows)[N];    // clang says `float (*)[64]`
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoplens.limits import OutputLimitError
from scoplens.syntax.c_types import Type
from scoplens.syntax.dump import parse_locations
from scoplens.syntax.macros import macro_expansion, words_behind
from scoplens.syntax.text import Range, Text, shared_text
from scoplens.syntax.tokens import Token, TokenKind, joined, matching
from scoplens.toolchain.buffers import MAIN_FILE
from scoplens.toolchain.compiling import dump_ast
from scoplens.workspace import TranslationUnit, query

_ANY_MEMBER = "::"
"""clang filters by qualified names, which in C only members have."""
_BASE = "$"
_TYPE_WORD = re.compile(
    r"struct|union|enum|(un)?signed|char|short|int|long|float|double|void|_Bool|bool|_Complex"
    r"|complex|__int128|_Float\d+|__float128|__fp16"
)
_NO_PART_OF_TYPE = re.compile(
    r"const|volatile|_*restrict_*|static|extern|register|_*inline_*|_Thread_local|__thread"
    r"|__extension__"
)
_ATTRIBUTES = ("__attribute__", "__attribute", "_Alignas", "alignas", "__declspec")
_LIBRARY_TYPE = re.compile(
    r"_*(u?int(_least|_fast)?\d+|u?int(max|ptr)|s?size|signed_size|ptrdiff|wchar|char\d+)_t"
)
_TAG = re.compile(r"\b(?:struct|union|enum) \w+")
_IDENTIFIER = re.compile(r"\b[^\W\d]\w*")
_SYNONYMS = {"_Bool": "bool", "complex": "_Complex"}


@dataclass(frozen=True, slots=True)
class DeclaratorSite:
    text: Text
    start: int
    """Of its first specifier."""
    name: Range | None
    """None if a macro has a part in it, and for a cast."""
    type: Type

    def has_alternative(self, use: int | None) -> bool:
        """Whether an `#if` may choose another declaration for a use at that offset of its text."""
        text = self.text
        before = text.token_before(self.start)
        head = text.tokens_in(Range(self.start, self.name.start if self.name else self.start))
        if any(token.kind is TokenKind.DIRECTIVE for token in head):
            return True
        branches = list(_branches(text))
        if before and before.kind is TokenKind.NAME and any(before.start in e for e in branches):
            return True
        own = next((each for each in branches if self.start in each), None)
        if own is None or (use is not None and use in own):
            return False
        if self.name is None:
            return True
        others = (e for e in branches if self.start not in e and not own.covers(e))
        name = text[self.name]
        return any(token.text == name for each in others for token in text.code_in(each))


@query(keep=64)
def read_sites(unit: TranslationUnit, name: str, *, is_member: bool) -> tuple[DeclaratorSite, ...]:
    """Those of every member of that name, or else of the global. Empty if one cannot be read."""
    sites = []
    try:
        dump = _members(unit) if is_member else dump_ast(unit, name)
        for each in parse_locations(dump, name, is_member=is_member):
            is_own = each.file == MAIN_FILE
            data = (
                unit.source.text if is_own else (unit.source.path.parent / each.file).read_bytes()
            )
            sites.append(
                DeclaratorSite(shared_text(unit.workspace, data), each.start, each.name, each.type)
            )
    except (OSError, RecursionError, OutputLimitError):
        return ()
    return tuple(sites)


@query(keep=1)
def _members(unit: TranslationUnit) -> str:
    return dump_ast(unit, _ANY_MEMBER)


def _branches(text: Text) -> Iterator[Range]:
    """The branches of each `#if`, the inner before the outer."""
    starts: list[int] = []
    for token in text.directives:
        name = text.directive_name(token)
        if name.startswith(("el", "endif")) and starts:
            yield Range(starts.pop(), token.start)
        if name.startswith(("if", "el")):
            starts.append(token.end)


@dataclass(frozen=True, slots=True)
class WrittenType:
    base: str
    """Such as `REAL`, `unsigned long` or `__typeof__(a[0])`."""
    shape: str = _BASE
    """The whole type with `$` for its base, such as `const $ (*)[N]`."""

    def __str__(self) -> str:
        """As in a cast or after `sizeof`."""
        return re.sub(r" (?=\[)| $", "", self.declare(""))

    def declare(self, name: str, *, const: bool = False) -> str:
        """A declaration of `name` for a value of this type, so without the object's qualifiers."""
        declaration = Type(self.shape, self.shape).declare(name, const=const)
        return declaration.replace(_BASE, self.base, 1)

    @property
    def names(self) -> set[str]:
        """The macros, typedef names, enumerators and variables in it, but for the library's."""
        words = _IDENTIFIER.findall(_TAG.sub("", str(self)))
        fixed = (_TYPE_WORD, _NO_PART_OF_TYPE, _LIBRARY_TYPE)
        return {word for word in words if not any(each.fullmatch(word) for each in fixed)}

    @property
    def tags(self) -> set[str]:
        return {tag.split()[1] for tag in _TAG.findall(self.base)}

    def pointer(self) -> WrittenType:
        is_array = Type(self.shape, self.shape).is_array
        shape = Type(self.shape, self.shape).declare("(*)" if is_array else "*")
        return replace(self, shape=shape)


def written_type(unit: TranslationUnit, site: DeclaratorSite, type_: Type) -> WrittenType | None:
    """`type_` is the declared type or is derived from it, as an element's is.

    None if the text does not show it, as for the element of a typedef's array.
    """
    if not type_.can_be_written or _plain(type_.base) != _plain(site.type.base):
        return None
    base = _base(unit, site)
    before, after = type_.around_base
    sizes = _sizes(site)
    count = after.count("[")
    if base is None or count > len(sizes) or "(" in after.replace("(*", "").partition("[")[0]:
        return None
    if count:
        if not re.fullmatch(r"[^[]*(\[[^][]*\])+", after) or "" in sizes[-count:]:
            return None
        after = after.partition("[")[0] + "".join(f"[{each}]" for each in sizes[-count:])
    written = WrittenType(base, f"{before}{_BASE}{after}")
    # Without a macro, clang's spelling is the user's in its usual order.
    is_same = set(base.split()) <= {*type_.base.split(), "int", "signed"}
    return replace(written, base=type_.base) if is_same else written


def _base(unit: TranslationUnit, site: DeclaratorSite) -> str | None:
    """The specifiers that make the type, if they still expand to what clang has seen."""
    kept: list[str] = []
    expanded: list[str] = []
    for word in _specifiers(unit, site):
        is_plain = word in site.type.base.split() or _TYPE_WORD.fullmatch(word)
        if _NO_PART_OF_TYPE.fullmatch(word):
            continue
        parts = [word] if is_plain else macro_expansion(unit, word)
        if parts and (parts[0] in _ATTRIBUTES or all(map(_NO_PART_OF_TYPE.fullmatch, parts))):
            continue
        if not parts:
            return None
        kept.append(word)
        expanded += parts
    return " ".join(kept) if kept and _plain(" ".join(expanded)) == _plain(site.type.base) else None


def _specifiers(unit: TranslationUnit, site: DeclaratorSite) -> list[str]:
    code, at = site.text.code, site.text.index(site.start)
    words: list[Token] = []
    while at + 1 < len(code) and code[at].kind is TokenKind.NAME:
        if site.name and code[at].start == site.name.start:
            return [each.text for each in words]
        if code[at].text in _ATTRIBUTES:
            at = matching(code, at + 1) or at
        else:
            words.append(code[at])
        at += 1
    following = [each.text for each in code[at : at + 2]]
    is_cast = site.name is None and following[:1] == [")"] and _is_in_parentheses(site)
    if not words or is_cast or "*" in following[: 1 + (following[:1] == ["("])]:
        return [each.text for each in words]
    # The last word is the name of an earlier declarator, or a macro that makes a declarator.
    *words, last = words
    if following[:1] == ["("]:
        behind = words_behind(unit, [last.text])
        if site.name or any(map(_TYPE_WORD.fullmatch, behind)):
            return []
    return [each.text for each in words]


def _is_in_parentheses(site: DeclaratorSite) -> bool:
    before = site.text.token_before(site.start)
    return before is not None and before.text == "("


def _sizes(site: DeclaratorSite) -> list[str]:
    """The text in each pair of brackets after the name."""
    code = site.text.code
    at = site.text.index(site.name.end) if site.name else len(code)
    while at < len(code) and code[at].text == ")" and _is_wrapped(code, at, site):
        at += 1
    return list(map(joined, lengths_at(code, at)))


def lengths_at(code: Sequence[Token], at: int) -> Iterator[Sequence[Token]]:
    """What stands in each of the pairs of brackets that start at that index."""
    while at < len(code) and code[at].text == "[" and (closing := matching(code, at)):
        yield code[at + 1 : closing]
        at = closing + 1


def _is_wrapped(code: Sequence[Token], closing: int, site: DeclaratorSite) -> bool:
    """Whether the parenthesis belongs to the declarator, and not to a list of parameters."""
    return code[matching(code, closing) or 0].start > site.start


def _plain(base: str) -> list[str]:
    """One form for `long`, `signed long int` and `int long`."""
    words = [_SYNONYMS.get(word, word) for word in base.split()]
    implied = ("int",) if "char" in words else ("int", "signed")
    return sorted(word for word in words if word not in implied)
