"""Adds functions of other files to a file's IR, with all that they use.

As in a linker, an external name means one thing in all files, and a `static` one stays its file's
own. Whatever two files disagree on keeps the function out, and its calls opaque.
"""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scoplens.ir.listing import Listing
from scoplens.ir.metadata import LINKED
from scoplens.ir.module import UNLINKED, WITHOUT_OPENMP
from scoplens.toolchain.library import MARK

_STRIDE = 10_000_000
"""Each file numbers its metadata and attributes from a multiple of this."""
_REFERENCE_OR_STRING = re.compile(
    r'[!#][0-9]++|@(?:[-\w.$]++|"[^"\n]*")|%(?:(?:struct|union)\.[-\w.$]++|"(?:struct|union)\.[^"\n]*")'
    r'|"[^"\n]*"'
)
_LOCAL = re.compile(r"(?:define|\S+ =) (?:internal|private) ")
_REPLACEABLE = re.compile(r"define (?:weak|linkonce|available_externally)")
_ALIAS = re.compile(r'(?m)^@[^"\n]* (?:alias|ifunc) .*')
_QUALITY = re.compile(r"\b(?:thread_local|constant|global)\b")
_GROUP = re.compile(r" (#[0-9]+)\b")
_STATED_EFFECT = re.compile(r"\b(?:memory\(|readnone|readonly|returns_twice|noreturn)")
_PROTOTYPE_WORD = re.compile(
    r"\b(?:i\d+|ptr|void|half|b?float|double|\w*fp\d+|byval|sret|signext|zeroext|\d+ x|\w+cc)\b"
    r"|\.\.\.|[{}<>\[\],]"
)
_FILE = re.compile(r'filename: "([^"]*)", directory: "[^"]*"')
_STATIC = re.compile(r'(DIGlobalVariable\(name: ")([^"]*", scope: (!\d+),.* isLocal: true)')


@dataclass(frozen=True, slots=True, eq=False)
class ObjectFile:
    path: Path
    listing: Listing
    has_openmp: bool = True
    """Whether it or its own headers may have a directive, or other code in a build with OpenMP."""


