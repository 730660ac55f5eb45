"""Puts the text of the files that include a buffer around it, without moving any byte of it.

Each of those files is cut in two at its `#include`. clang reads the first halves before the buffer
and the second halves after it. So the buffer stays the main file, and holds this one inclusion.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from scoplens.limits import LARGEST_FILE
from scoplens.results.inputs import Inclusion, ScoplensError
from scoplens.toolchain.buffers import without_line_directives

_PIECE = re.compile(
    rb"""(?:^|(?<=\r)) (?:[ \t\f]|COMMENT)*+ (?:\#|%:) (?:[ \t]|COMMENT|\\\r?\n)*+ (?P<name>\w*+)
           (?: \\\r?\n | COMMENT | LITERAL | [^\r\n] )*+
         | COMMENT | LITERAL""".replace(
        b"COMMENT", rb"(?>/\*.*?\*/ | //(?:\\\r?\n|[^\r\n])*)"
    ).replace(b"LITERAL", rb"""(?: "(?:[^"\\\r\n]|\\.)*+" | '(?:[^'\\\r\n]|\\.)*+' )"""),
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_LINE_END = re.compile(rb"\r\n?|\n")


@dataclass(slots=True)
class Surroundings:
    flags: list[str] = field(default_factory=list)
    ending: bytes = b""
    """What follows the buffer."""
    descriptors: list[int] = field(default_factory=list)
    """The open files that clang must inherit."""


@contextmanager
def surroundings(
    inclusions: Sequence[Inclusion], replaced: Sequence[tuple[Path, bytes]] = ()
) -> Iterator[Surroundings]:
    """`replaced` gives files another text than they have on disk."""
    around, texts = Surroundings(), list(replaced)
    for depth, inclusion in enumerate(inclusions):
        # They stand beside the includer, since its quoted includes are looked for there.
        first, second = (inclusion.path.with_name(f".scoplens-{depth}{half}.c") for half in "ab")
        texts += zip((first, second), _halves(inclusion), strict=True)
        around.flags += ("-Xpreprocessor", f"-include{first}")
        around.ending = b'\n\n#include "%s"\n%s' % (os.fsencode(second), around.ending)
    with ExitStack() as stack:
        for path, text in texts:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(text)
            file.seek(0)
            around.descriptors.append(file.fileno())
            around.flags += ("-Xclang", "-remap-file", "-Xclang", f"{path};/dev/fd/{file.fileno()}")
        yield around


def saved_text(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise ScoplensError(f"Cannot read '{path}': {error.strerror}.") from error


def _halves(inclusion: Inclusion) -> tuple[bytes, bytes]:
    """The conditionals that are open at the cut are closed before it and opened again after it."""
    text = without_line_directives(saved_text(inclusion.path)).removeprefix(b"\xef\xbb\xbf")
    name = b"".join(b"\\%03o" % byte for byte in os.fsencode(inclusion.path))
    depth, line, counted = 0, 1, 0
    for piece in _PIECE.finditer(text):
        directive = piece["name"] or b""
        depth += directive.startswith(b"if") - (directive == b"endif")
        if directive.startswith((b"include", b"import")):
            line += len(_LINE_END.findall(text, counted, piece.end()))
            counted = piece.end()
            if line == inclusion.line:
                return (
                    b'#line 1 "%s"\n%s\n%s' % (name, text[: piece.start()], b"#endif\n" * depth),
                    b'%s#line %d "%s"\n%s' % (b"#if 1\n" * depth, line, name, text[piece.end() :]),
                )
    raise ScoplensError(f"The #include at {inclusion.path}:{inclusion.line} was not found there.")
