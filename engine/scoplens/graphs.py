"""Reachability in a graph that is given by a function."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


def reachable(start: Iterable[_T], successors: Callable[[_T], Iterable[_T]]) -> list[_T]:
    """These, and all that they lead to: each once, and breadth first."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found
