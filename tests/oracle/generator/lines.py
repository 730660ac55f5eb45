"""Reads the structure of C that has one statement a line from its indentation."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    indent: str
    text: str
    end: int
    """The offset of the next line."""
    parent: "Line | None"

    def __str__(self):
        return self.indent + self.text

    @property
    def ancestors(self):
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @property
    def opens_block(self):
        return self.text.endswith("{")

    @property
    def is_loop(self):
        return bool(re.match(r"(for|while|do)\b", self.text))

    @property
    def is_in_loop(self):
        return any(line.is_loop for line in (self, *self.ancestors))

    @property
    def is_in_helper(self):
        return any(line.text.startswith("static") for line in self.ancestors)


def lines_of(text):
    lines, around = [], []
    for match in re.finditer(r"( *)(.*)\n", text):
        indent, own = match.groups()
        is_code = own and not own.startswith("#")
        while is_code and around and around[-1].indent >= indent:
            around.pop()
        lines.append(Line(indent, own, match.end(), around[-1] if around else None))
        if is_code:
            around.append(lines[-1])
    return lines
