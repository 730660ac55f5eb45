"""Edits that a user might make after a fix: of a plain type, a helper's body or a statement."""

import re
from dataclasses import replace
from itertools import islice

from tests.oracle.generator.declarations import TYPE, declared, retyped
from tests.oracle.generator.lines import lines_of
from tests.oracle.program import Change, Copy, Subject

_ELEMENT = r"[\w.]+(?:->\w+)?(?:\[[^][]*\])+"
_ASSIGNMENT = re.compile(rf"({_ELEMENT}|\w+) ([-+*]?=) (.*);")
_COPIES = (Copy.USERS, Copy.USERS, Copy.DERIVED, Copy.BOTH, Copy.BOTH)


def chosen_changes(named, edited):
    """Two changes of something named, and one edit. None stands for one that is of no use."""
    return (*islice(filter(None, named), 2), *islice(filter(None, edited), 1))


def edits(program, names, counters, other_types):
    """Some changes of any kind. They may make the program undefined."""
    rng = names.rng
    lines = lines_of(program.text)
    for _ in range(8):
        if rng.random() < 0.25:
            change = _of_a_type(program, rng, counters, other_types)
        elif rng.random() < 0.4 and (helpers := _helpers(lines)):
            head, events = str(rng.choice(helpers)), names.events
            change = Change(Subject.HELPER, ((head, f"{head}\n  {events} = {events} * 3 + 1;"),))
        else:
            change = _of_a_statement(lines, names)
        if change:
            yield change


def _helpers(lines):
    return [line for line in lines if line.text.startswith("static") and line.opens_block]


def _of_a_type(program, rng, counters, other_types):
    """Declarations in the loops stay as they are."""
    lines = [line for line in lines_of(program.text) if not line.is_in_loop]
    outside = [str(line) for line in lines if not re.match("#|typedef|struct .* {", line.text)]
    found = [pair for pair in declared("\n".join(outside), counters) if other_types(*pair)]
    # A pointer that counts a loop is subtracted from its start, which needs one type for both.
    if not found or re.search(r"for \([\w ]+\*", program.text):
        return None
    pair = rng.choice(found)
    spellings = {pair: rng.choice(other_types(*pair))}

    def changed(text):
        return retyped(text, spellings, counters)

    return Change(
        Subject.PLAIN_TYPE,
        tuple((line, changed(line)) for line in dict.fromkeys(outside) if changed(line) != line),
        storage="".join(
            line if re.match("#|typedef", line) else changed(line)
            for line in program.storage.splitlines(keepends=True)
        ),
        inputs=tuple(replace(each, statements=changed(each.statements)) for each in program.inputs),
    )


def _of_a_statement(lines, names):
    texts = [line.text for line in lines]
    found = [
        (line, new)
        for before, line in zip(["", *texts], lines, strict=False)
        if (line.is_in_loop or line.is_in_helper) and texts.count(line.text) == 1
        if not before.startswith("#pragma")
        for new in _variants(line.text, texts, names)
    ]
    if not found:
        return None
    line, new = names.rng.choice(found)
    subject = Subject.HELPER if line.is_in_helper else Subject.STATEMENT
    return Change(subject, ((line.text, new),), copy=names.rng.choice(_COPIES))


def _variants(text, texts, names):
    # The sanitizers see neither a read of an unset element nor an access far beyond an array.
    unset = [] if names.is_traced else re.findall(r"(?m)^\w+ (\w+)\[[^]]*\];", "\n".join(texts))
    if text.startswith("for ("):
        if " = 0;" in text and not unset:
            yield text.replace(" = 0;", " = 1;", 1)
        if " < " in text and names.is_traced:
            yield text.replace(" < ", " <= ", 1)
    elif (value := re.fullmatch(r"return (.*);", text)) and "&" not in text:
        yield f"return ({value[1]}) + 1;"
    elif (parts := _ASSIGNMENT.fullmatch(text)) and not re.search(rf"\+\+|--|^{TYPE}", text):
        target, operator, value = parts.groups()
        yield f"{target} {operator} ({value}) + 1;"
        elements = re.findall(rf"(?<![\w.>\]]){_ELEMENT}(?![.\[])", text)
        for element in elements if target.endswith("]") else ():
            if element.split("[")[0] not in unset:
                yield f"{target} {operator} ({value}) + {element[:-1]} {names.rng.choice('+-')} 1];"
