"""Finds the one file from which a linker would take a function, or says why that is in doubt."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from scoplens.project.disk import real
from scoplens.project.index import ProjectIndex, index_of, units_of
from scoplens.project.symbols import Linkage
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.toolchain.fingerprints import Fingerprint, fingerprint
from scoplens.workspace import TranslationUnit, query

DefiningFile = Path | str | None
"""The file; or the doubt, as a clause in lower case; or None if the project has no definition."""

_STAND_IN = re.compile(
    r"(?i)(?<![a-z])(?:tests?|testing|mocks?|stubs?|fakes?|dummy|fuzz\w*|examples?|demos?|compat"
    r"|fallbacks?)(?![a-z])"
)
_MOST_BUILDS = 6


def home_of(unit: TranslationUnit, function: str) -> DefiningFile:
    index, inclusions = index_of(unit), unit.options.inclusions
    own = real(inclusions[0].path if inclusions else unit.source.path)
    found = [
        each
        for each in index.definitions(function)
        if each.linkage is not Linkage.STATIC
        if each.path == own or not (index.is_program(own) and index.is_program(each.path))
    ]
    paths = list(dict.fromkeys(each.path for each in found))
    if not paths:
        return None
    if own in paths:
        return "this file may define it in another build"
    path, name = paths[0], paths[0].name
    if len(paths) > 1:
        first, second = (e.name if name != paths[1].name else _with_folder(e) for e in paths[:2])
        return f"both {first} and {second} define it"
    if any(each.linkage is Linkage.WEAK for each in found):
        return f"it is weak in {name}, so the linker may choose another definition"
    if sum(each.linkage is not Linkage.INDIRECT for each in found) > 1:
        return f"{name} defines it in more than one branch of an #if"
    return doubt_about(index, own, path) or path


def doubt_about(index: ProjectIndex, own: Path, path: Path) -> str | None:
    """Why the only file that defines a name may still not be the one that is linked."""
    name = path.name
    if path.suffix != ".c":
        return f"its definition in {name} is not in a C source file"
    if index.built is not None and path not in index.built:
        return f"{name}, which defines it, is not in the compilation database"
    if index.built is None and not index.is_complete:
        return "the project has too many files to search for other definitions"
    if index.is_program(path) and index.programs > 1:
        return f"{name} defines it for only one of the project's programs"
    # The real function is then in a library, which the project does not show.
    if any(_STAND_IN.search(part) for part in path.parts if part not in own.parts):
        return f"its definition in {_with_folder(path)} may only stand in for the real one"
    return None


def _with_folder(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"


def file_in(unit: TranslationUnit, path: Path) -> TranslationUnit:
    """Stands for another file of the project, and is the same after an edit of the unit."""
    options = Options(unit.options.clang, project=unit.options.project)
    return unit.workspace.unit(Source(path, b"", unit.source.revision), options)


@query(keep=64)
def fingerprinted(file: TranslationUnit) -> dict[TranslationUnit, Fingerprint] | str:
    """Each build of such a file, or why its functions cannot be followed."""
    name = file.source.path.name
    try:
        units = units_of(file, file.source.path)
        if any(each.options.units for each in units):
            return f"another file may include {name}, and compile it otherwise"
        if len(units) > _MOST_BUILDS:
            return f"{name} is built in more than {_MOST_BUILDS} ways"
        found = {each: inputs for each in units if (inputs := fingerprint(each, False))}
    except ScoplensError:
        return f"{name} or its flags cannot be read"
    return found if len(found) == len(units) else f"{name} does not compile"


def state_of(unit: TranslationUnit, path: Path) -> tuple[bytes, ...] | str:
    """Changes with all that decides how another file of the project is compiled."""
    builds = fingerprinted(file_in(unit, path))
    return builds if isinstance(builds, str) else tuple(each.digest for each in builds.values())


@dataclass(frozen=True, slots=True)
class Lookups:
    """What an analysis has asked of the project, with the answers."""

    homes: tuple[tuple[str, DefiningFile], ...] = ()
    states: tuple[tuple[Path, tuple[bytes, ...] | str | None], ...] = ()
    """None where clang has failed in a way that it may not repeat."""

    def hold(self, unit: TranslationUnit) -> bool:
        if any(home_of(unit, function) != home for function, home in self.homes):
            return False
        return all(state_of(unit, e) == state and _is_current(unit, e) for e, state in self.states)


def _is_current(unit: TranslationUnit, path: Path) -> bool:
    """A header may have been saved since the fingerprint was taken."""
    builds = fingerprinted(file_in(unit, path))
    return isinstance(builds, str) or all(each.is_current for each in builds.values())
