"""The functions that a file defines and the names that it mentions, as it is written.

No preprocessor is run, so no flags are needed and every branch of an `#if` counts. Where the text
leaves it open whether something is a definition, it is taken for one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

_COMMENT_OR_LITERAL = re.compile(
    rb"""/\*.*?(?:\*/|\Z) | //[^\n]* | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?""",
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(rb"\n[ \t]*+\#[ \t]*+(\w*+)((?:\\\r?\n|[^\n])*+)")
_WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+")
_PARAMETERS = rb"\((?:[^(){};]++|\((?:[^(){};]++|\([^(){};]*+\))*+\))*+\)"
_DEFINITION = re.compile(
    rb"""(?<![\w$\x80-\xff]) (?!(?:if|for|while|switch|return|void|__attribute__)\b)
         (%(word)s (?:\([\w\s,]*+\)(?=\s*+\())?)        # f, or a macro that makes a name
         (?=\)?\s*+
            (?: %(parameters)s                              # its result may point to an array
                (?: \s | noexcept | \)\s*+(?: (?:\[\w*+\])++ | %(parameters)s ) )*+ \{
              | \(\s*+(?!void\b)\w++(?:\s*+,\s*+\w++)*+\s*+\) \s*+   # K&R: declarations follow
                (?!\w++\s*+\([^*]) (?:\w[^{};=]*+;\s*+){1,32}+ \{
            ))"""
    % {b"word": _WORD.pattern, b"parameters": _PARAMETERS},
    re.VERBOSE,
)
_ALIAS = re.compile(
    rb"(\w++)\s*+%s\s*+__attribute__\s*+\(\([^;()]*\b_*(?:alias|ifunc)_*\s*\(" % _PARAMETERS
)
_MACRO_AT_MARGIN = re.compile(rb"\n(?:[A-Z][A-Z0-9_]*+|\w+_alias)[ \t]*+\(([^;{}]{0,400}?)\)")
_WEAK_PRAGMA = re.compile(rb"\s*weak\s+(\w+)")
_WEAK = re.compile(rb"(?i)(?<![a-z])weak(?![a-z])")
_EXPORTED = re.compile(
    rb"(?im)^[ \t]*\.?(?:globa?l|weak|public|export|entry|function|proc)\b([^\n;]*)"
)
_LONGEST_HEAD = 400


class FileKind(Enum):
    SOURCE = auto()
    HEADER = auto()
    ASSEMBLY = auto()


class Linkage(StrEnum):
    EXTERNAL = "external"
    STATIC = "static"
    WEAK = "weak"
    INLINE = "inline"
    INDIRECT = "indirect"
    """A macro, an `alias` attribute or assembly may define the name."""


@dataclass(frozen=True, slots=True)
class FileSymbols:
    definitions: tuple[tuple[str, Linkage, int], ...]
    """Each name, with its line."""
    words: bytes
    """Its identifiers, each between blanks. A set would take ten times the memory."""
    is_program: bool
    """Whether it defines `main` outside any `#if`."""

    def mentions(self, name: str) -> bool:
        return b" %s " % name.encode(errors="surrogateescape") in self.words


def read_symbols(text: bytes, kind: FileKind) -> FileSymbols:
    if kind is FileKind.ASSEMBLY:
        names = (name for line in _EXPORTED.findall(text) for name in _WORD.findall(line))
        spellings = dict.fromkeys(e for name in names for e in (name, name.removeprefix(b"_")))
        exported = tuple((_decoded(each), Linkage.INDIRECT, 0) for each in spellings)
        return FileSymbols(exported, _words(text), False)
    whole = b"\n" + _COMMENT_OR_LITERAL.sub(_blank, text)
    found = [*_written_out(_DIRECTIVE.sub(_blank, whole), kind), *_in_directives(whole)]
    mains = (line for name, _, line in found if name == "main")
    return FileSymbols(tuple(found), _words(whole), any(_is_sure(whole, e) for e in mains))


def _written_out(code: bytes, kind: FileKind) -> Iterator[tuple[str, Linkage, int]]:
    line = counted = 0
    for found in _DEFINITION.finditer(code):
        line += code.count(b"\n", counted, found.start())
        counted = found.start()
        head = re.split(rb"[;{}]", code[max(0, counted - _LONGEST_HEAD) : counted])[-1]
        yield from ((_decoded(name), _linkage(head), line) for name in _WORD.findall(found[1]))
    made = [*_ALIAS.finditer(code)] if b"alias" in code or b"ifunc" in code else []
    # In a header, `API(int, f, (void));` only declares.
    made += _MACRO_AT_MARGIN.finditer(code) if kind is FileKind.SOURCE else ()
    for found in made:
        yield from ((_decoded(name), Linkage.INDIRECT, 0) for name in _WORD.findall(found[1]))


def _in_directives(text: bytes) -> Iterator[tuple[str, Linkage, int]]:
    for keyword, rest in _DIRECTIVE.findall(text):
        if keyword == b"pragma" and (weak := _WEAK_PRAGMA.match(rest)):
            yield _decoded(weak[1]), Linkage.WEAK, 0
        elif keyword == b"define" and b"{" in rest:
            body = re.sub(rb"\A\s*\w+|\\", b" ", rest)
            yield from ((_decoded(name), Linkage.INDIRECT, 0) for name in _DEFINITION.findall(body))


def _linkage(head: bytes) -> Linkage:
    words = _WORD.findall(head)
    if b"static" in words:
        return Linkage.STATIC
    if _WEAK.search(head):
        return Linkage.WEAK
    return Linkage.INLINE if any(e.strip(b"_") == b"inline" for e in words) else Linkage.EXTERNAL


def _is_sure(text: bytes, line: int) -> bool:
    """Whether no `#if` is around that line."""
    keywords = [each for each, _ in _DIRECTIVE.findall(b"\n".join(text.split(b"\n")[:line]))]
    return line > 0 and sum(e.startswith(b"if") for e in keywords) == keywords.count(b"endif")


def _blank(found: re.Match[bytes]) -> bytes:
    return b"\n" * found[0].count(b"\n") or b" "


def _words(text: bytes) -> bytes:
    return b" %s " % b" ".join(sorted(set(_WORD.findall(text))))


def _decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape")
