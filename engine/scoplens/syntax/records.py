"""The comment above a fix: how it was made, how to undo it, and digests that show later edits.

    /* scoplens-fix 1: simd added=1,0 8c1f02-77b0e1-5aa01b was=1,0 "while (n-- > 0) " "" */

A formatter may break its lines anywhere. docs/fixes/revert.md describes the format.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from scoplens.results.changes import Action, FixRequest, Tuning

TAG = "/* scoplens-fix"
_VERSION = 1
_WHICH_COPY = "Edit only the original loop below, then refresh this fix."
_STRING = r'"(?:[^"\\]|\\.)*"'
_FIELD = re.compile(rf"{_STRING}|[^\s\"]+")
_OPENING = re.compile(rf"/\*[\s*]*scoplens-fix {_VERSION}: (.*)\*/")
_DIGESTS = re.compile(r"([0-9a-f]{6})-([0-9a-f]{6})-([0-9a-f]{6})")
_SIZES = ("tile_size", "block_rows", "block_vectors")


@dataclass(frozen=True, slots=True)
class Digests:
    own: str
    """Of the user's part of the block."""
    derived: str
    """Of the rest of the block."""
    basis: str
    """Of the code that the fix was proven from."""


@dataclass(frozen=True, slots=True)
class Rewrite:
    """The user's loop is `head`, a part of the new loop's body, and `tail`."""

    head: str
    tail: str
    dropped: tuple[int, int] | None
    """The body's statements before that part and after it. None if the part is the whole body."""
    keeps_body: bool = True


@dataclass(frozen=True, slots=True)
class Record:
    request: FixRequest
    """Without a place."""
    digests: Digests = Digests("000000", "000000", "000000")
    no_overlap: bool = False
    whole_program: bool = False
    """Whether it may rest on what the function's callers pass."""
    twice: bool = False
    """Whether the user's loop stands apart, as a second copy."""
    braces: bool = False
    """Whether the fix put braces around the block, for the statement whose body it is."""
    atomic: bool = False
    """Whether the fix made updates atomic."""
    added: tuple[int, int] = (0, 0)
    """The plain statements that it put beside the loop, and the statements that follow the loop."""
    rewrite: Rewrite | None = None
    gaps: tuple[tuple[int, str], ...] = ()
    """White space that cannot be inferred, each with the number of the token that follows it."""
    replaces: tuple[int, int] | None = None
    """In a draft, which is never saved: the offsets of the user's loop."""

    def comment(self, newline: str = " ", width: int | None = None) -> str:
        """On one line, unless given a width and a `newline` that ends with its indentation."""
        words = re.split(r"(?<=\S) (?=\S)", " ".join(self._fields()))
        lines = [f"{TAG} {_VERSION}:"]
        for word in words:
            if width is not None and len(lines[-1]) + len(word) + len("  */") > width:
                lines.append(" *")
            lines[-1] += f" {word}"
        if self.twice:
            lines.append(_WHICH_COPY if width is None else f" * {_WHICH_COPY}")
        return f"{newline.join(lines)} */"

    def _fields(self) -> list[str]:
        request, tuning, digests = self.request, self.request.tuning, self.digests
        flags = {
            "reassociate": request.reassociate,
            "no-overlap": self.no_overlap,
            "whole-program": self.whole_program,
            "no-packs": not tuning.packs,
            "no-wavefronts": not tuning.wavefronts,
            "braces": self.braces,
            "atomic": self.atomic,
        }
        values = {
            "min-work": request.min_work,
            **{name.replace("_", "-"): getattr(tuning, name) for name in _SIZES},
            "added": _pair(self.added) if any(self.added) else None,
            "replaces": self.replaces and _pair(self.replaces),
        }
        fields = [request.action.value, *(name for name, is_set in flags.items() if is_set)]
        fields += (f"{name}={value}" for name, value in values.items() if value is not None)
        fields.append(f"{digests.own}-{digests.derived}-{digests.basis}")
        if rewrite := self.rewrite:
            name = f"was={_pair(rewrite.dropped)}" if rewrite.dropped else "was"
            texts = (rewrite.head, rewrite.tail) if rewrite.keeps_body else (rewrite.head,)
            fields += [name, *map(_quoted, texts)]
        for index, space in self.gaps:
            fields += [f"gap={index}", _quoted(space)]
        return fields


def read_record(comment: str) -> Record | None:
    """None for any other comment, and for one that is damaged or of an unknown version."""
    found = _OPENING.fullmatch(re.sub(r"\s*[\r\n]\s*(?:\*(?!/) ?)?", " ", comment))
    if found is None:
        return None
    try:
        return _parsed(_FIELD.findall(found[1]))
    except (ValueError, IndexError):
        return None


def without_records(data: bytes) -> bytes:
    """To compare the fixes of two builds, whose digests may differ."""
    return re.sub(rb"/\* scoplens-fix .*?\*/", b"", data, flags=re.DOTALL)


def _parsed(words: list[str]) -> Record:
    values: dict[str, str] = {}
    texts: dict[str, list[str]] = {}
    field = ""
    for word in words[1:]:
        if word.startswith('"'):
            texts.setdefault(field, []).append(json.loads(word))
        else:
            field = word
            values.setdefault(*word.partition("=")[::2])

    def number(name: str) -> int | None:
        return _natural(values[name]) if name in values else None

    def pair(name: str) -> tuple[int, int] | None:
        if not values.get(name):
            return None
        first, second = map(_natural, values[name].split(","))
        return first, second

    size, rows, vectors = (number(name.replace("_", "-")) for name in _SIZES)
    tuning = Tuning(size, rows, vectors, "no-packs" not in values, "no-wavefronts" not in values)
    action, reassociate = Action(words[0]), "reassociate" in values
    if action not in (Action.PARALLELIZE, Action.SIMD, Action.OPTIMIZE, Action.HOIST):
        raise ValueError(action)
    digests = [Digests(*each.groups()) for each in map(_DIGESTS.fullmatch, words) if each]
    was = [each for name, listed in texts.items() if name.startswith("was") for each in listed]
    gaps = [(_natural(name[4:]), each[0]) for name, each in texts.items() if name[:4] == "gap="]
    return Record(
        FixRequest(action, reassociate=reassociate, min_work=number("min-work"), tuning=tuning),
        digests[0],
        no_overlap="no-overlap" in values,
        whole_program="whole-program" in values,
        twice="original" in values,
        braces="braces" in values,
        atomic="atomic" in values,
        added=pair("added") or (0, 0),
        rewrite=Rewrite(was[0], "".join(was[1:]), pair("was"), len(was) > 1) if was else None,
        gaps=tuple(gaps),
        replaces=pair("replaces"),
    )


def _natural(digits: str) -> int:
    if not digits.isdecimal():
        raise ValueError(digits)
    return int(digits)


def _pair(numbers: tuple[int, int]) -> str:
    return f"{numbers[0]},{numbers[1]}"


def _quoted(text: str) -> str:
    """JSON that neither ends the comment, nor opens one, nor holds a trigraph."""
    escaped = json.dumps(text).replace("*/", r"*\/").replace("/*", r"/\u002a")
    return escaped.replace("??", r"?\u003f")
