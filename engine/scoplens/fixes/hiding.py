"""Finds a helper's global that new code names where the name means something else.

    static int offset(void) { return m; }
    void f(int n, short *a) {
      enum { m = 1000 };   // or a typedef, or a #define
      for (int i = 0; i < n; i++) a[i + offset()] = a[i];

The analysis knows when a variable hides it, but these leave no trace in the IR.
"""

from __future__ import annotations

from scoplens.fixes.context import Context, Proposal
from scoplens.fixes.openmp.regions import own_regions
from scoplens.syntax.macros import replaced_names
from scoplens.syntax.outline import plain_names, read_outline
from scoplens.syntax.tokens import words
from scoplens.syntax.tree import read_function


def hidden_name(context: Context, proposal: Proposal) -> str | None:
    unit, loop = context.unit, context.loop_at(proposal.loop)
    outline, regions = read_outline(unit), own_regions(context)
    if not (loop and outline and (own := outline.find(loop.function))):
        return None
    of_helpers = regions.reach(filter(regions.is_defined, own.mentions)) & outline.global_names
    written = {name for edit in proposal.edits for name in plain_names(words(edit.text))}
    suspects = {name for name in written & of_helpers if not regions.is_defined(name)}
    if not suspects:
        return None
    hidden = suspects & replaced_names(unit)
    function = read_function(unit, loop.function)
    body = context.text.code_in(function.body.range) if function and function.body.range else ()
    if function and any(token.text in ("enum", "typedef") for token in body):
        variables = {each.name for each in function.definition.variables()}
        hidden |= (suspects & own.mentions) - variables
    return min(hidden, default=None)
