"""The ways in which a file is compiled: on its own, and at each `#include` that is reached."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from scoplens.limits import MOST_INCLUSIONS
from scoplens.results.inputs import Inclusion, Options, Source, Unit
from scoplens.toolchain.compiling import check_file_size, preprocess, stands_alone
from scoplens.toolchain.flags import SEARCH_OPTIONS
from scoplens.toolchain.line_markers import LINE_MARKER, marked_name
from scoplens.toolchain.running import past_limit
from scoplens.toolchain.stated_flags import with_stated_flags
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit, query


@dataclass(frozen=True, slots=True)
class Ways:
    options: tuple[Options, ...]
    """Those of each way. If nothing includes the file after all, it is compiled on its own."""
    unread: tuple[Path, ...] = ()
    """The files that may include it, but that the preprocessor fails on."""


@query(keep=4)
def ways_of(unit: TranslationUnit) -> Ways:
    check_file_size(unit.source)
    alone = replace(unit.options, units=())
    found: list[Options] = []
    unread: list[Path] = []
    seen: set[object] = set()
    for main in unit.options.units:
        built = replace(alone, flags=main.flags)
        whole = unit.workspace.unit(whole_unit(main, unit.source), built)
        if not main.is_built and not stands_alone(whole):
            continue
        if whole.source is unit.source:
            found.append(built)
        if (output := preprocess(whole)) is not None:
            # A static and a shared library often differ only in macros that change nothing.
            others = (e for e in main.flags if not e.startswith(("-D", "-U", *SEARCH_OPTIONS)))
            if (meaning := (main.path, output, *others)) not in seen:
                seen.add(meaning)
                found += (
                    replace(built, inclusions=e) for e in _chains(output, main, unit.source.path)
                )
        elif whole.source is not unit.source:
            unread.append(main.path)
    if len(found := list(dict.fromkeys(found))) > MOST_INCLUSIONS:
        raise past_limit(f"it is included in more than {MOST_INCLUSIONS} ways")
    ways = (with_stated_flags(unit.with_options(way)) for way in found or [alone])
    return Ways(tuple(ways), tuple(unread))


def first_way(unit: TranslationUnit) -> TranslationUnit:
    return unit.with_options(ways_of(unit).options[0])


def whole_unit(main: Unit, source: Source) -> Source:
    """The unit's main file, which may be the included one itself."""
    if os.path.realpath(main.path) == os.path.realpath(source.path):
        return source
    return Source(main.path, saved_text(main.path), source.revision)


def _chains(output: bytes, main: Unit, file: Path) -> Iterator[tuple[Inclusion, ...]]:
    """A directive's line is known only once its file has ended, so chains grow outwards."""
    wanted = os.path.realpath(file)
    entered: list[tuple[Path, list[tuple[Inclusion, ...]]]] = [(main.path, [])]
    for line, name, flag, _ in LINE_MARKER.findall(output):
        if flag == b"1":
            path = main.path.parent / marked_name(name)
            is_wanted = path.suffix == file.suffix and os.path.realpath(path) == wanted
            entered.append((path, [()] if is_wanted else []))
        elif len(entered) > 1:
            _, inner = entered.pop()
            includer, chains = entered[-1]
            if inner:
                includer = includer.parent.resolve() / includer.name
            chains += ((Inclusion(includer, int(line) - 1), *chain) for chain in inner)
    # What -include names is entered from text of clang's own.
    return (chain for chain in entered[0][1] if all(each.path.is_file() for each in chain))
