"""Shows the engine a batch as a project, whose helpers lie in two other files.

Every file keeps the batch's line numbers. Everything else in the oracle sees only the whole text.
"""

import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scoplens.results.inputs import ProjectFiles, Source
from tests import engine
from tests.oracle.generator.routes import ROUTES, ROUTES_HEADER
from tests.oracle.program import group

_FUNCTION = re.compile(
    r"(?ms)^(?P<static>static (?:inline )?)?(?P<result>\w[^;{}()=\n]*?)"
    r"\b(?P<name>\w+_(?P<seed>\d+))\((?P<parameters>[^\n]*?)\) \{(?P<body>\n.*?^\}| [^\n]*\})$"
)
_VARIABLE = re.compile(r"(?m)^(?!static|const|extern|typedef|enum)(\w[^(){}=\n]*_\d+(?:\[.*\])?;)$")
_OTHERS = ("first.c", "second.c")
_CALLERS = "callers.c"

ALL_SPLIT = range(9_000_000, 10_000_000)
"""Every batch of these seeds is split."""


def is_split(text):
    kernel = re.search(r"kernel_(\d+)", text)
    return bool(kernel) and (group(int(kernel[1])) % 4 == 2 or int(kernel[1]) in ALL_SPLIT)


@dataclass(frozen=True)
class _Helper:
    text: str
    file: str
    prototype: str
    definition: str

    @property
    def placeholder(self):
        return self.prototype + "\n" * self.text.count("\n")


def _helpers(text):
    """By their texts. The targets of pointers stay with the kernel, where a guard can name them."""
    found, counts = {}, Counter()
    for match in _FUNCTION.finditer(text):
        if match["static"] and not match["name"].startswith("target"):
            number = counts[match["seed"]]
            counts[match["seed"]] += 1
            head = f"{match['result']}{match['name']}({match['parameters']})"
            is_wrapped = int(match["seed"]) % 2 and not re.search(r"[\[(]", match["parameters"])
            own = _wrapped(match, head, number // 2) if is_wrapped else f"{head} {{{match['body']}"
            found[match[0]] = _Helper(match[0], _OTHERS[number % 2], f"{head};", own)
    return found


def _wrapped(match, head, number):
    """The body goes to a `static` function, whose name the other file has for another."""
    inner = f"inner{number}_{match['seed']}"
    arguments = ", ".join(re.findall(r"(\w+)(?:,|$)", match["parameters"].removeprefix("void")))
    gives = "" if match["result"].strip() == "void" else "return "
    return (
        f"{head}; static {match['result']}{inner}({match['parameters']}) {{{match['body']}"
        f" {head} {{ {gives}{inner}({arguments}); }}"
    )


@contextmanager
def _project(text, options, callers):
    """Gives the sources, with their options and the helpers. The kernels are in the first.

    Any `callers` are in the last.
    """
    helpers = _helpers(text)

    def in_file(name):
        def shown(match):
            if helper := helpers.get(match[0]):
                return helper.definition if helper.file == name else helper.placeholder
            if name == _CALLERS and match["name"].startswith("kernel"):
                return f"{match['result']}{match['name']}({match['parameters']});"
            return match[0] if name == "generated.c" else "\n" * match[0].count("\n")

        own = _FUNCTION.sub(shown, text)
        return own if name == "generated.c" else _VARIABLE.sub(r"extern \1", own)

    files = {name: in_file(name) for name in ("generated.c", *_OTHERS)}
    if callers:
        files |= {"routes.h": ROUTES_HEADER, "routes.c": ROUTES}
        files[_CALLERS] = f'{in_file(_CALLERS)}#include "routes.h"\n{callers}'

    with TemporaryDirectory(prefix="oracle-project-") as folder:
        root = Path(folder).resolve()
        sources = [Source(root / name, own.encode()) for name, own in files.items()]
        for source in sources:
            source.path.write_bytes(source.text)
        yield sources, replace(options, project=ProjectFiles(root, flags=options.flags)), helpers


def analyze(text, options, *, with_helpers, callers=""):
    """`with_helpers`, the report also has the loops of the other files."""
    with _project(text, options, callers) as (sources, options, _):
        reports = [engine.analyze(each, options) for each in sources[: 3 if with_helpers else 1]]
    loops = tuple(loop for each in reports for loop in each.loops)
    return replace(reports[0], loops=loops, remarks=sum((each.remarks for each in reports), ()))


def analyze_callers(text, options, callers):
    """The text of the callers' file, and its report."""
    with _project(text, options, callers) as (sources, options, _):
        return sources[-1].text.decode(), engine.analyze(sources[-1], options)


def fix(text, options, request, callers=""):
    """The change, with the helpers put back."""
    with _project(text, options, callers) as (sources, options, helpers):
        change = engine.fix(sources[0], options, request)
    whole = change.text.decode()
    for helper in helpers.values():
        whole = whole.replace(f"\n{helper.placeholder}", f"\n{helper.text}")
    return replace(change, text=whole.encode())
