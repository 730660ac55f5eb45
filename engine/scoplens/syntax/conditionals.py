"""The `#if` lines of a file and of its project's headers, and what they ask of a build."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from scoplens.graphs import reachable
from scoplens.results.inputs import Source
from scoplens.syntax.text import Range, Text
from scoplens.syntax.tokens import Token, encode, joined
from scoplens.syntax.written import Sort, Written, WrittenFile, read_written
from scoplens.toolchain.compiling import preprocess, with_openmp
from scoplens.toolchain.flags import STAND_IN_HEADERS
from scoplens.toolchain.line_markers import entered_files
from scoplens.workspace import TranslationUnit, Workspace, query

_INCLUDED = re.compile(r'include\w*\s*[<"]([^>"\0]+)')
_DEFINED = re.compile(r"(!?) ?defined(?: (\w+)| ?\( ?(\w+) ?\))")
_ANSWER = re.compile(rb"__scoplens_branch_(\d+)_(\d+)_")
_OF_THE_PLACE = frozenset(("__LINE__", "__COUNTER__", "__INCLUDE_LEVEL__"))

UnitOffset = tuple[int, ...]
"""A place in the translation unit: the offsets of the `#include` lines to it, and its own."""


@dataclass(frozen=True, slots=True)
class IfTest:
    """What one `#if` or `#elif` must give."""

    expression: str
    holds: bool
    order: UnitOffset = field(compare=False)

    @property
    def macro(self) -> str | None:
        """The one whose definition is all that it tests."""
        found = _DEFINED.fullmatch(self.expression)
        return found[2] if found else None

    @property
    def names(self) -> list[str]:
        return re.findall(r"\b(?!defined\b)[^\W\d]\w*", self.expression)

    @property
    def opposite(self) -> IfTest:
        return replace(self, holds=not self.holds)

    @property
    def text(self) -> str:
        """As an operand of `&&`."""
        if self.macro or self.expression.isidentifier():
            plain = f"defined({self.macro})" if self.macro else self.expression
            return plain if self.holds else f"!{plain}"
        if not self.holds:
            return f"!({self.expression})"
        return f"({self.expression})" if re.search(r"\|\||\?", self.expression) else self.expression


IfGroup = tuple[IfTest, ...]
"""All that must hold for a piece of text to be compiled, from the outermost `#if` inwards."""


@dataclass(slots=True)
class _File:
    path: Path
    written: WrittenFile
    order: UnitOffset
    entry: IfGroup
    starts: list[int] = field(default_factory=list)
    branches: list[IfGroup] = field(default_factory=list)
    includes: dict[int, Text] = field(default_factory=dict)


class Conditionals:
    """Without include guards, or the `#ifndef X` around a default `#define X`."""

    def __init__(self, unit: TranslationUnit) -> None:
        self._unit = unit
        paths = map(_normal, entered_files(unit.source.path, preprocess(unit) or b""))
        self._headers = [e for e in dict.fromkeys(paths) if not e.is_relative_to(STAND_IN_HEADERS)]
        self._files: dict[Text, _File] = {}
        self._settings: dict[str, list[UnitOffset]] = {}
        self._sure: dict[str | None, list[UnitOffset]] = {}
        """Where each macro is defined outside any `#if`."""
        self._undefined: set[str] = set()
        self._answers: dict[tuple[int, bool, IfGroup], int | None] = {}
        self.main = read_written(unit.workspace, unit.source.text)
        self._walk(unit.source.path, self.main, (), ())
        # Those that a flag or a macro names.
        for path in self._headers:
            if (header := _read(self._unit.workspace, path)) and header.text not in self._files:
                self._walk(path, header, (-1,), ())

    @property
    def files(self) -> list[WrittenFile]:
        return [each.written for each in self._files.values()]

    @property
    def headers(self) -> list[Source]:
        others = (each for each in self._files.values() if each.written is not self.main)
        return [Source(each.path, each.written.text.data) for each in others]

    def definitions(self, name: str) -> list[Written]:
        return [found for each in self._files.values() for found in each.written.named(name)]

    def branch(self, text: Text, offset: int) -> IfGroup:
        file = self._files[text]
        at = bisect_right(file.starts, offset)
        return file.branches[at - 1] if at else file.entry

    def code(self, text: Text, part: Range) -> Iterator[tuple[Text, Sequence[Token]]]:
        """The tokens of a range, and of each file that is included in it."""
        yield text, text.code_in(part)
        for offset, included in self._files[text].includes.items():
            if offset in part:
                yield included, included.code

    def expanded(self, names: Iterable[str]) -> set[str]:
        """The words, and those in any definition of the macros that they lead to."""

        def words(name: str) -> Iterator[str]:
            macros = (each for each in self.definitions(name) if each.sort is Sort.MACRO)
            return (t.text for each in macros for t in each.body if t.text not in each.parameters)

        return set(reachable(names, words))

    def is_surely_defined(self, macro: str | None, order: UnitOffset) -> bool:
        """Whether the project has defined it by then, in every build."""
        return macro not in self._undefined and any(e < order for e in self._sure.get(macro, ()))

    def changed_by(self, test: IfTest, offset: int) -> str | None:
        """A macro for which the test may give another answer at that offset of the file."""
        low, high = sorted([test.order, (offset,)])
        if self.is_surely_defined(test.macro, low):
            return None
        names = test.names if test.macro else sorted(self.expanded(test.names))
        for name in names:
            if name in _OF_THE_PLACE or any(low < e < high for e in self._settings.get(name, ())):
                return name
        return None

    def passed(
        self, branches: Iterable[IfGroup], offset: int, *, openmp: bool = False
    ) -> dict[IfGroup, int | None]:
        """How many of each one's tests hold at that offset of the file; None after an error."""
        unit, branches = with_openmp(self._unit) if openmp else self._unit, list(branches)
        # Nothing changes between one preprocessor line and the next.
        run = sum(token.start < offset for token in self.main.text.directives)
        if new := [e for e in branches if e and (run, openmp, e) not in self._answers]:
            data = self._unit.source.text
            probe = encode("".join(_probe(*each) for each in enumerate(new)))
            probed = unit.with_text(data[:offset] + probe + data[offset:])
            found = {int(n): int(k) for n, k in _ANSWER.findall(preprocess(probed) or b"")}
            for number, branch in enumerate(new):
                self._answers[run, openmp, branch] = found.get(number)
        return {each: self._answers[run, openmp, each] if each else 0 for each in branches}

    def _walk(self, path: Path, written: WrittenFile, order: UnitOffset, entry: IfGroup) -> None:
        text = written.text
        if known := self._files.get(text):
            pairs = takewhile(
                lambda pair: pair[0] == pair[1], zip(entry, known.entry, strict=False)
            )
            order, entry = known.order, tuple(test for test, _ in pairs)
            if entry == known.entry:
                return
        file = self._files[text] = _File(path, written, order, entry)
        open_: list[IfGroup] = []
        lines = text.directives
        for number, token in enumerate(lines):
            name, *words = text.directive_words(token) or [token]
            place = (*order, token.start)
            if name.text.startswith("if"):
                test = _test(name.text, words, place)
                is_default = (
                    test.macro and not test.holds and _sets(text, lines, number, test.macro)
                )
                open_.append(() if is_default or test.macro == "__cplusplus" else (test,))
            elif name.text.startswith("el") and open_:
                earlier = (*open_[-1][:-1], *(each.opposite for each in open_[-1][-1:]))
                own = () if name.text == "else" else (_test(name.text, words, place),)
                open_[-1] = (*earlier, *own)
            elif name.text == "endif" and open_:
                open_.pop()
            elif name.text in ("define", "undef") and words:
                self._settings.setdefault(words[0].text, []).append(place)
                if name.text == "undef":
                    self._undefined.add(words[0].text)
                elif not entry and not open_:
                    self._sure.setdefault(words[0].text, []).append(place)
            branch = (*entry, *(test for tests in open_ for test in tests))
            file.starts.append(token.start)
            file.branches.append(branch)
            included = _INCLUDED.search(token.text) if name.text.startswith("include") else None
            if included and (
                header := _read(self._unit.workspace, found := self._find(included[1], path))
            ):
                file.includes[token.start] = header.text
                self._walk(found, header, place, branch)

    def _find(self, name: str, includer: Path) -> Path:
        beside, parts = _normal(includer.parent / name), Path(name).parts
        wanted = tuple(part for part in parts if part != "..")
        seen = (each for each in self._headers if each.parts[-len(wanted) :] == wanted)
        return beside if beside in self._headers else next(seen, beside)


