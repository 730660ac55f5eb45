"""clang's printed IR, cut into its definitions, so that a function can be handled without the rest.

Nothing here reads an instruction. It only follows references, which all versions print alike.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from hashlib import blake2b
from itertools import count

from scoplens.ir.metadata import Metadata
from scoplens.ir.pointer_calls import with_targets
from scoplens.ir.tokens import unquote
from scoplens.results.places import Span

_SYMBOL = r'@(?:[-\w.$]+|"[^"\n]*")'
_TYPE = r'%(?:(?:struct|union)\.[-\w.$]+|"(?:struct|union)\.[^"\n]*")'
_REFERENCE = re.compile(rf"(![0-9]++|#[0-9]++|{_SYMBOL}|{_TYPE})")
_NAMED = re.compile(rf"(?:attributes (?=#)|(?:define|declare) [^@]*)?{_REFERENCE.pattern}")
_NODE = re.compile(r"\n(![0-9]+) = (.*)")
_UNIT_LISTS = re.compile(r", (?:enums|retainedTypes|globals|macros): ![0-9]+")
_ROOTS = re.compile(r"\n!llvm\.(?:dbg\.cu|module\.flags) = .*")
_DESCRIPTION = re.compile(r"!dbg !([0-9]+)")
_LOOP = re.compile(r"!llvm\.loop !([0-9]+)")
_LOCATED_USE = re.compile(r"(@.*)!dbg !([0-9]+)")
_LINE = re.compile(r"ine: [0-9]+")  # `line:` and `scopeLine:`
_CHECKSUM = re.compile(r'checksum: "[0-9a-f]+"')
_LOCATED = re.compile(r"DILocation\(line: ([0-9]+)")
_ASSERTION = re.compile(r"(@__assert_(?:fail|rtn)\(.*, i32 (?:noundef )?)[0-9]+")


@dataclass(frozen=True, slots=True)
class ModulePart:
    """A function, a global or a structure's type, with the metadata that describes it."""

    digest: bytes
    """The same wherever it stands in the file, and however LLVM numbers things."""
    uses: tuple[str, ...]
    """The other parts that it refers to."""
    definitions: tuple[str, ...]
    line: int
    """Where a function or a variable starts in the analysed file; 0 for all else."""


