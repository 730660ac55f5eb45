"""Follows `#include` lines without a preprocessor, so through every branch of an `#if`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scoplens.project.disk import Disk, absolute, real
from scoplens.results.inputs import ScoplensError, Source
from scoplens.toolchain.flags import FILE_OPTIONS, SEARCH_OPTIONS, Flag

_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*(?:"([^"\n\0]+)"|<([^>\n\0]+)>)')
_OF_THE_SYSTEM = re.compile(
    r"""(?: assert | complex | ctype | errno | fenv | float | inttypes | iso646 | limits | locale
          | math | setjmp | signal | std(?:align|arg|atomic|bool|def|int|io|lib|noreturn)
          | strings? | tgmath | threads | time | uchar | wchar | wctype
          | alloca | dirent | dlfcn | fcntl | malloc | pthread | sched | unistd | sys/\w+
          | omp | \w+intrin | arm_neon )\.h""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Include:
    name: str
    is_quoted: bool


@dataclass(frozen=True, slots=True)
class Lookup:
    include: Include
    includer: Path
    found: Path | None
    """None if it is neither beside the includer nor in a folder that the flags name."""


def comes_with_the_system(name: str) -> bool:
    """Whether this is a well-known header of the C library or of the compiler."""
    return bool(_OF_THE_SYSTEM.fullmatch(name))


def own_includes(source: Source) -> tuple[Include, ...]:
    return _includes(source.path, source.text.decode("utf-8-sig", "surrogateescape"))


def lookups(source: Source, flags: Sequence[Flag], disk: Disk) -> Iterator[Lookup]:
    """Each include of the file, and of the headers that are found."""
    file = absolute(source.path)
    forced = [Include(flag.value, True) for flag in flags if flag.option in FILE_OPTIONS]
    waiting, seen = [(file, (*forced, *own_includes(source)))], {real(file)}
    folders = [
        (option, Path(f.value)) for option in SEARCH_OPTIONS for f in flags if f.option == option
    ]
    quoted = [folder for _, folder in folders]
    angled = [folder for option, folder in folders if option != "-iquote"]
    for includer, includes in waiting:
        for include in includes:
            searched = [includer.parent, *quoted] if include.is_quoted else angled
            found = next(filter(disk.is_file, (each / include.name for each in searched)), None)
            yield Lookup(include, includer, found)
            if found and (identity := real(found)) not in seen:
                seen.add(identity)
                waiting.append((found, _includes_of(found, disk)))


def _includes_of(header: Path, disk: Disk) -> tuple[Include, ...]:
    try:
        return disk.parsed_source(header, _includes)
    except ScoplensError:
        return ()  # If it matters, clang says that it cannot be read.


def _includes(_: Path, text: str) -> tuple[Include, ...]:
    return tuple(
        Include(quoted or angled, bool(quoted)) for quoted, angled in _INCLUDE.findall(text)
    )
