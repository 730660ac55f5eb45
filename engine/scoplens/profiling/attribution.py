"""Turns call stacks into the share of each loop: the weight of the stacks that pass through it."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path

from scoplens.limits import LARGEST_FILE
from scoplens.profiling.binaries import may_lose_inlined_calls, source_lines
from scoplens.profiling.call_sites import SourceFrame, call_sites
from scoplens.profiling.errors import NoDebugInfoError, NoSamplesError
from scoplens.profiling.outlines import WrittenFunction, functions_in
from scoplens.profiling.samples import CallStack, CodeAddress, CodeLine, Samples
from scoplens.project.disk import real
from scoplens.toolchain.languages import is_cxx

_NOT_THE_USERS = ("/usr/include/", "/usr/lib/")
_OTHER_LANGUAGES = (".s", ".S", ".f", ".F", ".f90", ".F90", ".rs", ".go", ".zig")
_LEAST_PART = 1e-5
_NOTABLE = 0.05


_Route = tuple[SourceFrame, ...]
"""A stack in the user's source, the innermost frame first."""

FunctionsByFile = dict[Path, list[WrittenFunction]]

LoopKey = tuple[WrittenFunction, int]
"""A function, and an index into its loops."""


@dataclass(frozen=True, slots=True)
class Attribution:
    files: FunctionsByFile
    """Those that a stack passes through, and the others that were offered."""
    loops: dict[LoopKey, float] = field(default_factory=lambda: defaultdict(float))
    lines: dict[WrittenFunction, dict[int, float]] = field(default_factory=dict)
    callers: dict[LoopKey, dict[LoopKey, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def attributed(
    samples: Samples, folder: Path, neighbours: Callable[[Path], FunctionsByFile]
) -> Attribution:
    """Relative paths in the debug information start at `folder`.

    `neighbours` is given the hottest file, and returns other files that the program may have.
    """
    sources = _SourceFrames(samples.stacks, folder)
    working: dict[_Route, float] = defaultdict(float)
    seen: dict[_Route, float] = defaultdict(float)
    blind: dict[str, float] = defaultdict(float)
    for stack, weight in samples.stacks.items():
        route = sources.route(stack)
        seen[route] += weight
        # Threads that wait for work spin in the OpenMP runtime.
        if stack[:1] != (None,):
            working[route] += weight
            if stack and (binary := sources.without_lines(stack[0])):
                blind[binary] += weight
    total = sum(working.values())
    if not any(route and weight for route, weight in working.items()):
        raise _why_empty(blind, sources)
    sampled = {path: found for path, found in sources.files.items() if found}
    hottest = max(filter(None, working), key=working.__getitem__)[0].function
    others = neighbours(next(path for path in sampled if hottest in sampled[path]))
    others = {path: found for path, found in others.items() if path not in sampled}
    result = Attribution(others | sampled)
    callers = _KnownCallers(seen, sampled, others)
    for route, weight in callers.completed(working, total * _LEAST_PART):
        _count(result, route, weight / total)
    if guessed := [f"'{name}'" for name, e in callers.guessed.items() if e > _NOTABLE * total]:
        result.notes.append(
            f"No call stack shows who called {' or '.join(guessed)}, "
            "so that time is divided equally among the calls in the text."
        )
    for binary, weight in blind.items():
        if weight > _NOTABLE * total:
            result.notes.append(
                f"{weight / total:.0%} of the time is in code of '{binary}' that has no debug "
                "information. If that code is yours, build it with -g."
            )
    if (outside := working[()] - sum(blind.values())) > 2 * _NOTABLE * total:
        result.notes.append(
            f"{outside / total:.0%} of the time is in other programs, or in libraries "
            "whose callers are not known. It counts for no loop."
        )
    result.notes.extend(sources.younger_than_binaries())
    if any(map(may_lose_inlined_calls, sources.binaries)):
        result.notes.append(
            "addr2line may miss the calls that clang has inlined, and loops then lack that time. "
            "Install llvm-symbolizer (the package llvm), or build with -gdwarf-4."
        )
    return result


def _why_empty(blind: Mapping[str, float], sources: _SourceFrames) -> Exception:
    if missing := [path for path, found in sources.files.items() if found is None]:
        return NoSamplesError(
            f"The program's debug information names '{missing[0]}', which cannot be read. "
            "Build it where its sources are."
        )
    if blind and not sources.has_lines:
        return NoDebugInfoError(
            f"'{max(blind, key=blind.__getitem__)}' has no debug information. "
            "Add -g to the flags that it is compiled with, keep its -O, and do not strip it."
        )
    return NoSamplesError(
        "None of the run's time was spent in C code with debug information. "
        "Give the program more work, and build it with -g."
    )


def _count(result: Attribution, route: _Route, share: float) -> None:
    loops: dict[LoopKey, None] = {}
    for function, line in dict.fromkeys(reversed(route)):
        lines = result.lines.setdefault(function, defaultdict(float))
        lines[line] += share
        for index, loop in enumerate(function.loops):
            if loop.first_line <= line <= loop.span.end.line:
                loops[function, index] = None
    for each in loops:
        result.loops[each] += share
    for outer, inner in pairwise(loops):
        if outer[0] is not inner[0] or inner[0].loops[inner[1]].parent == outer[1]:
            result.callers.setdefault(inner, defaultdict(float))[outer] += share


class _KnownCallers:
    """Completes the stacks that end early.

    An OpenMP worker's stack ends in the function with the directive. It gets the callers that this
    function has in the other stacks. A large local array may hide a function's callers in every
    stack, and then they are taken from the text.
    """

    def __init__(
        self, seen: Mapping[_Route, float], sampled: FunctionsByFile, others: FunctionsByFile
    ) -> None:
        self.guessed: dict[str, float] = defaultdict(float)
        """The weight of each function that has several calls in the text, and none in a stack."""
        self._files = sampled, others
        self._ways: dict[WrittenFunction, dict[_Route, float]] = {}
        for route, weight in seen.items():
            for function, depth in {e.function: n for n, e in enumerate(route, 1)}.items():
                if weight and depth < len(route):
                    self._ways.setdefault(function, defaultdict(float))[route[depth:]] += weight

    def completed(
        self, working: Mapping[_Route, float], least: float
    ) -> Iterator[tuple[_Route, float]]:
        waiting = list(working.items())
        while waiting:
            route, weight = waiting.pop()
            known = self._of(route[-1].function, weight) if route and weight > least else {}
            inside = {each.function for each in route}
            ways = {way: part for way, part in known.items() if way[-1].function not in inside}
            total = sum(ways.values())
            waiting += ((route + way, weight * part / total) for way, part in ways.items())
            if not ways:
                yield route, weight

    def _of(self, function: WrittenFunction, weight: float) -> Mapping[_Route, float]:
        if function in self._ways or function.name == "main":
            return self._ways.get(function, {})
        sites = self._sites[0].get(function.name) or self._sites[1].get(function.name, [])
        if function.tokens[0].text == "static":
            sites = [each for each in sites if each.function.text is function.text] or sites
        if len(sites) > 1:
            self.guessed[function.name] += weight
        return {(each,): 1 for each in sites}

    @cached_property
    def _sites(self) -> list[Mapping[str, list[SourceFrame]]]:
        """A file without samples may belong to another program, so it comes second."""
        return [call_sites(chain(*files.values())) for files in self._files]


class _SourceFrames:
    def __init__(self, stacks: Mapping[CallStack, float], folder: Path) -> None:
        self.files: dict[Path, list[WrittenFunction] | None] = {}
        """None for one that cannot be read."""
        self._folder = folder
        self._paths: dict[str, Path | None] = {}
        frames = dict.fromkeys(frame for stack in stacks for frame in stack if frame)
        addresses: dict[str, set[int]] = defaultdict(set)
        self._lines: dict[CodeAddress | CodeLine, list[CodeLine]] = {}
        for frame in frames:
            if isinstance(frame, CodeAddress):
                addresses[frame.binary].add(frame.address)
            else:
                self._lines[frame] = [frame] if frame.line else []
        self.binaries = list(addresses)
        for binary, asked in addresses.items():
            for address, lines in source_lines(binary, asked).items():
                self._lines[CodeAddress(binary, address)] = lines
        self._routes = {
            frame: tuple(filter(None, map(self._in_source, self._lines.get(frame, ()))))
            for frame in frames
        }

    @property
    def has_lines(self) -> bool:
        return any(self._lines.values())

    def without_lines(self, frame: CodeAddress | CodeLine | None) -> str | None:
        """Its binary, if that has no debug information for it."""
        if frame is None or self._lines.get(frame):
            return None
        return frame.binary if isinstance(frame, CodeAddress) else "the program"

    def route(self, stack: CallStack) -> _Route:
        found: list[_Route] = []
        after_runtime = False
        for frame in stack:
            route = self._routes[frame] if frame else ()
            # gcc puts the start of a region on some line near it. The region's own frame is exact.
            if after_runtime and route and found and route[0].function is found[-1][-1].function:
                route = route[1:]
            if route:
                found.append(route)
            after_runtime = frame is None
        return sum(found, ())

    def younger_than_binaries(self) -> Iterator[str]:
        built = {
            (path, frame.binary)
            for frame, lines in self._lines.items()
            if isinstance(frame, CodeAddress)
            for line in lines
            if (path := self._paths[line.path]) and self.files[path]
        }
        for path, binary in sorted(built):
            if path.stat().st_mtime > Path(binary).stat().st_mtime + 2:
                yield (
                    f"'{path}' is newer than '{binary}'. If its lines have moved, "
                    "its shares are wrong: build the program, and profile it again."
                )

    def _in_source(self, place: CodeLine) -> SourceFrame | None:
        if place.path not in self._paths:
            self._paths[place.path] = self._opened(real(self._folder / place.path))
        path = self._paths[place.path]
        functions = (self.files[path] if path else None) or []
        index = bisect_right(functions, place.line, key=lambda each: each.span.start.line)
        if index and place.line <= functions[index - 1].span.end.line:
            return SourceFrame(functions[index - 1], place.line)
        return None

    def _opened(self, path: Path) -> Path | None:
        is_c = not is_cxx(path, None) and path.suffix not in _OTHER_LANGUAGES
        if not is_c or str(path).startswith(_NOT_THE_USERS):
            return None
        if path not in self.files:
            text = source_text(path)
            self.files[path] = None if text is None else functions_in(text)
        return path


def source_text(path: Path) -> bytes | None:
    """None unless it is a regular file of a size that can be analysed."""
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size <= LARGEST_FILE else None
    except OSError:
        return None
