"""Whether a clause would end a race and keep the serial results.

The verdict may rest on conditions. A clause comes with no guard, so it must be right without them.
"""

from __future__ import annotations

from scoplens.analysis.findings import Sharing, SharingKind, Weight
from scoplens.analysis.privatisation import failures
from scoplens.analysis.sections import section
from scoplens.evolution.atoms import Object
from scoplens.scop.scop import Scop


def why_no_clause(scop: Scop, sharing: Sharing) -> str | None:
    name = sharing.name
    base = sharing.array.base if sharing.array else sharing.variable
    if isinstance(base, Object) and base.storage == "static" and not scop.names.is_visible(base):
        return f"the static variable '{name}' is not in scope at the directive"
    if sharing.use is SharingKind.COUNTER:
        return f"'{name}' counts the iterations; compute it from the loop's counter"
    if sharing.private and sharing.private.buffer:
        return f"no clause copies what '{name}' points to; each thread must allocate its own"
    if sharing.private:
        assert sharing.shape
        with scop.assumptions.set_aside():
            found = failures(scop, sharing.references, sharing.shape, sharing.private.read_after)
            may_fail = bool(scop.assumptions.made) and any(map(scop.assumptions.possible, found))
        return (
            f"for some inputs, '{name}' keeps a value from outside an iteration"
            if may_fail
            else None
        )
    if sharing.reduction is None:
        return f"iterations depend on each other through '{name}'"
    if winner := sharing.reduction.winner:
        return f"no clause keeps '{winner.index}' with '{winner.value}'"
    if any(reason.weight is Weight.BLOCKS for reason in sharing.reasons):
        return f"a thread's own '{name}' would not skip what the running value skips"
    if sharing.array and sharing.reduction.section:
        with scop.assumptions.set_aside():
            if section(scop, sharing.array) != sharing.reduction.section:
                return f"the elements of '{name}' that are updated depend on the inputs"
        if not sharing.reduction.section.exists:
            return (
                f"a section of '{name}' may have elements that do not exist; make each update"
                " '#pragma omp atomic'"
            )
    return None
