"""Reads a type from the text of its declaration, where clang shows it with macros expanded.

static REAL (*rows)[N];    // clang says `float (*)[64]`
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scoplens.syntax.c_types import Type
from scoplens.syntax.macros import words_behind
from scoplens.syntax.sites import DeclaratorSite
from scoplens.syntax.tokens import Token, TokenKind, decode, joined, matching
from scoplens.toolchain.compiling import macro_definitions
from scoplens.workspace import TranslationUnit, query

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
_OBJECT_MACRO = re.compile(r"^#define (\w+)(?: (.*))?$", re.MULTILINE)
_SYNONYMS = {"_Bool": "bool", "complex": "_Complex"}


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
    sizes = list(_sizes(site))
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
        parts = [word] if is_plain else _expansion(unit, word)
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


def _sizes(site: DeclaratorSite) -> Iterator[str]:
    """The text in each pair of brackets after the name."""
    code = site.text.code
    at = site.text.index(site.name.end) if site.name else len(code)
    while at < len(code) and code[at].text == ")" and _is_wrapped(code, at, site):
        at += 1
    while at < len(code) and code[at].text == "[" and (closing := matching(code, at)):
        yield joined(code[at + 1 : closing])
        at = closing + 1


def _is_wrapped(code: Sequence[Token], closing: int, site: DeclaratorSite) -> bool:
    """Whether the parenthesis belongs to the declarator, and not to a list of parameters."""
    return code[matching(code, closing) or 0].start > site.start


def _plain(base: str) -> list[str]:
    """One form for `long`, `signed long int` and `int long`."""
    words = [_SYNONYMS.get(word, word) for word in base.split()]
    implied = ("int",) if "char" in words else ("int", "signed")
    return sorted(word for word in words if word not in implied)


def _expansion(unit: TranslationUnit, name: str) -> list[str]:
    """The tokens that a macro without parameters stands for at the end of the file."""
    macros = _object_macros(unit)

    def expand(word: str, active: frozenset[str]) -> list[str]:
        if word in active or word not in macros:
            return [word]
        parts = re.findall(r"\w+|\S", macros[word])
        return [each for part in parts for each in expand(part, active | {word})]

    return expand(name, frozenset())


@query(keep=8)
def _object_macros(unit: TranslationUnit) -> dict[str, str]:
    return dict(_OBJECT_MACRO.findall(decode(macro_definitions(unit))))
