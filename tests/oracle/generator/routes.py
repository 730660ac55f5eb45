"""A program's inputs as a caller that only the engine reads. Addresses take many ways."""

import random
import re
from itertools import count

ROUTES_HEADER = """struct box { void *x, *y; };
void *same(void *), put(void **, void *), fill(struct box *, void *);
struct box boxed(void *);
#ifdef OTHER_BUILD
#define EITHER(here, there) there
#else
#define EITHER(here, there) here
#endif
"""
ROUTES = """#include "routes.h"
void *same(void *p) { return p; }
void put(void **to, void *p) { *to = p; }
void fill(struct box *to, void *p) { to->y = p; }
struct box boxed(void *p) { struct box made = {0, p}; return made; }
"""
_ADDRESS = re.compile(r"\(void \*\)&\w+\[\d+\]")
# What the file declares, what runs before the input, and what stands for the address `@`.
_WAYS = (
    ("", "", "@"),
    ("", "", "same(@)"),
    ("", "", "boxed(@).y"),
    ("", "void *NAME = @;", "NAME"),
    ("", "void *NAME; put(&NAME, @);", "NAME"),
    ("", "struct box NAME; fill(&NAME, @);", "NAME.y"),
    ("", "struct box NAME = {@, 0}, NAME_copy = NAME;", "NAME_copy.x"),
    ("void *NAME = @;", "", "NAME"),
    ("void *NAME;\nvoid NAME_set(void) { NAME = @; }", "NAME_set();", "NAME"),
)
_ONLY_THERE = "\n#ifdef OTHER_BUILD\n{}\n#endif\n".format
_HERE_AND_THERE = "\n#ifndef OTHER_BUILD\n{}\n#else\n{}\n#endif\n".format
_WAYS_OF_ANOTHER_BUILD = (
    ("", "", "EITHER(SPARE, @)"),
    ("", "", _HERE_AND_THERE("SPARE", "@")),
    ("", "void *NAME = SPARE;" + _ONLY_THERE("NAME = @;"), "NAME"),
    ("", "struct box NAME = {0, SPARE};" + _ONLY_THERE("fill(&NAME, @);"), "NAME.y"),
    (_HERE_AND_THERE("void *NAME = SPARE;", "void *NAME = @;"), "", "NAME"),
    (
        "void *NAME = SPARE;\nvoid NAME_set(void) {" + _ONLY_THERE("NAME = @;") + "}",
        "NAME_set();",
        "NAME",
    ),
    (
        _HERE_AND_THERE("void *NAME(void) { return SPARE; }", "void *NAME(void) { return @; }"),
        "",
        "NAME()",
    ),
)


def plain_caller(program):
    """A line for each input, which ends in its name."""
    lines = (
        f"  {given.statements.replace('(void *)', '')} // {entry}\n"
        for entry, given in zip(program.entries, program.inputs, strict=True)
    )
    return f"{program.storage}void caller_{program.seed}(void) {{\n{''.join(lines)}}}\n"


def routed_caller(program):
    """In some programs, only a build with another macro has the input whose pointers overlap."""
    dice, numbers = random.Random(f"{program.seed}/routes"), count()
    is_hidden, hidden_way = dice.random() < 0.5, dice.choice(_WAYS_OF_ANOTHER_BUILD)
    declarations, statements = [], []

    def routed(address, way):
        name = f"way{next(numbers)}_{program.seed}"
        if "SPARE" in "".join(way):
            declarations.append(f"double {name}_spare[9];")
        parts = (e.replace("SPARE", "(void *)NAME_spare").replace("NAME", name) for e in way)
        declaration, before, value = (each.replace("@", address) for each in parts)
        declarations.append(declaration)
        statements.append(before)
        return value

    for given in program.inputs:
        ways = [hidden_way] if is_hidden and not given.disjoint else _WAYS
        rest = _ADDRESS.sub(lambda e, ways=ways: routed(e[0], dice.choice(ways)), given.statements)
        statements.append(rest)
    head, body = ("\n".join(filter(None, each)) for each in (declarations, statements))
    return f"{program.storage}{head}\nvoid caller_{program.seed}(void) {{\n{body}\n}}\n"
