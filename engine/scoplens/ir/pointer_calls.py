"""Finds the functions that a call through a pointer may be meant for: those whose address is taken.

The list need not be whole, since a fix tests the pointer against it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

TARGETS = "scoplens-targets"
"""The attribute that lists them, on the function that has the call."""

_CALL = re.compile(r" call [^@\n]*? %[\w.]+\((.*)\)")
_ADDRESS = re.compile(r"@\w++(?![(.])")
_OWN_USES = re.compile(r"\n@(?:__scoplens_|llvm\.).*")
"""Those by which `toolchain/unused.py` keeps every function."""
_PARAMETERS = re.compile(r"@\w+\((.*)\)[^()]*#\d")
_GROUP = re.compile(r"\) [^()\n]*?#\d+")
_MOST_TARGETS = 32


def with_targets(code: str, functions: Mapping[str, str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each function with such a call: its reference, its text with the attribute, its targets.

    `functions` has the text of each definition in `code`, by its reference.
    """
    calls = {reference: _CALL.findall(text) for reference, text in functions.items()}
    if not any(calls.values()):
        return
    code = _OWN_USES.sub("", code)
    taken = (each for each in dict.fromkeys(_ADDRESS.findall(code)) if each in functions)
    headings = ((each, _PARAMETERS.search(functions[each].partition("\n")[0])) for each in taken)
    commas = {reference: found[1].count(",") for reference, found in headings if found}
    for reference, arguments in calls.items():
        wanted = {each.count(",") for each in arguments}
        targets = sorted(each for each in commas if commas[each] in wanted)[:_MOST_TARGETS]
        heading, _, body = functions[reference].partition("\n")
        if targets and (group := _GROUP.search(heading)):
            attribute = f' "{TARGETS}"="{" ".join(each[1:] for each in targets)}"'
            marked = heading[: group.end()] + attribute + heading[group.end() :]
            yield reference, f"{marked}\n{body}", targets
