"""A batch's file after a fix, and what a user may then do to it."""

import re
from dataclasses import dataclass, replace
from itertools import accumulate

from tests.oracle.generator.lines import lines_of
from tests.oracle.program import Copy


@dataclass(frozen=True)
class Version:
    pieces: dict
    """The text of each program. A fix's own macros stand in some of them."""
    rest: str

    @classmethod
    def of(cls, text, seeds):
        """A program ends with the first unindented `}` of its kernel."""
        pieces, start = {}, 0
        for seed in seeds:
            kernel = re.compile(rf" kernel_{seed}\(.*?\n\}}\n", re.DOTALL).search(text, start)
            end = kernel.end() if kernel else start
            pieces[seed], start = text[start:end], end
        return cls(pieces, text[start:])

    @property
    def text(self):
        return "".join(self.pieces.values()) + self.rest

    def functions(self, seed):
        return "".join(_function(seed).findall(self.pieces[seed]))

    def seed_at(self, line):
        ends = accumulate(piece.count("\n") for piece in self.pieces.values())
        return next(
            (seed for seed, end in zip(self.pieces, ends, strict=True) if line <= end), None
        )

    def only(self, seeds):
        """Without the other programs' functions, which would cost time and tell nothing."""
        others = (seed for seed in self.pieces if seed not in seeds)
        return self.having({seed: _function(seed).sub("", self.pieces[seed]) for seed in others})

    def having(self, pieces):
        return replace(self, pieces=self.pieces | pieces)


def _function(seed):
    return re.compile(
        rf"(?ms)^(?:// scoplens: [^\n]*\n)?(?:static|double|void) [^;{{(]*_{seed}\(.*?^\}}\n"
    )


def changed(piece, change):
    """None if the fix has left no such line, or no such copy of it."""
    lines = lines_of(piece)
    if change.copy is None:
        is_found = {old for old, _ in change.edits} <= set(map(str, lines))
        return change.applied(piece) if is_found else None
    ((old, new),) = change.edits
    found = [line for line in lines if line.text == old]
    if len(found) > 1 and not _is_under_a_comment(found[-1], lines):
        return None
    chosen = {Copy.USERS: found[-1:], Copy.DERIVED: found[:-1], Copy.BOTH: found}[change.copy]
    for line in reversed(chosen):
        piece = f"{piece[: line.end - len(old) - 1]}{new}\n{piece[line.end :]}"
    return piece if chosen else None


def _is_under_a_comment(line, lines):
    """The user's copy is in an `else` block that opens with a comment. No program has another."""
    blocks = (each for each in line.ancestors if each.text.endswith("else {"))
    return any(lines[lines.index(block) + 1].text.startswith("/*") for block in blocks)


def without_comments(text):
    return re.sub(r"(?s) */\*.*?\*/\n?", "", text)


def reformatted(piece):
    """With tabs, other spaces and other line breaks in its functions, and the same tokens."""

    def statement(match):
        indent, text = match[1], match[2].replace(" = ", "=").replace("[", " [ ")
        text = text.replace("; ", f";\n{indent}    ").replace("for (", "for(")
        text = text.replace("} else", f"}}\n{indent}else")
        return indent + re.sub(r" \{$", f"\n{indent}{{", text)

    parts = re.split(r"(?ms)(/\*.*?\*/|^ *#(?:\\\n|[^\n])*)", piece)
    parts[::2] = (re.sub(r"(?m)^( +)(\S.*)$", statement, part) for part in parts[::2])
    return re.sub(r"(?m)^(  )+", lambda match: "\t" * (len(match[0]) // 2), "".join(parts))
