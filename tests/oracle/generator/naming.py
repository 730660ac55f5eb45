"""Rewrites a finished kernel in the names that people give to numbers and types."""

import re

from tests.oracle.generator import inputs
from tests.oracle.generator.declarations import TYPE
from tests.oracle.generator.names import Setting
from tests.oracle.program import Subject, view_type

COUNTERS = r"(i|j|r|c_)\d*"
_STEMS = {"size": "SIZE", "leading": "STRIDE", "offset": "OFFSET", "limit": "LIMIT"}
_INTEGERS = ("int", "unsigned", "long", "size_t", "short", "unsigned char")
_LITERAL = r"(?<![\w.])\d+(?![\w.])"
_INITIALISED = re.compile(r"((?:const )?[\w ]+ \*?\w+ = (?:\S+ \+ )?)(\d+);")


def other_types(kind, _role):
    family = ("float", "double") if kind in ("float", "double") else _INTEGERS
    return tuple(other for other in family if other != kind)


def fix_parameters(kernel, body):
    """Turns some parameters into constants, unless the body writes them."""
    names, values = kernel.names, inputs.sizes(kernel, kernel.pick("roomy", "roomy", "tight"))
    for name, number in kernel.numbers.items():
        is_written = re.search(rf"\b{name} -?= ", body)
        if name in kernel.parameters and number.role in _STEMS and not is_written:  # noqa: SIM102
            if kernel.chance(0.3):
                value = values[name]
                others = (*_near(value), value + 1, value + 3, 0)
                kernel.constants[name] = names.constant(_STEMS[number.role], value, others)
                del kernel.parameters[name]


def named(kernel, text, storage):
    """The text, and the globals that only the inputs name."""
    names = kernel.names
    for parameter, name in kernel.constants.items():
        text = re.sub(rf"(?<![\w.])(?<!->){parameter}\b", name, text)
    text = _with_neutral_constants(kernel, _with_named_literals(kernel, text))
    text = names.defined(names.switched(text))
    # An input writes `dims` as an array of `int`.
    types = names.name_types(
        text,
        COUNTERS,
        lambda *pair: () if pair == ("int", "element") and "dims" in text else other_types(*pair),
    )
    for (kind, role), name in names.types.items():
        if role == "element" and (view := view_type(kind)) in text:
            own = f"{view}_{kernel.seed}"
            text, storage = text.replace(view, own), storage.replace(view, own)
            types += f"{own} {{ int len; int ld; {name} *data; }};\n"
    text = types + names.typed(text, COUNTERS)
    _note_initial_values(kernel, text)
    return text, names.typed(storage, COUNTERS)


def _near(value):
    return (value - 1, value + 1, value + 2, 2 * value, 1)


def _with_named_literals(kernel, text):
    """Equal numbers mostly share their name, and always if one is the length of an array."""
    lengths = re.findall(_LITERAL, " ".join(re.findall(rf"{TYPE} \w+(\[[^;=,]*\])", text)))
    chosen = {}

    def spelled(match):
        digits = match[0]
        if digits not in chosen:
            value = int(digits)
            is_named = kernel.chance({0: 0.05, 1: 0.15}.get(value, 0.35))
            chosen[digits] = is_named and kernel.names.constant("C", value, _near(value))
        return (
            chosen[digits]
            if chosen[digits] and (digits in lengths or kernel.chance(0.7))
            else digits
        )

    if "[i + 1]" in text and kernel.chance(0.4):
        macro = f"NEXT_{kernel.seed}"
        text = f"#define {macro}(x) ((x) + 1)\n" + text.replace("[i + 1]", f"[{macro}(i)]")
    return "".join(
        line if re.match(r"#pragma| *case ", line) else re.sub(_LITERAL, spelled, line)
        for line in text.splitlines(keepends=True)
    )


def _with_neutral_constants(kernel, text):
    """A step or a stride of 1 and an offset of 0 leave no mark in what a compiler makes."""
    names = kernel.names
    if kernel.chance(0.08):
        step = names.constant("STEP", 1, (2, 3))
        text = re.sub(r"(?<=; )(\w+)\+\+\)", rf"\1 += {step})", text, count=kernel.pick(0, 1))
    if (found := re.findall(r"\b\w+\[[ij]\]", text)) and kernel.chance(0.15):
        element = kernel.pick(*found)
        if kernel.chance(0.5):
            term = f"* {names.constant('STRIDE', 1, (0, 2, 3, -1))}"
        else:
            term = f"+ {names.constant('OFFSET', 0, (1, 2, -1))}"
        text = re.sub(
            rf"\b{re.escape(element)}", f"{element[:-1]} {term}]", text, count=kernel.pick(0, 1)
        )
    return text


def _note_initial_values(kernel, text):
    for name in kernel.locals:
        line = re.search(rf"(?m)^  (?! )(.*[ *]{name} = .*)$", text)
        if line and (parts := _INITIALISED.fullmatch(line[1])):
            lines, value = f"  {parts[1]}{{}};".format, int(parts[2])
            others = tuple(other for other in (0, *_near(value)) if other != value)
            kernel.names.settings.append(Setting(Subject.CONSTANT, name, lines, value, others))
