"""Says in a few lines what a soak found, and how much of it was really exercised."""

from collections import Counter

from scoplens.results.changes import Action
from scoplens.results.reports import Verdict
from tests.oracle.program import Subject

_NEXT_LINE = "\n" + " " * 13


def decided_share(counts):
    loops = sum(counts[verdict] for verdict in Verdict)
    return 1 - counts[Verdict.UNKNOWN] / loops if loops else 0


def summary(findings, seconds):
    counts = findings.counts
    causes = _under("cause ", counts)
    rows = {
        "programs": f"{counts['programs']} in {seconds:.0f} s",
        "inputs": f"{counts['defined inputs']} defined, of {counts['inputs']}",
        "loops": f"{sum(counts[v] for v in Verdict)}, {decided_share(counts):.0%} decided",
        "parallel": f"{counts['parallel']}; {counts['parallel held']} seen to repeat",
        "conditional": f"{counts['conditional']}; {counts['conditional held']} seen to repeat with "
        f"the conditions true, {counts['conditional failed']} with them false",
        "scans": f"{counts['scanned']} loops; {counts['scans passed']} runs passed, "
        f"{counts['scans failed']} failed",
        "promises": f"{counts['promised']} loops; {counts['promises kept']} seen to repeat with "
        f"them kept, {counts['promises broken']} with one broken",
        "sequential": f"{counts['sequential']}; {counts['witnesses shown']} witnesses shown, "
        f"{counts['sequential held']} distances checked",
        "trial runs": f"{counts['from trials']} witnesses; {counts['from trials shown']} shown",
        "unknown": f"{counts['unknown']}; {_listed(causes)}",
        "terms": f"{counts['trip counts']} trip counts checked, "
        f"{counts['reductions replayed']} loops' reductions replayed",
        "directives": ", ".join(
            f"{counts[f'{state} directives']} {state}" for state in ("clean", "racy", "unverified")
        )
        + f"; {counts['unreached races']} of the racy never reached",
        "callers": f"{counts['loops with callers']} loops and {counts['fixes with callers']} fixes "
        f"rest on them, {counts['new calls warned of']} rightly stale after a new call; "
        f"{counts['broken calls found']} of {counts['broken calls']} broken restricts found",
    }
    if changed := {action: n for action in Action if (n := counts[f"changed by {action}"])}:
        rows["changed"] = _listed(changed)
        rows["compared"] = (
            f"{counts['outputs compared']} outputs; "
            f"{counts['compilers disagree']} set aside because the original differs there too"
        )
        rows |= _later(counts)
    return _table(rows, findings)


def nests_summary(findings, seconds):
    counts = findings.counts
    shapes = sorted(_under("with ", counts).items())
    reasons = Counter(_under("reason ", counts)).most_common(6)
    rows = {
        "programs": f"{counts['programs']} in {seconds:.0f} s",
        "transformed": f"{counts['transformed']}, of {counts['changed']} changed",
        "by nest": ", ".join(f"{counts[f'transformed {name}']}/{n} {name}" for name, n in shapes),
        "left alone": _NEXT_LINE.join(f"{n} loops: {why}" for why, n in reasons) or "none",
        "inputs": f"{counts['defined inputs']} defined, of {counts['inputs']}",
        "compared": f"{counts['outputs compared']} outputs; "
        f"{counts['compilers disagree']} set aside because the original differs there too",
        **_later(counts),
    }
    return _table(rows, findings)


def _later(counts):
    changes = [
        f"{counts[f'tried {subject}']} {subject}: {counts[f'agreed {subject}']} agreed, "
        f"{counts[f'warned {subject}']} warned of"
        for subject in Subject
    ]
    quiet = (f"{counts[f'quiet {state}']} {state}" for state in ("fresh", "reformatted", "changed"))
    return {
        "changes": _NEXT_LINE.join(changes),
        "no warning": ", ".join(quiet),
        "upkeep": f"{counts['reverted']} reverted, {counts['refreshed']} refreshed, "
        f"{counts['refresh refused']} refused a refresh",
        "core time": ", ".join(f"{n:.0f} s {job}" for job, n in _under("time ", counts).items()),
    }


def _under(prefix, counts):
    return {key.removeprefix(prefix): n for key, n in counts.items() if key.startswith(prefix)}


def _table(rows, findings):
    rows["faults"] = _listed(Counter(fault.kind for fault in findings.faults))
    return "\n".join(f"{name:<12} {text}" for name, text in rows.items())


def _listed(counts):
    return ", ".join(f"{n} {name}" for name, n in Counter(counts).most_common()) or "none"
