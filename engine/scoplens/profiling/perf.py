"""Reads a `perf.data`, through `perf script`."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from scoplens.profiling.binaries import LoadSegment, head_of, segments_of
from scoplens.profiling.programs import output_of
from scoplens.profiling.samples import (
    CallStack,
    CodeAddress,
    Samples,
    is_openmp_runtime,
    is_users,
)
from scoplens.profiling.stale_mappings import apply_patches, patches_for
from scoplens.results.inputs import ScoplensError
from scoplens.results.profiles import Profiler

PERF_SIGNS = (b"PERFILE2", b"2ELIFREP")

_MAPPING = re.compile(
    r"PERF_RECORD_MMAP2? \S+ \[(\w+)\((\w+)\) @ (\w+)[^\]]*\]: (?:x|..x.) (.*)$", re.MULTILINE
)
_SAMPLE = re.compile(r"^ *(\d+) +(\S+): (.*(?:\n\t.*)*)", re.MULTILINE)
_FRAME = re.compile(r"\s*([0-9a-f]+) (.*?) \(([/\[].*)\)")
_FEW = 200
_NO_STACKS = (
    "The recording has no call stacks, so a loop's share may lack the functions that it calls. "
    "Record with 'perf record --call-graph dwarf --user-callchains'."
)
_SHORT_STACKS = (
    "Most call stacks end early, so a loop's share may lack the functions that it calls. "
)
_RECORD_STACKS = (
    "They need 'perf record --call-graph dwarf', and frames that fit into its copy of the stack."
)
_LARGE_FRAMES = (
    "Large local arrays cause that. 'scoplens profile --profiler callgrind' sees every call."
)


def read_perf(data: Path, *, is_ours: bool) -> Samples:
    """The user's own file is never changed."""
    with tempfile.TemporaryDirectory(prefix="scoplens-") as folder:
        mended = data.absolute()
        if patches := patches_for(data):
            mended = mended if is_ours else shutil.copyfile(data, Path(folder, "perf.data"))
            apply_patches(mended, patches)
        command = ["perf", "script", "--force", f"--input={mended}", "--no-inline"]
        fields = ["--show-mmap-events", "--fields=period,event,ip,sym,dso"]
        script = output_of([*command, *fields], f"read '{data}'")
    events: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for period, event, frames in _SAMPLE.findall(script):
        events[_event_name(event)].append((frames, int(period)))
    timed = [name for name in events if "clock" in name or "cycles" in name]
    chosen = events[max(timed or events, key=lambda name: len(events[name]), default="")]
    weights: Counter[str] = Counter()
    for frames, period in chosen:
        weights[frames] += period
    reader = _FrameReader(script)
    stacks: Counter[CallStack] = Counter()
    for frames, weight in weights.items():
        stacks[tuple(reader.frames(frames))] += weight
    return Samples(
        Profiler.PERF, len(chosen), stacks, list(_notes([e for e, _ in chosen], is_ours))
    )


def check_binaries(data: Path) -> None:
    """The addresses of another build would lead to the wrong lines."""
    listed = output_of(
        ["perf", "buildid-list", "--force", f"--input={data.absolute()}"], f"read '{data}'"
    )
    for identity, binary in re.findall(r"(?m)^((?:[0-9a-f]{2})+) +(.*)$", listed):
        head = head_of(binary) if is_users(binary) else b""
        if head and bytes.fromhex(identity).rstrip(b"\0") not in head:
            raise ScoplensError(
                f"'{binary}' has been built again since '{data}' was recorded. Record it again."
            )


def _event_name(event: str) -> str:
    """A processor with two kinds of cores has `cpu_core/cycles/` and `cpu_atom/cycles/`."""
    return re.sub(r"^cpu_\w+/", "", event)


def _notes(samples: list[str], is_ours: bool) -> Iterator[str]:
    if not any("\n" in each for each in samples):
        yield _NO_STACKS
    elif 2 * sum(each.count("\n") < 3 for each in samples) > len(samples):
        yield _SHORT_STACKS + (_LARGE_FRAMES if is_ours else _RECORD_STACKS)
    if len(samples) < _FEW:
        yield f"There are only {len(samples)} samples, so the shares are rough. Run it for longer."


class _FrameReader:
    def __init__(self, script: str) -> None:
        self._mappings: dict[str, set[LoadSegment]] = defaultdict(set)
        for start, size, offset, binary in _MAPPING.findall(script):
            self._mappings[binary].add(LoadSegment(int(offset, 16), int(start, 16), int(size, 16)))
        self._segments: dict[str, list[LoadSegment]] = {}
        self._known: dict[tuple[str, bool], tuple[CodeAddress | None, ...]] = {}

    def frames(self, text: str) -> Iterator[CodeAddress | None]:
        for depth, row in enumerate(text.strip().split("\n")):
            key = row, depth > 0
            if key not in self._known:
                self._known[key] = self._frame(*key)
            yield from self._known[key]

    def _frame(self, row: str, is_caller: bool) -> tuple[CodeAddress | None, ...]:
        if not (parts := _FRAME.fullmatch(row)):
            return ()
        place, function, binary = int(parts[1], 16), parts[2], parts[3]
        if is_openmp_runtime(binary, function):
            return (None,)
        if not is_users(binary):
            return ()
        # perf prints an offset into the file for a frame of a stack, and else an address in memory.
        for each in self._mappings[binary]:
            if each.address <= place < each.address + each.size:
                place += each.offset - each.address
                break
        if binary not in self._segments:
            self._segments[binary] = segments_of(binary)
        for each in self._segments[binary]:
            if each.offset <= place < each.offset + each.size:
                place += each.address - each.offset
                break
        # A return address may belong to the line after the call.
        return (CodeAddress(binary, place - is_caller),)
