"""Named constants, named types and build switches, and the lines that define them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.oracle.generator.declarations import TYPE, declared, retyped
from tests.oracle.generator.lines import lines_of
from tests.oracle.program import Change, Subject

_IN_THE_PREPROCESSOR = {"#define {name} {value}": 10, "#define {name} ({less} + 1)": 3}
_AT_COMPILE_TIME = _IN_THE_PREPROCESSOR | {
    "enum {{ {name} = {value} }};": 4,
    "#define BASE_{name} {less}\n#define {name} (BASE_{name} + 1)": 2,
}
_AS_A_SIZE = {
    "static short ROW_{name}[{value}];\n"
    "#define {name} ((int)(sizeof ROW_{name} / sizeof ROW_{name}[0]))": 2
}
_AT_FILE_SCOPE = {"static const int {name} = {value};": 3, "const int {name} = {value};": 1}
_IN_THE_KERNEL = {"  const int {name} = {value};": 4, "  int {name} = {value};": 5}
_ODD = {"#define {name} {value}u": 1, "#define {name} {value}L": 1, "#define {name} {less} + 1": 1}
"""These change the type or the grouping of the expressions that use them."""


@dataclass(frozen=True)
class Setting:
    """Something outside the loops that a user may give another value."""

    subject: Subject
    name: str
    lines: Callable
    """The text that gives it a value."""
    value: object
    others: tuple


class Names:
    def __init__(self, rng, seed, is_traced):
        """Without a trace to drop undefined inputs, each constant is a plain `int`."""
        self.rng, self.seed, self.is_traced = rng, seed, is_traced
        self.values = {}
        self.settings = []
        self.types = {}
        """For a type and a role, its name."""
        self.events = f"events_{seed}"
        """A global whose updates give another result in another order."""
        self._others = {}

    def chance(self, share):
        return self.rng.random() < share

    def constant(self, stem, value, others):
        name = f"{stem}{len(self.values) or ''}_{self.seed}"
        self.values[name] = value
        self._others[name] = tuple(other for other in others if other != value)
        return name

    def defined(self, text):
        """With a definition of each constant that it uses, of a form that fits those uses."""
        start = re.search(rf" kernel_{self.seed}\(.*\n", text).end()
        head, body = text[:start], text[start:]
        for name, value in self.values.items():
            if not re.search(rf"\b{name}\b", text):
                continue
            forms, others = dict(_AT_COMPILE_TIME), self._others[name]
            is_length = re.search(rf"{TYPE} \w+\[[^;=,]*\b{name}\b", text)
            if not is_length:
                forms |= _AT_FILE_SCOPE | ({} if name in text[:start] else _IN_THE_KERNEL)
                forms |= _ODD if self.is_traced and value >= 0 else {}
            if value > 0:
                forms |= _AS_A_SIZE
            (form,) = self.rng.choices(list(forms), list(forms.values()))
            if is_length or form in _AS_A_SIZE:
                others = tuple(other for other in others if other > 0)

            def lines(value, form=form, name=name):
                return form.format(name=name, value=value, less=value - 1) + "\n"

            self.settings.append(Setting(Subject.CONSTANT, name, lines, value, others))
            if form in _IN_THE_KERNEL:
                body = lines(value) + body
            else:
                head = lines(value) + head
        return head + body

    def name_types(self, text, counters, others):
        """Chooses names for some of the text's types. Returns the lines that define them."""
        lines = ""
        for kind, role in declared(text, counters):
            if (kind, "element") in self.types and role == "scalar" and self.chance(0.6):
                self.types[kind, role] = self.types[kind, "element"]
            elif others(kind, role) and self.chance(0.3 if role == "element" else 0.15):
                name = f"{role}{len(self.types) or ''}_{self.seed}"
                form = f"typedef {{}} {name};\n"
                if self.chance(0.5):
                    name = name.upper()
                    form = f"#define {name} {{}}\n"
                self.types[kind, role] = name
                self.settings.append(
                    Setting(Subject.NAMED_TYPE, name, form.format, kind, others(kind, role))
                )
                lines += form.format(kind)
        return lines

    def typed(self, text, counters):
        return retyped(text, self.types, counters)

    def switched(self, text):
        """Perhaps with code that only another build compiles: in a loop or helper, or after it."""
        lines = lines_of(text)
        helpers = [line for line in lines if line.text.startswith("static") and line.opens_block]
        loops = [line for line in lines if line.is_loop and line.opens_block]
        loops = [line for line in loops if "collapse" not in text]
        switch, count = f"PROFILE_{self.seed}", f"COUNT_{self.seed}"
        update = f"{self.events} = {self.events} * 3 + 1"
        kernel = text[text.find(" kernel_") + 1 :]
        off, on = f"// {switch} is not defined\n", f"#define {switch}\n"
        if helpers and self.chance(0.3):
            line, head = self.rng.choice(helpers), off
            inserted = f"#ifdef {switch}\n  {update};\n#endif\n"
        elif loops and self.chance(0.07):
            line = self.rng.choice(loops)
            inserted = f"{line.indent}  {count}();\n"
            empty, full = f"#define {count}()\n", f"#define {count}() ({update})\n"
            head = f"{off}#ifdef {switch}\n{full}#else\n{empty}#endif\n"
            if self.chance(0.3):
                head, off, on = empty, empty, full
        elif (read := re.findall(rf"(?m)^  {TYPE} (\w+) = \d+;$", kernel)) and self.chance(0.12):
            nests = [each for each in lines if each.is_in_loop or str(each).startswith("  }")]
            line, head = nests[-1], off
            inserted = (
                f"#ifdef {switch}\n  {self.events} = {self.rng.choice(read)} > 1 ? 5 : 9;\n#endif\n"
            )
        else:
            return f"unsigned {self.events};\n{text}" if helpers else text
        self.settings.append(Setting(Subject.SWITCH, switch, str, off, (on,)))
        return f"{head}unsigned {self.events};\n{text[: line.end]}{inserted}{text[line.end :]}"

    def changes(self):
        """Some changes of one or two settings, each with the values of the constants after it.

        A fix may test one constant and freeze another, which a change of both would not show.
        """
        settings = [setting for setting in self.settings if setting.others]
        seen = set()
        for first in self.rng.sample(2 * settings, 2 * len(settings)):
            alike = [other for other in settings if other.subject is first.subject]
            chosen = dict.fromkeys([first, self.rng.choice(alike) if self.chance(0.25) else first])
            edits, values = [], dict(self.values)
            for setting in chosen:
                value = self.rng.choice(setting.others)
                if setting.name in values:
                    values[setting.name] = value
                before, after = (
                    setting.lines(each).splitlines() for each in (setting.value, value)
                )
                edits += [pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]]
            if frozenset(edits) not in seen:
                seen.add(frozenset(edits))
                yield Change(first.subject, tuple(edits)), values
