"""Fits flags that were meant for gcc, or for another clang, to the clang that is run."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator, Sequence

from scoplens.toolchain.discovery import Clang
from scoplens.toolchain.flags import (
    FILE_OPTIONS,
    SEARCH_OPTIONS,
    STAND_IN_HEADERS,
    clang_flags,
    kept_words,
)
from scoplens.toolchain.targets import as_gcc
from scoplens.workspace import Workspace, query

_GCC_HEADERS = re.compile(
    rf"(?:{'|'.join(SEARCH_OPTIONS)})(.*/lib\d*/gcc(?:-cross)?/[^/]+/\d[^/]*/include)/?"
)
_C23 = re.compile(r"(?<=^-std=)(c|gnu)23$")
_PROBE_SECONDS = 20


def adapted(workspace: Workspace, clang: Clang, given: Sequence[str]) -> tuple[str, ...]:
    """The user's flags as this clang takes them."""
    flags = clang_flags(given)
    refused = refused_flags(workspace, clang, flags)
    own = _respelled([flag for flag in flags if flag not in refused])
    return (*as_gcc(kept_words(given)), *own, f"-isystem{STAND_IN_HEADERS / 'first'}")


def refused_flags(workspace: Workspace, clang: Clang, flags: Sequence[str]) -> frozenset[str]:
    """The `-m` flags that this clang does not know for the target, such as gcc's own."""
    targets = tuple(flag for flag in flags if flag.startswith("--target="))
    return _refused(
        workspace, clang, targets, tuple(flag for flag in flags if flag.startswith("-m"))
    )


@query(keep=64)
def _refused(
    _: Workspace, clang: Clang, targets: tuple[str, ...], machine: tuple[str, ...]
) -> frozenset[str]:
    if not machine or _accepts(clang, (*targets, *machine)):
        return frozenset()
    accepted: list[str] = []
    for flag in machine:
        if _accepts(clang, (*targets, *accepted, flag)):
            accepted.append(flag)
    return frozenset(machine) - frozenset(accepted)


def _accepts(clang: Clang, flags: Sequence[str]) -> bool:
    command = (*clang.command, *flags, "-w", "-fno-crash-diagnostics", "-fsyntax-only", "-xc", "-")
    try:
        probe = subprocess.run(
            command, input=b"", cwd=STAND_IN_HEADERS, capture_output=True, timeout=_PROBE_SECONDS
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return True  # The real run meets the same trouble, and reports it.
    return probe.returncode == 0


def _respelled(flags: Sequence[str]) -> Iterator[str]:
    # gcc's immintrin.h and omp.h use built-ins and attributes that only gcc has. Its folder goes
    # last, where it still gives what clang lacks, such as quadmath.h.
    of_gcc = {flag: found[1] for flag in flags if (found := _GCC_HEADERS.fullmatch(flag))}
    for flag in flags:
        if flag == "-nostdinc" and of_gcc:
            yield "-nostdlibinc"
        elif flag.startswith(FILE_OPTIONS):
            # Given -include itself, clang would prefer a precompiled header beside the file.
            yield from ("-Xpreprocessor", flag)
        elif flag not in of_gcc:
            yield _C23.sub(r"\g<1>2x", flag)
    yield from (f"-idirafter{folder}" for folder in of_gcc.values())