@query(keep=4)
def read_conditionals(unit: TranslationUnit) -> Conditionals:
    return Conditionals(unit)


def _normal(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _read(workspace: Workspace, path: Path) -> WrittenFile | None:
    try:
        return read_written(workspace, path.read_bytes()) if path.is_file() else None
    except OSError:
        return None


def _test(keyword: str, words: Sequence[Token], order: UnitOffset) -> IfTest:
    if keyword.endswith("def"):
        name = "".join(each.text for each in words[:1])
        return IfTest(f"defined {name}", not keyword.endswith("ndef"), order)
    if found := _DEFINED.fullmatch(joined(words)):
        return IfTest(f"defined {found[2] or found[3]}", not found[1], order)
    if [each.text for each in words[:-1]] == ["!"]:
        return IfTest(words[-1].text, False, order)
    return IfTest(joined(words), True, order)


def _sets(text: Text, lines: Sequence[Token], opening: int, macro: str) -> bool:
    """Whether the first branch of the `#if` on that line defines the macro."""
    depth = 0
    for token in lines[opening + 1 :]:
        words = [each.text for each in text.directive_words(token)[:2]] or [""]
        if words == ["define", macro]:
            return True
        if not depth and words[0].startswith(("el", "endif")):
            break
        depth += words[0].startswith("if") - (words[0] == "endif")
    return False


def _probe(number: int, branch: IfGroup) -> str:
    """Lines that leave the number of tests before the first that fails."""
    lines = [""]
    for at, test in enumerate(branch):
        lines += [f"#{'elif' if at else 'if'} {test.opposite.text}"]
        lines += [f"__scoplens_branch_{number}_{at}_"]
    return "\n".join([*lines, "#else", f"__scoplens_branch_{number}_{len(branch)}_", "#endif\n"])