class Linker:
    def __init__(self, own: Listing, declared: Container[str]) -> None:
        """`declared` are variables that the file could name, even if its IR does not have them."""
        self._own, self._declared = own, declared
        self._taken: dict[ObjectFile, dict[str, None]] = {}
        """The parts of each file that are needed."""
        self._chosen: dict[str, ObjectFile] = {}
        """Whose text each external symbol gets, unless it keeps that of the file itself."""
        self._doubts: dict[str, str] = {}

    def is_open(self, name: str) -> bool:
        """Whether the function has no body yet, and one would tell more than its declaration."""
        known = self._known(f"@{name}")
        return known is not None and is_plain_declaration(known, f"@{name}")

    def bodies(self) -> Iterator[tuple[str, ObjectFile]]:
        """The external functions that have been added."""
        found = ((reference[1:], file) for reference, file in self._chosen.items())
        return ((name, file) for name, file in found if name in file.listing.functions)

    def doubt(self, name: str, reason: str) -> None:
        """Notes on the function's declaration why it has got no body."""
        self._doubts[f"@{name}"] = reason

    def add(self, file: ObjectFile, name: str) -> str | None:
        """Adds a function that the file `exports`, or says why it cannot."""
        listing = file.listing
        if listing.target != self._own.target or listing.has_odd_definitions:
            return f"{file.path.name} is built for another target"
        parts = listing.reach([name])
        aliases = _ALIAS.findall("".join(map(listing.text, listing.variables)))
        named = (each for line in aliases for each in _REFERENCE_OR_STRING.findall(line))
        if second := next((each for each in named if each[0] == "@" and each in parts), None):
            return f"'{second[1:]}' has a second name in {file.path.name}"
        shared = [e for e in parts if e[0] == "@" and not _LOCAL.match(listing.text(e))]
        reasons = (self._conflict(file, e) for e in (*shared, *(e for e in parts if e[0] == "%")))
        if reason := next(filter(None, reasons), None):
            return reason
        self._taken.setdefault(file, {}).update(dict.fromkeys(parts))
        for reference in shared:
            is_body = reference[1:] in listing.functions
            if self._known(reference) is None or (is_body and self.is_open(reference[1:])):
                self._chosen[reference] = file
        return None

    def linked(self) -> Listing:
        texts, units, names = dict[str, str](), list[str](), {*self._own.symbols, *self._chosen}
        for number, (file, parts) in enumerate(self._taken.items(), 1):
            renaming = _Renaming(file, number, self._own, names)
            for reference, text in file.listing.definitions(parts):
                is_shared = reference[0] == "@" and not _LOCAL.match(text)
                if not is_shared or self._chosen.get(reference) is file:
                    doubt = self._doubts.get(reference) if is_shared else None
                    new = _doubted(renaming.text(text), doubt)
                    if new[0] == "@" and not (is_shared and reference[1:] in self._declared):
                        new = f'{new.rstrip()}, partition "{LINKED}"\n'
                    texts[renaming.of(reference)] = new
            units += map(renaming.of, file.listing.units)
        for reference, doubt in self._doubts.items():
            if reference not in self._chosen and self._known(reference):
                texts[reference] = _doubted(self._own.text(reference), doubt)
        return self._own.joined(texts, units) if texts else self._own

    def _known(self, reference: str) -> Listing | None:
        """The listing that has the external symbol so far."""
        if reference in self._chosen:
            return self._chosen[reference].listing
        is_own = reference in self._own.symbols and not _LOCAL.match(self._own.text(reference))
        return self._own if is_own else None

    def _conflict(self, file: ObjectFile, reference: str) -> str | None:
        theirs, where = file.listing.text(reference), file.path.name
        if reference[0] == "%":
            layouts = {_layout(text) for text in (theirs, self._own.text(reference)) if text}
            name = reference[1:].replace(".", " ", 1)
            is_named = "." not in name and not name.endswith(" anon")
            differ = is_named and len(layouts - {"opaque"}) > 1
            return f"'{name}' has another layout in {where}" if differ else None
        known = self._known(reference)
        if known is None or known is file.listing:
            return None
        ours, name = known.text(reference), reference[1:]
        if ours[0] == "@" or theirs[0] == "@":
            agree = ours[0] == theirs[0] and _qualities(ours) == _qualities(theirs)
            return None if agree else f"'{name}' is declared otherwise in {where}"
        bodies = [each for each in (ours, theirs) if each.startswith("define")]
        if sum("available_externally" not in e.partition("@")[0] for e in bodies) > 1:
            return f"{where} has its own '{name}', and so belongs to another program"
        if bodies and not _agree(ours, theirs):
            return f"'{name}' has another prototype in {where}"
        return None


def exports(listing: Listing, name: str) -> bool:
    """Whether it has a body for the function that other files call, and that none can replace."""
    text = listing.text(listing.functions.get(name, ""))
    return bool(text) and not _LOCAL.match(text) and not _REPLACEABLE.match(text)


def is_plain_declaration(listing: Listing, reference: str) -> bool:
    """Of a function that is not the library's, and whose effects no attribute states."""
    text = listing.text(reference)
    if not text.startswith("declare") or reference.startswith(("@llvm.", "@__", '@"')):
        return False
    is_special = {"noalias", "extern_weak"} & set(text.partition("@")[0].split())
    attributes = "".join(map(listing.text, _GROUP.findall(text)))
    return not (is_special or MARK in text or _STATED_EFFECT.search(attributes))


def undefined(listing: Listing, references: Iterable[str]) -> list[str]:
    """The functions with such a declaration that those symbols lead to, the nearest first."""
    reached = listing.reach_of(references)
    return [each[1:] for each in reached if is_plain_declaration(listing, each)]


