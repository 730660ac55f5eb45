"""The ways in which a file is compiled: on its own, and at each `#include` that is reached."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from scoplens.limits import MOST_INCLUSIONS
from scoplens.results.inputs import Inclusion, Options, Source, Unit
from scoplens.toolchain.compiling import check_file_size, preprocess, stands_alone
from scoplens.toolchain.flags import SEARCH_OPTIONS
from scoplens.toolchain.running import past_limit
from scoplens.toolchain.stated_flags import with_stated_flags
from scoplens.toolchain.surrounding import saved_text

_MARKER = re.compile(rb'\n# ([0-9]+) "((?:[^"\\\n]|\\.)*)" ([12])')
"""The preprocessor enters a file (1), or comes back to one (2) at the line after its `#include`."""


@dataclass(frozen=True, slots=True)
class Ways:
    options: tuple[Options, ...]
    """Those of each way. If nothing includes the file after all, it is compiled on its own."""
    unread: tuple[Path, ...] = ()
    """The files that may include it, but that the preprocessor fails on."""


@lru_cache(maxsize=4)
def ways_of(source: Source, options: Options) -> Ways:
    check_file_size(source)
    alone = replace(options, units=())
    found: list[Options] = []
    unread: list[Path] = []
    seen: set[object] = set()
    for unit in options.units:
        built = replace(alone, flags=unit.flags)
        whole = whole_unit(unit, source)
        if not unit.is_built and not stands_alone(whole, built):
            continue
        if whole is source:
            found.append(built)
        if (output := preprocess(whole, built)) is not None:
            # A static and a shared library often differ only in macros that change nothing.
            others = (e for e in unit.flags if not e.startswith(("-D", "-U", *SEARCH_OPTIONS)))
            if (meaning := (unit.path, output, *others)) not in seen:
                seen.add(meaning)
                found += (replace(built, inclusions=e) for e in _chains(output, unit, source.path))
        elif whole is not source:
            unread.append(unit.path)
    if len(found := list(dict.fromkeys(found))) > MOST_INCLUSIONS:
        raise past_limit(f"it is included in more than {MOST_INCLUSIONS} ways")
    return Ways(tuple(with_stated_flags(source, way) for way in found or [alone]), tuple(unread))


def whole_unit(unit: Unit, source: Source) -> Source:
    """The unit's main file, which may be the included one itself."""
    if os.path.realpath(unit.path) == os.path.realpath(source.path):
        return source
    return Source(unit.path, saved_text(unit.path), source.revision)


def _chains(output: bytes, unit: Unit, file: Path) -> Iterator[tuple[Inclusion, ...]]:
    """A directive's line is known only once its file has ended, so chains grow outwards."""
    wanted = os.path.realpath(file)
    entered: list[tuple[Path, list[tuple[Inclusion, ...]]]] = [(unit.path, [])]
    for line, name, flag in _MARKER.findall(output):
        if flag == b"1":
            path = unit.path.parent / os.fsdecode(name.decode("unicode_escape").encode("latin-1"))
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
