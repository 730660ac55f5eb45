"""The page of each remark code: what it says, an example, and what to do."""

from __future__ import annotations

from pathlib import Path

from scoplens.results.reports import Code

_PAGES = Path(__file__).with_name("pages")


def page_path(code: Code) -> Path:
    return _PAGES / f"{code}.md"


def page(code: Code) -> str:
    """In Markdown."""
    return page_path(code).read_text(encoding="utf-8")


def description(code: Code) -> str:
    """The page's first two paragraphs, or only the first if an example follows, on one line."""
    first, second = page(code).split("\n\n")[1:3]
    is_prose = not second.startswith(("#", "```", "|", "- ")) and not second.endswith(":")
    return " ".join(f"{first} {second}".split()) if is_prose else first


def summary(code: Code) -> str:
    """The sentence under the page's heading."""
    return page(code).split("\n\n")[1]
