"""One version of an open file."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from scoplens.results.inputs import Source
from scoplens_lsp.positions import LineIndex


@dataclass(frozen=True)
class Document:
    uri: str
    version: int
    text: str
    encoding: str
    """The unit in which the client counts columns."""
    fix_notes: dict[bytes, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """The notes of fixes that the client holds ready, by the text that each one leaves."""
    revision: int = 0
    """A new one makes the engine read the headers again."""

    @cached_property
    def source(self) -> Source:
        # An editor's buffer can hold half a surrogate pair.
        return Source(path_of(self.uri), self.text.encode(errors="surrogatepass"), self.revision)

    @cached_property
    def edition(self) -> str:
        """Tells this version from others. Its number starts again when the file is reopened."""
        return f"{self.version}-{hashlib.sha256(self.source.text).hexdigest()[:16]}"

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.source.text, self.encoding)


def path_of(uri: str) -> Path:
    """pygls's conversion loses a name that is not UTF-8, and takes `localhost` for a folder."""
    parts = urlsplit(uri)
    name = os.fsdecode(unquote_to_bytes(parts.path)) if parts.scheme == "file" else ""
    return Path(name or "untitled.c").absolute()
