"""Loops in the order of their weight, for a reader."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from click import style

from scoplens.remarks.formats.terminal import printable
from scoplens.remarks.formats.text import VERDICT_COLOURS, counted, location
from scoplens.results.changes import Action, Offer
from scoplens.results.profiles import HOT_SHARE, HotLoop, LoopShare, Profile, Profiler
from scoplens.results.reports import Blocker, Code, LoopReport, Remark, Verdict

_MOST_GAIN = 100
_INDENT = " " * 8
_QUOTED = re.compile(r"'[^']*'")
_SUBSCRIPTS = re.compile(r"\[[^']*\]")


def render_hot_loops(
    profile: Profile, rows: Sequence[HotLoop], left_out: int, elsewhere: Sequence[LoopShare]
) -> str:
    """The drivers come last, and then the hot loops of files that have not been checked."""
    lines = [
        style(f"Hot loops ({origin_of(profile)})", bold=True),
        style(f"{'share':>6}  {'at most':>7}  {'verdict':11}  loop", dim=True),
    ]
    for row in (each for each in rows if not each.is_driver):
        lines.append(_row(row, _gain(row)))
        lines += (_INDENT + printable(each) for each in _advice(row))
    if drivers := [_row(each, "") for each in rows if each.is_driver]:
        lines += [style("Loops that mostly repeat other hot loops", bold=True), *drivers]
    if elsewhere:
        lines.append(style("Hot loops in other files", bold=True))
        lines.append(render_shares(elsewhere).rstrip("\n"))
    if left_out:
        lines.append(f"--all shows {counted(left_out, 'more hot loop')}.")
    return "\n".join(lines) + "\n\n"


def render_shares(loops: Sequence[LoopShare]) -> str:
    return "".join(
        f"{each.share:6.1%}  {location(str(each.path), each.position)} "
        f"in '{printable(each.function)}': {printable(each.header)}\n"
        for each in loops
    )


def render_heaviest(places: Sequence[tuple[str, LoopReport, Remark]]) -> str:
    if not places:
        return ""
    lines = [style("Most worth a look, by estimated work", bold=True)]
    for number, (path, loop, remark) in enumerate(places, 1):
        code = style(f"[{remark.code}]", dim=True)
        lines.append(f"{number:>3}. {_verdict(loop)}  {_place(path, loop)} {code}")
    lines.append("To rank loops by their real time, run: scoplens profile -- COMMAND")
    return "\n".join(lines) + "\n\n"


def origin_of(profile: Profile) -> str:
    unit = "samples" if profile.profiler is Profiler.PERF else "instructions"
    return f"{profile.profiler}, {profile.samples:,} {unit}"


def share_in_words(loop: LoopReport) -> str | None:
    """None without a profile, and for a loop that is newer than it."""
    if loop.share is None or (loop.is_outdated and not loop.share):
        return None
    amount = f"{loop.share:.0%}" if loop.share >= HOT_SHARE else f"under {HOT_SHARE:.0%}"
    return f"{amount} of the time{' (out of date)' if loop.is_outdated else ''}"


def _row(row: HotLoop, gain: str) -> str:
    mark = style(" (out of date)", fg="yellow") if row.is_outdated else ""
    if row.inside and not row.is_driver:
        path, start = row.inside
        mark += f" (part of {f'line {start.line}' if path == row.path else location(path, start)})"
    share = style(f"{row.share:6.1%}", bold=True)
    return f"{share}  {gain:>7}  {_verdict(row.loop)}  {_place(row.path, row.loop)}{mark}"


def _gain(row: HotLoop) -> str:
    if row.most_gain > _MOST_GAIN:
        return f">{_MOST_GAIN}x"
    return f"{row.most_gain:.{2 if row.most_gain < 2 else 1}f}x"


def _verdict(loop: LoopReport) -> str:
    word = "optimized" if loop.optimized else loop.verdict.value
    return style(f"{word:11}", fg=VERDICT_COLOURS[loop.verdict])


def _place(path: str, loop: LoopReport) -> str:
    return f"{style(location(path, loop.span.start), bold=True)} in '{printable(loop.function)}'"


def _advice(row: HotLoop) -> Iterator[str]:
    loop = row.loop
    if row.kept_by:
        yield f"fixed: this is the original that '{row.kept_by}' has kept beside its new code. " + (
            "Profile the new code." if row.is_outdated else "It runs where the fix's test fails."
        )
        return
    if loop.verdict is Verdict.SEQUENTIAL:
        yield f"dependence: {loop.summary}"
    for first, *others in _by_cause(loop.blockers):
        more = f" Likewise {len(others)} more, on {_lines(others)}." if others else ""
        yield f"blocker: line {first.position.line}: {first.message}{more} [{first.code}]"
    if loop.verdict is Verdict.UNKNOWN and not loop.blockers:
        yield f"blocker: {loop.summary}"
    if row.obstacle:
        yield f"no threads: {row.obstacle}."
    elif loop.verdict in (Verdict.PARALLEL, Verdict.CONDITIONAL) and not row.offers:
        yield "no further fix is on offer."
    for offer in row.offers[:1]:
        yield f"fix: {offer.title} [{_options(offer)}]"
    promises = (each for each in row.offers[1:] if each.request.action is Action.PROMISE)
    yield from (f"also: {each.title} [{_options(each)}]" for each in promises)


def _by_cause(blockers: Sequence[Blocker]) -> list[list[Blocker]]:
    """Accesses have one cause if their messages differ only in the access and in subscripts."""
    groups: dict[tuple[Code, str], list[Blocker]] = {}
    for each in blockers:
        cause = each.message
        if each.code is Code.NON_AFFINE_ACCESS:
            cause = _SUBSCRIPTS.sub("[]", _QUOTED.sub("", cause, count=1))
        groups.setdefault((each.code, cause), []).append(each)
    return list(groups.values())


def _lines(blockers: Sequence[Blocker]) -> str:
    """Such as `lines 3-5, 8`."""
    numbers = sorted({each.position.line for each in blockers})
    firsts = [each for each in numbers if each - 1 not in numbers]
    lasts = [each for each in numbers if each + 1 not in numbers]
    runs = (f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))
    return f"{'lines' if numbers[1:] else 'line'} {', '.join(runs)}"


def _options(offer: Offer) -> str:
    request = offer.request
    return (
        f"--action {request.action} --line {request.line}{' --reassociate' * request.reassociate}"
    )
