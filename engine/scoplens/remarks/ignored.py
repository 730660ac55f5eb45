"""The warning on a pragma that only looks like OpenMP."""

from __future__ import annotations

from collections.abc import Iterator

from scoplens.results.reports import Code, Remark, Severity
from scoplens.syntax.lookalikes import lookalikes
from scoplens.workspace import TranslationUnit


def ignored_directives(unit: TranslationUnit) -> Iterator[Remark]:
    for each in dict.fromkeys(lookalikes(unit)):
        why = f"'{each.slip}' is not a word of OpenMP" if each.slip else "it lacks 'omp'"
        message = (
            f"No compiler takes this pragma for OpenMP, since {why}. "
            f"The directive starts with '#pragma omp {each.meant}'."
        )
        yield Remark(Code.IGNORED_DIRECTIVE, each.span, message, Severity.WARNING)