class _Renaming:
    """Keeps one file's numbers, types and local symbols apart from all others."""

    def __init__(self, file: ObjectFile, number: int, own: Listing, taken: set[str]) -> None:
        self._file, self._number, self._own, self._taken = file, number, own, taken
        self._names: dict[str, str] = {}

    def of(self, reference: str) -> str:
        if reference not in self._names:
            self._names[reference] = self._renamed(reference)
        return self._names[reference]

    def text(self, text: str) -> str:
        if text.startswith("!DIFile("):
            return _FILE.sub(self._located, text)
        if "DIGlobalVariable(" in text[:32]:
            text = _STATIC.sub(self._qualified, text)
        text = _REFERENCE_OR_STRING.sub(lambda found: self.of(found[0]), text)
        mark = f'"{LINKED}"' if self._file.has_openmp else f'"{LINKED}" "{WITHOUT_OPENMP}"'
        return _GROUP.sub(rf" {mark} \1", text, 1) if text.startswith("define") else text

    def _renamed(self, reference: str) -> str:
        sigil, name, number = reference[0], reference[1:].strip('"'), self._number
        if sigil in "!#":
            return f"{sigil}{number * _STRIDE + int(name)}"
        if sigil == '"':
            return reference
        if sigil == "%":
            return f'%"{name}.f{number}"'
        text = self._file.listing.text(reference)
        if not _LOCAL.match(text):
            return f'@"{name}.0"' if _LOCAL.match(self._own.text(reference)) else reference
        if text.startswith("@"):
            return f'@".f{number}.{name}"'
        if reference in self._taken:
            return f'@"{name}.{number}"'
        self._taken.add(reference)
        return reference

    def _located(self, found: re.Match[str]) -> str:
        name = os.fsdecode(re.sub(rb"\\(\w\w|\\)", _unescaped, found[1].encode()))
        path = self._file.path
        path = path if name == self._file.listing.main_file else path.parent / name
        return f'filename: "{os.fsencode(os.path.normpath(path)).hex()}", directory: "{LINKED}"'

    def _qualified(self, found: re.Match[str]) -> str:
        """As in a debugger, `file.c::name` tells it from a namesake in the caller's file."""
        file = re.sub(r"[^\w.-]", "_", self._file.path.name)
        return f"{found[1]}{file}::{found[2]}" if found[3] in self._file.listing.units else found[0]


def _unescaped(found: re.Match[bytes]) -> bytes:
    return found[1] if found[1] == b"\\" else bytes.fromhex(found[1].decode())


def _doubted(text: str, doubt: str | None) -> str:
    if doubt is None or not text.startswith("declare"):
        return text
    return _GROUP.sub(rf' "{UNLINKED}"="{os.fsencode(doubt).hex()}" \1', text, 1)


def _qualities(variable: str) -> list[str]:
    """Whether it is constant, and whether each thread has its own."""
    found = _QUALITY.findall(variable.partition(" = ")[2])
    return found[: 1 + (found[:1] == ["thread_local"])]


def _agree(first: str, second: str) -> bool:
    """`int f();` is declared as variadic, and stands for `int f(void)` too."""
    plain = (each.replace("(...)", "()", each.startswith("declare")) for each in (first, second))
    return len({tuple(_prototype(each)) for each in plain}) == 1


def _prototype(function: str) -> list[str]:
    heading = function.partition("\n")[0]
    types = re.sub(r'[@%](?:[-\w.$]+|"[^"]*")', " ", _untyped(heading[: heading.rfind(")")]))
    return _PROTOTYPE_WORD.findall(types)


def _layout(definition: str) -> str:
    return re.sub(r"\.\d+\b", "", _untyped(definition.partition(" = type ")[2].strip()))


def _untyped(text: str) -> str:
    """With `ptr` for each pointer, as clang 14 states what they point to."""
    pointee = r"(?:[-\w.$%]+\** ?\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|<[^<>]*>|[-\w.$%]+)\*+"
    while "*" in text and (plainer := re.sub(pointee, "ptr", text)) != text:
        text = plainer
    return text
