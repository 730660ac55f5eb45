"""Finds a parallel region all of whose threads surely call a function, with the same arguments.

#pragma omp parallel
tally(n, a);            // so an `omp for` in `tally` shares its loop out
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile

from scoplens.project.definers import home_of
from scoplens.project.disk import real
from scoplens.project.index import index_of, units_of
from scoplens.results.inputs import ScoplensError
from scoplens.results.reports import Related
from scoplens.syntax.directives import Directive, read_directives
from scoplens.syntax.macros import words_behind
from scoplens.syntax.outline import read_outline
from scoplens.syntax.text import Range, text_of
from scoplens.syntax.tokens import TokenKind, matching
from scoplens.syntax.written import is_called
from scoplens.toolchain.compiling import preprocess, with_openmp
from scoplens.toolchain.ways import first_way
from scoplens.workspace import TranslationUnit

_MOST_FILES = 8
_PER_THREAD = re.compile(rb"threadprivate|_Thread_local|__thread\b|\bthread_local")


def calling_region(unit: TranslationUnit, function: str) -> Related | None:
    for caller in _callers(unit, function):
        for directive in read_directives(caller):
            if _only_calls(caller, directive, function):
                path = None if caller is unit else str(caller.source.path)
                return Related(directive.span, f"all threads call '{function}' here", path)
    return None


def _callers(unit: TranslationUnit, function: str) -> Iterator[TranslationUnit]:
    """The files whose calls of that name surely reach this one."""
    yield unit
    outline, index, own = read_outline(unit), index_of(unit), real(unit.source.path)
    if outline is None or function in outline.statics:
        return
    paths = (e for e in index.mentioning(function) if e != own and e.suffix == ".c")
    for path in [each for each in paths if index.files[each].mentions("omp")][:_MOST_FILES]:
        if not (index.is_program(own) and index.is_program(path)):
            with suppress(ScoplensError):
                caller = first_way(units_of(unit, path)[0])
                is_own = any(each.path == path for each in index.definitions(function))
                if not is_own and home_of(caller, function) == own:
                    yield caller


def _only_calls(unit: TranslationUnit, directive: Directive, function: str) -> bool:
    """Whether the call is the first thing that the region does, and its data are all shared."""
    if directive.words != ("parallel",) or directive.statement is None:
        return False
    if not all(e.name == "shared" or "none" in e.items for e in directive.clauses):
        return False
    text = text_of(unit)
    region = Range(text.offset(directive.span.end), text.offset(directive.statement.end))
    tokens = (each for each in text.tokens_in(region) if each.kind is not TokenKind.COMMENT)
    code = list(dropwhile(lambda each: each.text == "{", tokens))
    if [each.text for each in code[:2]] != [function, "("]:
        return False
    arguments = code[2 : matching(code, 1)]
    names = {each.text for each in arguments if each.is_identifier}
    behind = words_behind(unit, [function, *names]) - {function, *names}
    return (
        not any(e.is_identifier and is_called(arguments, at) for at, e in enumerate(arguments))
        and not any(each.text in ("++", "--", "=", "{") for each in arguments)
        and all(each[0].isdecimal() for each in behind)
        and not _PER_THREAD.search(preprocess(with_openmp(unit)) or b"threadprivate")
    )