class Listing:
    """Definitions are known by their references, such as `@f` or `!12`."""

    def __init__(self, ir: str, main_file: str, *, finds_targets: bool = True) -> None:
        """With `finds_targets`, a call through a pointer uses the functions that it may be for."""
        self.main_file = main_file
        start = ir.find("\n!")
        code, nodes = (ir, "") if start < 0 else (ir[:start], ir[start:])
        self._texts: dict[str, str] = dict(_NODE.findall(nodes))
        self._metadata = Metadata({int(n[1:]): text for n, text in self._texts.items()}, main_file)
        self._roots = "".join(_ROOTS.findall(nodes))
        self._structures = {n for n, text in self._texts.items() if " elements: " in text}
        for unit in _REFERENCE.findall(self._roots):
            self._texts[unit] = _UNIT_LISTS.sub("", self._texts[unit])
        self._preamble: list[str] = []
        self._statics: dict[str, list[str]] = {}
        self._parts: dict[str, ModulePart] = {}
        self.functions: dict[str, str] = {}
        """The reference of each function that has a body, by its name."""
        self.declarations: list[str] = []
        """The references of the other functions."""
        self.variables: list[str] = []
        self._split(code)
        self._targets: dict[str, list[str]] = {}
        bodies = {each: self._texts[each] for each in self.functions.values()}
        for reference, text, targets in with_targets(code, bodies) if finds_targets else ():
            self._texts[reference], self._targets[reference] = text, targets
        self.symbols = {*self.functions.values(), *self.declarations, *self.variables}

    def joined(self, texts: Mapping[str, str], units: Sequence[str]) -> Listing:
        """With these definitions, which replace their namesakes, and their files' `units`."""
        whole = copy(self)
        nodes = {each: text for each, text in texts.items() if each[0] == "!"}
        # A structure's type must come before the first instruction that needs its size.
        whole._texts = {e: text for e, text in self._texts.items() if e not in texts} | dict(texts)
        numbered = self._metadata.nodes | {int(each[1:]): text for each, text in nodes.items()}
        whole._metadata = Metadata(numbered, self.main_file)
        whole._roots = self._roots.replace(
            ".cu = !{", f".cu = !{{{''.join(f'{e}, ' for e in units)}"
        )
        whole._structures = self._structures | {n for n, e in nodes.items() if " elements: " in e}
        whole._parts = {each: part for each, part in self._parts.items() if each not in texts}
        whole._statics = {name: list(each) for name, each in self._statics.items()}
        whole.functions, whole.declarations, whole.variables = dict(self.functions), [], []
        for reference, text in texts.items():
            whole._enter(reference, text)
        return whole

    def text(self, reference: str) -> str:
        """Empty if it is not defined."""
        return self._texts.get(reference, "")

    @staticmethod
    def source_name(reference: str) -> str:
        """Of an external function, which may have been renamed to make way for a `static` one."""
        return unquote(reference[1:]).removesuffix(".0") if reference[0] == "@" else ""

    @property
    def units(self) -> list[str]:
        """The metadata for each file that it was compiled from."""
        return [e for e in _REFERENCE.findall(self._roots) if "DICompileUnit(" in self._texts[e]]

    @property
    def has_odd_definitions(self) -> bool:
        """Whether any is not known by a reference. They have no part in C for common targets."""
        return len(self._preamble) > len(self.target)

    @property
    def target(self) -> list[str]:
        """The lines that give the triple and the data layout."""
        return [each.strip() for each in self._preamble if each.startswith("target ")]

    def source_loops(self, function: str) -> list[Span]:
        """The loops that the function has in the analysed file."""
        nodes = dict.fromkeys(_LOOP.findall(self._texts[self.functions[function]]))
        extents = [self._metadata.loop_extent(int(node)) for node in nodes]
        return sorted(extent[0] for extent in extents if extent)

    def used_in(self, function: str, spans: Sequence[Span]) -> list[str]:
        """The symbols that the function names in those parts of the analysed file."""
        body = self._texts[self.functions[function]].partition("\n")[2]
        found: list[str] = []
        for uses, node in _LOCATED_USE.findall(body):
            position = self._metadata.location(int(node)).position
            if position and any(position in each for each in spans):
                found += (each for each in _REFERENCE.findall(uses) if each in self._texts)
        return [each for each in dict.fromkeys(found) if each[0] == "@"]

    def line(self, reference: str) -> int:
        """Where a function or a variable starts in the analysed file; 0 if it is not there."""
        heading = self._texts[reference].partition("\n")[0]
        found = _DESCRIPTION.search(heading) if reference.startswith("@") else None
        is_defined = found and not heading.startswith("declare")
        return self._metadata.line(int(found[1])) if found and is_defined else 0

    def reach(self, functions: Iterable[str]) -> dict[str, ModulePart]:
        """The functions and all that they use, in an order that depends on nothing else."""
        return self.reach_of(self.functions[name] for name in functions)

    def reach_of(self, references: Iterable[str]) -> dict[str, ModulePart]:
        waiting = list(references)
        parts: dict[str, ModulePart] = {}
        for reference in waiting:
            if reference not in parts:
                parts[reference] = self._part(reference)
                waiting += parts[reference].uses
        return parts

    def excerpt(self, functions: Iterable[str]) -> str:
        """A whole module that has only what those functions reach."""
        lines = (
            f"{reference} = {text}" if reference.startswith("!") else text
            for reference, text in self.definitions(self.reach(functions))
        )
        return "\n".join([*self._preamble, *lines, self._roots])

    def definitions(self, parts: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The references and texts that make up those parts, and what every module needs."""
        every = map(self._part, (*parts, *_REFERENCE.findall(self._roots)))
        kept = {each for part in every for each in part.definitions}
        return ((each, text) for each, text in self._texts.items() if each in kept)

    def digest(self, function: str) -> bytes:
        """Of the function and all that it uses."""
        parts = self.reach([function])
        numbers = {reference: number for number, reference in enumerate(parts)}
        graph = [(part.digest, [numbers[each] for each in part.uses]) for part in parts.values()]
        return blake2b(repr(graph).encode()).digest()

    def _split(self, code: str) -> None:
        start = 0
        while start < len(code):
            closer = "\n}" if code.startswith("define ", start) else "\n"
            end = code.find(closer, start)
            end = len(code) if end < 0 else end + len(closer)
            text, start = code[start:end], end
            if not (named := _NAMED.match(text)):
                self._preamble += [text] * text.startswith(("target ", "$", "%"))
                continue
            self._texts[named[1]] = text
            self._enter(named[1], text)

    def _enter(self, reference: str, text: str) -> None:
        name = unquote(reference[1:])
        if text.startswith("define "):
            self.functions[name] = reference
        elif text.startswith("declare "):
            self.declarations.append(reference)
        elif text.startswith("@"):
            self.variables.append(reference)
            if "." in name:
                self._statics.setdefault(name.partition(".")[0], []).append(reference)

    def _part(self, reference: str) -> ModulePart:
        if reference not in self._parts:
            self._parts[reference] = self._read_part(reference)
        return self._parts[reference]

    def _read_part(self, reference: str) -> ModulePart:
        texts, line = self._texts, self.line(reference)
        # A function's `static` hides a global of its name, even where nothing uses it.
        statics = self._statics.get(unquote(reference[1:]), [])
        targets = self._targets.get(reference, [])
        numbers = {reference: "0"}
        own = [reference]
        uses: list[str] = []
        pieces: list[str] = []
        level = " ".join([_ASSERTION.sub(r"\1", texts[reference]), *statics, *targets])
        while level:
            split = _REFERENCE.split(level)
            found = split[1::2]
            new = [each for each in dict.fromkeys(found) if each not in numbers and each in texts]
            numbers.update(zip(new, map("!{}".format, count(len(numbers))), strict=False))
            split[1::2] = map(numbers.get, found, found)
            pieces += (*split, "\n")
            inner = [each for each in new if each[0] in "!#" and each not in self._structures]
            own += inner
            uses += (each for each in new if each[0] not in "!#" or each in self._structures)
            level = "\n".join(map(texts.__getitem__, inner))
        text = "".join(pieces)
        lines = [int(each) for each in _LOCATED.findall(text)]
        offsets = [each - line if each else None for each in lines]
        # clang numbers its own symbols, such as `@.str.1`, through the whole file.
        name = (
            reference if reference[0] == "@" and not reference.lstrip('@"').startswith(".") else ""
        )
        text = _CHECKSUM.sub("", _LINE.sub("", text))
        digest = blake2b(f"{name}{offsets}{text}".encode()).digest()
        return ModulePart(digest, tuple(uses), tuple(own), line)
