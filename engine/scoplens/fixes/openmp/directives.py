"""The directive that a fix puts on a loop, and its text."""

from __future__ import annotations

from dataclasses import dataclass, field

from scoplens.fixes.editing.layout import LINE_WIDTH, Place, conjunction, filled
from scoplens.syntax.clauses import Clause


@dataclass(slots=True)
class NewDirective:
    construct: str
    collapse: int = 1
    schedule: str | None = None
    safelen: int | None = None
    private: list[str] = field(default_factory=list)
    firstprivate: list[str] = field(default_factory=list)
    lastprivate: list[str] = field(default_factory=list)
    reductions: dict[str, list[str]] = field(default_factory=dict)
    linear: list[Clause] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    """The operands of `&&` in its `if` clause."""

    @property
    def sharing(self) -> list[str]:
        """Its data-sharing clauses."""
        clauses = [
            Clause("private", None, tuple(self.private)),
            Clause("firstprivate", None, tuple(self.firstprivate)),
            Clause("lastprivate", None, tuple(self.lastprivate)),
            *(Clause("reduction", op, tuple(items)) for op, items in self.reductions.items()),
        ]
        return [each.spelled() for each in (*clauses, *self.linear) if each.items]

    def at(self, place: Place) -> str:
        """For the loop there, continued if it is long."""
        lines = filled("#pragma omp ", [*self._head, *self.sharing], "    ", place.inner_margin)
        if self.tests:
            clause = conjunction(self.tests, "if(", ")")
            whole = " ".join([lines[-1], *clause])
            if place.inner_margin + len(whole) <= LINE_WIDTH:
                lines[-1] = whole
            else:
                lines += filled("    ", clause, "       ", place.inner_margin)
        return place.lines(*(f"{line} \\" for line in lines[:-1]), lines[-1])

    @property
    def pieces(self) -> list[str]:
        """Its text, cut before each clause that may be long."""
        tested = [f"if({' && '.join(self.tests)})"] if self.tests else []
        return [" ".join(["#pragma omp", *self._head]), *self.sharing, *tested]

    @property
    def _head(self) -> list[str]:
        collapse = self.collapse if self.collapse > 1 else None
        values = {"collapse": collapse, "schedule": self.schedule, "safelen": self.safelen}
        return [self.construct, *(f"{name}({value})" for name, value in values.items() if value)]
