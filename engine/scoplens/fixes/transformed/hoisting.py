"""Local copies of what a region reads from memory again and again.

    for (x = 0; x < image->width; x++) image->pixels[x] = 0;

A store of a byte might change `image->pixels`, so compilers do not vectorize this. The guard has
shown that it does not.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scoplens.fixes.context import Context, Refusal
from scoplens.fixes.editing.rereads import Reread, find_reread
from scoplens.schedule.regions import Region
from scoplens.syntax.loops import LoopStatement


def rereads_of(
    context: Context, nests: Sequence[LoopStatement], region: Region
) -> Iterator[Reread]:
    """One that cannot be replaced stays where it is, which costs only time."""
    for load in region.rereads:
        # A later nest's names might not mean the same before the first.
        try:
            if reread := find_reread(context, nests[0], load):
                yield reread
        except Refusal:
            continue
