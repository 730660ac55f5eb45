"""The other ways in which a build compiles a file: more entries, or C files that include it.

#define BITS 12
#include "../convert.c"
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scoplens.project.arguments import read_layer
from scoplens.project.builds import Build
from scoplens.project.database import Database
from scoplens.project.disk import Disk, real
from scoplens.results.inputs import ScoplensError

_DIRECTIVE = re.compile(
    r"""(?mx) ^[ \t]*\#[ \t]* (?: include [ \t]* "(?P<included>[^"\n\0]+\.c)"
                                | define [ \t]+ (?P<defined>\w+(?:\([^)\n]*\))?) (?P<body>[^\n\0]*)
                                | undef [ \t]+ (?P<undefined>\w+) )"""
)
_COMMENT = re.compile(r"(?s)/\*.*?\*/|//[^\n]*")


def other_builds(file: Path, database: Database, disk: Disk) -> Iterator[Build]:
    identity = real(file)
    for command in (each for its_own in database.entries.values() for each in its_own):
        if command.file.suffix != ".c":
            continue
        origin = f"the command for {command.file.name} in {database.path}"
        ways: list[list[str]] = [[]] if real(command.file) == identity else []
        with suppress(ScoplensError):  # The build has yet to make that file.
            inclusions = disk.parsed(command.file, _inclusions)
            ways += (macros for included, macros in inclusions if included == identity)
        for macros in ways:
            yield Build(read_layer(origin, [*command.arguments(), *macros], command.folder, disk))


def _inclusions(path: Path, text: str) -> list[tuple[Path, list[str]]]:
    """Each C file that it includes, with the macros that it has set by then, as flags."""
    if '.c"' not in text:
        return []
    found, macros = [], list[str]()
    for match in _DIRECTIVE.finditer(_COMMENT.sub(" ", text.replace("\\\n", ""))):
        if match["included"]:
            found.append((real(path.parent / match["included"]), list(macros)))
        elif match["defined"]:
            macros.append(f"-D{match['defined']}={match['body'].strip()}")
        else:
            macros.append(f"-U{match['undefined']}")
    return found
