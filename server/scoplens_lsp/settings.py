"""The user's settings, and how they are read from JSON."""

from __future__ import annotations

from dataclasses import dataclass
from os.path import expanduser

import cattrs
from cattrs.gen import make_dict_structure_fn, override

from scoplens.project.configuration import FilterChoice
from scoplens.project.resolution import Given
from scoplens.results.filters import Level
from scoplens.results.inputs import Options
from scoplens.results.reports import Code


@dataclass(frozen=True, slots=True)
class Settings:
    clang: str = ""
    flags: tuple[str, ...] = ()
    assume_no_overlap: bool = False
    trusted: bool = True
    """Whether the workspace's code may be run."""
    level: Level | None = None
    select: frozenset[Code] = frozenset()
    ignore: frozenset[Code] = frozenset()
    compile_errors: bool = False
    clang_remarks: bool = True
    code_lens: bool = True
    inlay_hints: bool = False
    profile: bool = True

    @property
    def given(self) -> Given:
        options = Options(expanduser(self.clang) or None, self.flags, self.assume_no_overlap)
        # An editor sends an empty list for a setting that the user has not touched.
        choice = FilterChoice(self.level, self.select or None, self.ignore)
        return Given("the editor's settings", options, choice=choice)


def read_settings(section: object) -> tuple[Settings, list[str]]:
    """The settings in the `scoplens` section, and a message for each one that was left out."""
    # Lua has one empty table for both, so Neovim may send [] for {}.
    if section in (None, []):
        return Settings(), []
    if not isinstance(section, dict):
        return Settings(), ["The 'scoplens' settings must be an object; the defaults are used."]
    given = {key: value for key, value in section.items() if value is not None}
    faults = {key: fault for key, value in given.items() if (fault := _fault(key, value))}
    valid = {key: value for key, value in given.items() if key not in faults}
    return _structure(valid, Settings), list(faults.values())


def _fault(key: str, value: object) -> str | None:
    try:
        _structure({key: value}, Settings)
    except cattrs.ForbiddenExtraKeysError:
        return f"There is no setting 'scoplens.{key}'."
    except TypeError as expected:
        return f"The setting 'scoplens.{key}' must be {expected}; its default is used."
    return None


# Left to itself, cattrs would take "false" for true, and "-O2" for three flags.
def _string(value: object, _: object) -> str:
    if not isinstance(value, str):
        raise TypeError("a string")
    return value


def _strings(value: object, _: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError("a list of strings")
    return tuple(value)


def _boolean(value: object, _: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError("true or false")
    return value


def _level(value: object, _: object) -> Level:
    if not isinstance(value, str) or value not in list(Level):
        raise TypeError(f"one of {', '.join(repr(level.value) for level in Level)}")
    return Level(value)


def _codes(value: object, _: object) -> frozenset[Code]:
    names = _strings(value, _)
    if unknown := [name for name in names if name not in list(Code)]:
        raise TypeError(f"a list of remark codes, and {unknown[0]!r} is not one")
    return frozenset(map(Code, names))


_structure = make_dict_structure_fn(
    Settings,
    cattrs.Converter(forbid_extra_keys=True, detailed_validation=False),
    clang=override(struct_hook=_string),
    flags=override(struct_hook=_strings),
    assume_no_overlap=override(struct_hook=_boolean, rename="assumeNoOverlap"),
    trusted=override(struct_hook=_boolean),
    level=override(struct_hook=_level),
    select=override(struct_hook=_codes),
    ignore=override(struct_hook=_codes),
    compile_errors=override(struct_hook=_boolean, rename="compileErrors"),
    clang_remarks=override(struct_hook=_boolean, rename="clangRemarks"),
    code_lens=override(struct_hook=_boolean, rename="codeLens"),
    inlay_hints=override(struct_hook=_boolean, rename="inlayHints"),
)
