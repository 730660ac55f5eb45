"""The picture of one loop of a file."""

from __future__ import annotations

from scoplens.checking.functions import deep_recursion
from scoplens.checking.inclusions import weakest_way
from scoplens.checking.places import describe
from scoplens.checking.units import examine
from scoplens.limits import TooComplexError
from scoplens.picture.sketching import UndrawableError, sketch
from scoplens.picture.svg import render_svg
from scoplens.results.pictures import Picture
from scoplens.results.places import Position
from scoplens.results.reports import LoopReport
from scoplens.workspace import TranslationUnit, query


def draw(unit: TranslationUnit, position: Position) -> Picture | None:
    """The iteration space of the loop that `describe` picks, or None if there is no loop."""
    description = describe(unit, position)
    if description is None:
        return None
    way = weakest_way(unit, description.loop)
    return _picture(way, description.loop, description.transform is not None)


@query(keep=16)
def _picture(unit: TranslationUnit, loop: LoopReport, has_transform: bool) -> Picture:
    checked = examine(unit, loop.function)
    judgements = checked.judgements
    inside = next((each.loop.nest() for each in judgements if each.loop.span == loop.span), [])
    try:
        with deep_recursion():
            nest = [each for each in judgements if each.loop in inside]
            space = sketch(nest, checked.transforms.around(loop.span) if has_transform else None)
    except (UndrawableError, TooComplexError) as error:
        return Picture(None, f"There is no picture, because {error}.")
    title = f"The iterations of the loop on line {loop.span.start.line} of '{loop.function}'"
    return Picture(render_svg(space, title))
