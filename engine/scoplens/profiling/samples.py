"""What a profiler has seen, in one form for all of them: weighted call stacks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scoplens.results.profiles import Profiler

_RUNTIME_LIBRARY = re.compile(r"(?:^|/)lib(?:gomp|i?omp5?)[-.][^/]*$")
_RUNTIME_FUNCTION = re.compile(r"gomp_|GOMP_|__kmp")
_SYSTEM = re.compile(r"(?:/usr)?/(?:bin|lib|lib32|lib64|libexec)/|//anon")


class CodeAddress(NamedTuple):
    binary: str
    address: int
    """As in the binary's debug information."""


class CodeLine(NamedTuple):
    path: str
    line: int


CallStack = tuple[CodeAddress | CodeLine | None, ...]
"""The innermost frame first. None stands for frames of the OpenMP runtime."""


@dataclass(frozen=True, slots=True)
class Samples:
    profiler: Profiler
    count: int
    stacks: Mapping[CallStack, float]
    """Without the frames of the kernel and of the system's libraries."""
    notes: list[str] = field(default_factory=list)


def is_openmp_runtime(binary: str, function: str) -> bool:
    return bool(_RUNTIME_LIBRARY.search(binary) or _RUNTIME_FUNCTION.match(function))


def is_users(binary: str) -> bool:
    return binary.startswith("/") and not _SYSTEM.match(binary)
