"""What the server and the worker send each other: pickles, each after its length."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from scoplens.pickling import pickled
from scoplens.project.resolution import Given
from scoplens.results.changes import Change, Edit, FixRequest, Offer
from scoplens.results.descriptions import Description
from scoplens.results.inputs import Options, Source
from scoplens.results.measurements import Measurement, MeasureRequest
from scoplens.results.pictures import Picture
from scoplens.results.places import Position, Span
from scoplens.results.reports import FileReport, LoopReport, Remark
from scoplens.workspace import TranslationUnit, Workspace

Result = TypeVar("Result")

LENGTH = struct.Struct("!Q")


def frame(message: object) -> bytes:
    body = pickled(message)
    return LENGTH.pack(len(body)) + body


class EngineFailure(Exception):
    """The engine crashed or hung. The message completes "scoplens gave up on a.c: ..."."""


class Crash(EngineFailure):
    """The job was cut short from outside, or by its worker's death. It may be tried again."""


@dataclass(frozen=True)
class Job(Generic[Result]):
    source: Source
    options: Options

    def unit(self, workspace: Workspace) -> TranslationUnit:
        return workspace.unit(self.source, self.options)


@dataclass(frozen=True)
class Answer:
    """A worker's last message on a job. Any before it are its progress."""

    reply: object
    peak_memory: int
    """The most that the worker has held so far, in the system's own unit."""


def outcome(job: Job[Result], reply: object) -> Result:
    """A reply is the job's result, or the exception to raise."""
    if isinstance(reply, Exception):
        raise reply
    return cast("Result", reply)


@dataclass(frozen=True)
class Analysed:
    report: FileReport
    rests_on_project: bool


@dataclass(frozen=True)
class Analyze(Job[Analysed]):
    pass


@dataclass(frozen=True)
class IndexProject(Job[None]):
    """That of the file."""


@dataclass(frozen=True)
class Describe(Job[Description | None]):
    position: Position


@dataclass(frozen=True)
class Draw(Job[Picture | None]):
    position: Position


@dataclass(frozen=True)
class ListOffers(Job[tuple[Offer, ...]]):
    span: Span
    compiles: bool = True


@dataclass(frozen=True)
class Fix(Job[Change]):
    request: FixRequest
    given: Given


@dataclass(frozen=True)
class Suppress(Job[Edit]):
    remark: Remark


@dataclass(frozen=True)
class AskOptimizer(Job[tuple[Remark, ...]]):
    loops: tuple[LoopReport, ...]


@dataclass(frozen=True)
class Measured:
    """A measurement, with its renderings."""

    result: Measurement
    summary: str
    report: str
    data: dict[str, object]
    objection: str | None
    """Why its fix must not be applied."""


@dataclass(frozen=True)
class Measure(Job[Measured]):
    request: MeasureRequest
    given: Given
