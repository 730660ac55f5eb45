"""The owner of all that the engine remembers from one question to the next.

A stage that is worth remembering is a *query*: a function of a translation unit, or of something
else that belongs to a workspace. Its answers are kept in that workspace and nowhere else.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, wraps
from typing import Any, Protocol, TypeVar, cast

from scoplens.disk_cache import user_cache
from scoplens.results.inputs import Options, Source

_Query = TypeVar("_Query", bound=Callable[..., Any])


class Workspace:
    """Keeps the latest answers, so that a question on a file need not repeat the work of the last.

    It does not watch headers: give `Source.revision` a new number when one may have changed.
    """

    def __init__(self, *, disk_cache: bool = False) -> None:
        """With `disk_cache`, it shares the command's and the server's cache of reports."""
        self.disk_cache = user_cache() if disk_cache else None
        self.cores = 1
        """How many processes one file may take. Only a process without threads can raise it."""
        self._answers: dict[Callable[..., Any], Callable[..., Any]] = {}

    @property
    def workspace(self) -> Workspace:
        return self

    def unit(self, source: Source, options: Options) -> TranslationUnit:
        return TranslationUnit(self, source, options)

    def remembering(self, function: Callable[..., Any], keep: int) -> Callable[..., Any]:
        known = self._answers.get(function)
        return known or self._answers.setdefault(function, lru_cache(keep)(function))


@dataclass(frozen=True, slots=True)
class TranslationUnit:
    """One version of a file, and how it is compiled."""

    workspace: Workspace
    source: Source
    options: Options

    def with_text(self, text: bytes) -> TranslationUnit:
        return self.with_source(replace(self.source, text=text))

    def with_source(self, source: Source) -> TranslationUnit:
        return replace(self, source=source)

    def with_options(self, options: Options) -> TranslationUnit:
        return replace(self, options=options)


class _Owned(Protocol):
    @property
    def workspace(self) -> Workspace: ...


def query(keep: int) -> Callable[[_Query], _Query]:
    """Has the workspace of a function's first argument keep that many of its latest answers."""

    def decorate(function: _Query) -> _Query:
        @wraps(function)
        def ask(subject: _Owned, /, *others: object, **named: object) -> object:
            return subject.workspace.remembering(function, keep)(subject, *others, **named)

        return cast("_Query", ask)

    return decorate
