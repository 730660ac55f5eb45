"""Pragmas that are meant as OpenMP, and that no compiler takes so.

    #pragma parallel for
    #pragma opm parallel for
    #pragma omp paralel for

Other compilers' pragmas come close: Intel's `parallel` and `simd`, SGI's `critical`, Microsoft's
`section`, XcalableMP's `xmp task`. So only what is listed here counts, and never a mere likeness.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from scoplens.results.places import Span
from scoplens.syntax.clauses import Pragma, parse_pragma
from scoplens.syntax.directives import may_have_directives, pragmas_where, read_directives
from scoplens.syntax.text import text_of
from scoplens.syntax.tokens import Token
from scoplens.workspace import TranslationUnit

_NEARLY_OMP = re.compile(r"o+m+p+|opm|mop|pom|0mp|om|open_?mp", re.IGNORECASE)
_RUN_TOGETHER = re.compile(r"(?:omp_?)?(parallel)(?:_?(for))?", re.IGNORECASE)
_COMMON = (
    *("parallel", "for", "simd", "sections", "single", "master", "critical", "atomic", "barrier"),
    *("ordered", "taskwait", "threadprivate"),
)
"""No other name of a directive is as close to one of these as a slip is, but for `section`."""
_IN_A_TEAM = (
    *("atomic", "barrier", "critical", "flush", "masked", "master", "ordered", "sections"),
    *("single", "task", "taskgroup", "taskloop", "taskwait"),
)
"""Outside a parallel region, such a word alone may be some compiler's own pragma."""
_DIRECTIVES = frozenset(
    (*_COMMON, *_IN_A_TEAM, "section", "target", "teams", "distribute", "loop", "declare")
)
_COMBINED = (
    *(("parallel", word) for word in ("for", "sections", "master", "masked")),
    *(("target", word) for word in ("teams", "parallel")),
    *(("teams", "distribute"), ("distribute", "parallel"), ("declare", "simd")),
)
_CLAUSES = frozenset(
    (
        *("private", "firstprivate", "lastprivate", "shared", "default", "reduction", "linear"),
        *("schedule", "collapse", "ordered", "nowait", "order", "if", "final", "untied", "depend"),
        *("priority", "grainsize", "num_tasks", "copyprivate", "filter", "hint", "read", "write"),
        *("update", "capture", "compare", "seq_cst", "safelen", "simdlen", "aligned"),
    )
)


@dataclass(frozen=True, slots=True)
class Lookalike:
    span: Span
    slip: str | None
    """The word that is misspelt; None if `omp` is missing."""
    meant: str
    """The directive's name, such as `parallel for`."""


@dataclass(frozen=True, slots=True)
class _Intent:
    slip: str | None
    meant: tuple[str, ...]
    needs: str | None = None
    """A word of a directive that must be around it."""


def lookalikes(unit: TranslationUnit) -> Iterator[Lookalike]:
    """Those in the code that is compiled."""
    if not may_have_directives(unit) and not _has_suspect(unit):
        return
    for span, words in pragmas_where(unit, lambda words: _intent(words) is not None):
        intent = _intent(words)
        assert intent
        if intent.needs is None or any(
            intent.needs in each.words and each.statement and span.start in each.statement
            for each in read_directives(unit)
        ):
            yield Lookalike(span, intent.slip, " ".join(intent.meant))


def _has_suspect(unit: TranslationUnit) -> bool:
    """Spares most files a run of the preprocessor."""
    if b"pragma" not in unit.source.text:
        return False
    text = text_of(unit)
    pragmas = (each for each in text.directives if text.directive_name(each) == "pragma")
    return any(_intent(text.directive_words(each)[1:]) for each in pragmas)


def _intent(words: Sequence[Token]) -> _Intent | None:
    """`words` follow `#pragma`."""
    if not words:
        return None
    first, rest = words[0].text, words[1:]
    if first == "omp":
        return _misspelt_name(rest) if rest else None
    if _NEARLY_OMP.fullmatch(first):
        name = parse_pragma([each._replace(text=each.text.lower()) for each in rest]).words
        return _Intent(first, name) if name and name[0] in _DIRECTIVES else None
    if first.lower().startswith("omp"):
        return _run_together(words)
    return _without_omp(parse_pragma(words))


def _misspelt_name(words: Sequence[Token]) -> _Intent | None:
    """gcc passes over a directive that it does not know, and clang refuses it."""
    written = words[0].text
    if written in _DIRECTIVES:
        return None
    lower = written.lower()
    if lower in _DIRECTIVES:
        return _Intent(written, _name([lower], words))
    swapped = [each for each in _COMMON if sorted(each) == sorted(lower)]
    close = swapped or get_close_matches(lower, _COMMON, n=1, cutoff=0.82)
    return _run_together(words) or (_Intent(written, _name(close, words)) if close else None)


def _run_together(words: Sequence[Token]) -> _Intent | None:
    if not (parts := _RUN_TOGETHER.fullmatch(words[0].text)):
        return None
    return _Intent(words[0].text, _name([e.lower() for e in parts.groups() if e], words))


def _name(start: Sequence[str], words: Sequence[Token]) -> tuple[str, ...]:
    """The directive's name, with `start` in place of the first word."""
    rest = (each._replace(text=each.text.lower()) for each in words[1:])
    return parse_pragma([*(words[0]._replace(text=each) for each in start), *rest]).words


def _without_omp(pragma: Pragma) -> _Intent | None:
    name, clauses = pragma.words, [each.clause for each in pragma.clauses]
    if name[:2] in _COMBINED:
        return _Intent(None, name)
    if not pragma.well_formed:
        return None
    if name == ("parallel",):
        # Intel's and SGI's have `private`, `shared` and `if`, and a `reduction` with no operator.
        is_openmp = any(
            each.name in ("default", "proc_bind") or (each.name == "reduction" and each.modifier)
            for each in clauses
        )
        return _Intent(None, name) if is_openmp else None
    if name == ("section",) and not clauses:
        return _Intent(None, name, needs="sections")
    if not all(each.name in _CLAUSES for each in clauses):
        return None
    if name[0] == "for":
        return _Intent(None, name)
    return _Intent(None, name, needs="parallel") if name[0] in _IN_A_TEAM else None
