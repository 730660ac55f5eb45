"""A program under test, and the C files that it is part of."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from tests.oracle.interpreter.parser import parse

ELEMENTS = ("float", "double", "int", "unsigned", "long", "short", "unsigned char")


def view_type(element):
    return f"struct {element.split()[-1]}_view"


_PADDING = f"h = {' ^ '.join('h' * 20)}; " * 38
"""More instructions than a callee may have, if it is to be followed."""
_PRELUDE = {
    "assert": "#include <assert.h>",
    "fabsf?|fm(ax|in)f?|sqrt|frexp|modf|INFINITY": "#include <math.h>",
    "abort|abs|size_t|[mc]alloc|free|rand": "#include <stdlib.h>",
    "mem(set|cpy|move|cmp|chr)|strlen": "#include <string.h>",
    "MIN": "#define MIN(x, y) ((x) < (y) ? (x) : (y))",
    "MAX": "#define MAX(x, y) ((x) > (y) ? (x) : (y))",
    "SQUARE": "#define SQUARE(x) ((x) * (x))",
    "AT": "#define AT(base, row, column, stride) (base)[(row) * (stride) + (column)]",
    "ADD_TO": "#define ADD_TO(x, y) ((x) += (y))",
    "BULK": f"#define BULK {{ unsigned h = 1; if (!h) {{ {_PADDING} }} }}",
    "note": "extern int note(int);",
    "lookup": "extern int lookup(int);",
    "maxnum": "extern int maxnum(int);",
    "weigh": "extern int weigh(int) __attribute__((const));",
    "struct point": "struct point { float x; float y; int tag; short pair[2]; };",
    "struct queue": "struct queue { int len; int item[40]; };",
    **{
        view_type(element): f"{view_type(element)} {{ int len; int ld; {element} *data; }};"
        for element in ELEMENTS
    },
}


def prelude(text):
    """The headers, macros and structures that the text uses."""
    used = [line for name, line in _PRELUDE.items() if re.search(rf"\b({name})\b", text)]
    return "".join(line + "\n" for line in used)


def definitions(text):
    """A program's own macros and types, which a caller in another file needs too."""
    line = r"(?m)^(?:#(?!pragma)|enum |typedef |struct \w+ \{|static short ROW_).*\n"
    return "".join(re.findall(line, text))


def group(seed):
    """The seeds of a group share a request and its builds, and hence can share a file."""
    return seed // 20


@dataclass(frozen=True)
class Input:
    statements: str
    """C that sets the globals up and calls the kernel."""
    disjoint: bool = True
    """Whether distinct pointers, and the globals, are kept apart."""


class Subject(StrEnum):
    """What a later change is to."""

    CONSTANT = "constant"
    NAMED_TYPE = "named-type"
    SWITCH = "switch"
    """A macro that selects other code."""
    PLAIN_TYPE = "plain-type"
    HELPER = "helper"
    STATEMENT = "statement"


NAMED = (Subject.CONSTANT, Subject.NAMED_TYPE, Subject.SWITCH)
"""A fix must stay right after a change to these. After any other, a warning will do."""


class Copy(StrEnum):
    """Where an edit goes in a loop that a fix has written twice."""

    USERS = "the user's copy"
    DERIVED = "the derived copy"
    BOTH = "both copies"


@dataclass(frozen=True)
class Change:
    """What a user does to a program some time after a fix."""

    subject: Subject
    edits: tuple[tuple[str, str], ...]
    """Whole lines, old and new. With a `copy`, they lack their indentation."""
    copy: Copy | None = None
    storage: str | None = None
    inputs: tuple[Input, ...] | None = None
    """These two replace the program's own."""

    def __str__(self):
        edits = " and ".join(f"`{old.strip()}` becomes `{new.strip()}`" for old, new in self.edits)
        return " ".join(edits.split()) + (f" in {self.copy}" if self.copy else "")

    def applied(self, text):
        for old, new in self.edits:
            indent = " *" if self.copy else ""
            line = rf"(?m)^({indent}){re.escape(old)}$"
            text = re.sub(line, lambda match, new=new: match[1] + new, text)
        return text


@dataclass(frozen=True)
class Program:
    """Every name at file scope ends in the seed, so that programs can share a file."""

    seed: int
    text: str
    """What the engine sees: globals, helpers and the kernel."""
    storage: str
    """The globals that only the inputs name."""
    inputs: tuple[Input, ...]
    changes: tuple[Change, ...] = ()

    def after(self, change):
        """The user's copy says what a program means, so an edit of the other changes nothing."""
        if change.copy is Copy.DERIVED:
            return replace(self, changes=())
        return replace(
            self,
            text=change.applied(self.text),
            storage=change.storage or change.applied(self.storage),
            inputs=change.inputs or self.inputs,
            changes=(),
        )

    @property
    def entries(self):
        return [f"input{number}_{self.seed}" for number in range(len(self.inputs))]

    @property
    def harness(self):
        functions = zip(self.entries, self.inputs, strict=True)
        return self.storage + "".join(
            f"void {name}(void) {{ {given.statements} }}\n" for name, given in functions
        )

    @property
    def caller(self):
        """The harness as one function, since the engine runs clang for each that it reads."""
        calls = " ".join(given.statements for given in self.inputs)
        return f"{self.storage}void caller_{self.seed}(void) {{ {calls} }}\n"

    def parse(self, first_line=None):
        """The program with its harness. Its own text starts at `first_line`, if that is given."""
        head = prelude(self.text + self.harness)
        padding = "\n" * (first_line - 1 - head.count("\n")) if first_line else ""
        return parse(head + padding + self.text + self.harness)


class Batch:
    """Several programs in one file, which saves starting clang for each."""

    def __init__(self, programs):
        self.programs = programs
        self.prelude = prelude("".join(program.text + program.harness for program in programs))
        self.text = self.prelude
        self.lines = {}
        for program in programs:
            first = self.text.count("\n") + 1
            self.lines[program.seed] = range(first, first + program.text.count("\n"))
            self.text += program.text + "\n"

    def parse(self, program):
        return program.parse(self.lines[program.seed].start)
