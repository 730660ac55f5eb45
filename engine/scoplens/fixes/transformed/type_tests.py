"""The tests of named types that go before the new code, and that a compiler folds.

double sum = 0; ... c[i] = sum;   // kept in `c[i]`, which is right while REAL is `double`
REAL window[WIDTH];               // one on each thread's stack, while WIDTH is small
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import prod

from scoplens.fixes.context import Context
from scoplens.fixes.editing.declaring import may_be_cxx, speller, type_at
from scoplens.schedule.expressions import AstSum
from scoplens.schedule.loop_ast import AstNode, Declare, Do, If, LocalArray, LoopAst
from scoplens.schedule.storage import MOST_BYTES
from scoplens.syntax.loops import LoopStatement
from scoplens.syntax.type_spelling import TypedSyntax

_WIDEST_NUMBER = 16


@dataclass(frozen=True, slots=True)
class TypeTests:
    context: Context
    nest: LoopStatement
    clauses: list[str] = field(default_factory=list)

    def require_same(self, name: str, first: TypedSyntax, second: TypedSyntax) -> None:
        """That two types which are equal today stay so. A refusal calls the first `name`."""
        if not any(map(speller(self.context, self.nest).is_named, (first, second))):
            return
        types = sorted({str(type_at(self.context, self.nest, e, name)) for e in (first, second)})
        if len(types) == 1:
            return
        one, other = types
        if may_be_cxx(self.context):
            # The quotient tells floating, signed and unsigned types apart.
            self._add(f"sizeof({one}) == sizeof({other})")
            self._add(f"({one})-3 / 2 == ({other})-3 / 2")
        else:
            self._add(f"__builtin_types_compatible_p({one}, {other})")

    def limit_stack(self, program: LoopAst, held: Callable[[LocalArray], TypedSyntax]) -> None:
        """That the new variables fit the stack, where a named type or size could overfill it."""
        sizes = {AstSum.of(symbol): size.value for symbol, size in program.sizes.items()}
        is_named = speller(self.context, self.nest).is_named
        for together in _in_scope_together(program.body):
            today = fixed = most = 0
            named: Counter[str] = Counter()
            for storage in together:
                subject, size = held(storage), storage.holds.size or 0
                count = prod(sizes[each] for each in storage.extents)
                today += count * size
                if not is_named(subject):
                    fixed += count * size
                    continue
                named[str(type_at(self.context, self.nest, subject, storage.holds.name))] += count
                type_ = subject.type
                is_number = type_ is not None and (type_.is_arithmetic or type_.is_pointer)
                most += count * max(size, _WIDEST_NUMBER) if is_number else 2 * MOST_BYTES
            limit = max(today, MOST_BYTES)
            if fixed + most > limit:
                terms = (
                    f"{count} * sizeof({each})" if count > 1 else f"sizeof({each})"
                    for each, count in named.items()
                )
                self._add(f"{' + '.join(terms)} <= {limit - fixed}")

    def _add(self, clause: str) -> None:
        if clause not in self.clauses:
            self.clauses.append(clause)


def _in_scope_together(
    body: Sequence[AstNode], outer: tuple[LocalArray, ...] = ()
) -> Iterator[tuple[LocalArray, ...]]:
    """Each largest set of storage that is in scope at some statement."""
    inner = list(_outermost_declarations(body))
    if not inner:
        yield outer
    for each in inner:
        yield from _in_scope_together(each.body, (*outer, each.storage))


def _outermost_declarations(body: Sequence[AstNode]) -> Iterator[Declare]:
    for code in body:
        if isinstance(code, Declare):
            yield code
        elif not isinstance(code, Do):
            yield from _outermost_declarations(code.body)
        if isinstance(code, If):
            yield from _outermost_declarations(code.otherwise)
