"""Puts a script before each compiler on the PATH, to learn how a build compiles each file.

The script also stops a compiler that would work in the original project.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from scoplens.project.disk import real
from scoplens.toolchain.compilers import Family, compiler_named
from scoplens.toolchain.languages import CXX_SOURCES

_OTHER_COMPILERS = re.compile(r"(?:.*-)?(?:cc|c\+\+)|icx|icpx|icc|nvc")
_ONLY_READS = {"-E", "-M", "-MM", "-fsyntax-only"}
_SCRIPT = """\
#!/bin/sh
scratch={scratch} project={project} wrappers={wrappers} compiler={compiler}
check() {{
  case $1/ in
    "$scratch"/*) ;;
    "$project"/*) printf '%s' "$1$2" >"$scratch/stray"; exit 1 ;;
  esac
}}
here=$(pwd -P) previous=
check "$here"
for word do
  case $previous:$word in
    -o:*/* | *:*/*.c)
      check "$(CDPATH= cd -- "${{word%/*}}/" 2>/dev/null && pwd -P)" "/${{word##*/}}" ;;
  esac
  previous=$word
done
printf '%s\\0' "$#" "$here" "$compiler" "$@" >>"$scratch/calls/$$"
# A compiler that is itself a wrapper, as ccache's are, must not find this one again.
case $PATH in *"$wrappers":*) PATH=${{PATH%%"$wrappers":*}}${{PATH#*"$wrappers":}} ;; esac
exec "$compiler" "$@"
"""


@dataclass(frozen=True, slots=True)
class CompilerCall:
    folder: Path
    words: tuple[str, ...]

    @property
    def sources(self) -> list[Path]:
        """Those that it compiles, less the probes with which a build tries the compiler."""
        if _ONLY_READS.intersection(self.words):
            return []
        names = (each for each in self.words if each.endswith((".c", *CXX_SOURCES)))
        paths = (real(self.folder / each) for each in names)
        return [each for each in paths if "CMakeFiles" not in each.parts and os.path.isfile(each)]

    @property
    def output(self) -> Path | None:
        named = (real(self.folder / name) for flag, name in pairwise(self.words) if flag == "-o")
        return next(named, None)


class CompilerWrappers:
    def __init__(self, scratch: Path, project: Path) -> None:
        self._scratch, folder = scratch, scratch / "wrappers"
        folder.mkdir()
        (scratch / "calls").mkdir()
        compilers = {name: path for name in _names() if (path := shutil.which(name))}
        self.environment = {
            "PATH": os.pathsep.join([str(folder), *os.get_exec_path()]),
            "CCACHE_DISABLE": "1",
        }
        """What to add to that of a build."""
        if os.path.isabs(chosen := os.environ.get("CC", "")) and os.path.isfile(chosen):
            self.environment["CC"] = os.path.basename(chosen)
            compilers[os.path.basename(chosen)] = chosen
        for name, path in compilers.items():
            places = {"scratch": scratch, "project": project, "wrappers": folder}
            places["compiler"] = Path(path).absolute()
            script = _SCRIPT.format_map({k: shlex.quote(str(v)) for k, v in places.items()})
            (folder / name).write_bytes(os.fsencode(script))
            (folder / name).chmod(0o700)

    @property
    def stray(self) -> str | None:
        """The place in the original project at which a compiler was stopped, if one was."""
        note = self._scratch / "stray"
        return os.fsdecode(note.read_bytes()) if note.exists() else None

    def take_calls(self) -> list[CompilerCall]:
        """Those since it was last asked."""
        calls = []
        for log in sorted((self._scratch / "calls").iterdir(), key=lambda each: int(each.name)):
            words = os.fsdecode(log.read_bytes()).split("\0")
            log.unlink()
            while len(words) > 3:
                end = int(words[0]) + 3
                calls.append(CompilerCall(Path(words[1]), tuple(words[2:end])))
                words = words[end:]
        return calls


def _names() -> Iterator[str]:
    for folder in filter(os.path.isabs, os.get_exec_path()):
        with suppress(OSError):
            for name in os.listdir(folder):
                is_known = compiler_named(name).family is not Family.UNKNOWN
                if is_known or _OTHER_COMPILERS.fullmatch(name):
                    yield name
