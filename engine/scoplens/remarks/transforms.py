"""The remark that a nest has a better order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from scoplens.results.places import Span
from scoplens.results.reports import Code, Remark, Severity
from scoplens.schedule.transforms import Transform
from scoplens.syntax.directives import Directive
from scoplens.syntax.text import Text


def with_transforms(
    text: Text,
    remarks: Sequence[Remark],
    transforms: Sequence[Transform],
    directives: Sequence[Directive],
) -> list[Remark]:
    """A better order is the most that there is to say about a nest. Of several, the first leads."""
    claimed = [each.statement for each in directives if each.statement]
    added: list[Remark] = []
    nests: list[Span] = []
    for transform in transforms:
        spans = transform.region.nests
        is_claimed = any(a.start in b or b.start in a for a in claimed for b in spans)
        if not (is_claimed or transform.region.is_small or transform.is_short):
            start, message = spans[0].start, f"A faster order {transform.in_words()}."
            code, span = Code.TRANSFORM_AVAILABLE, text.header_span(start)
            around = transform.region.surrounding
            severity = Severity.HINT if around in nests else Severity.INFORMATION
            added.append(Remark(code, span, message, severity, loop=start))
            nests += [around] if around else spans

    def yields(remark: Remark) -> bool:
        return any(remark.loop and remark.loop in span for span in nests)

    return [*(replace(e, severity=Severity.HINT) if yields(e) else e for e in remarks), *added]
