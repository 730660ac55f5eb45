"""The OpenMP that the audit understands. Whatever is not listed here leaves a loop unverified."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from scoplens.analysis.clause_values import value_of
from scoplens.syntax.directives import Clause, Directive

LOOP_FORMS = (
    ("parallel", "for"),
    ("parallel", "for", "simd"),
    ("for",),
    ("for", "simd"),
    ("simd",),
)
AROUND = (("parallel",), *LOOP_FORMS)
"""What may hold an audited loop."""
PROTECTING = (("atomic",), ("critical",), ("ordered",))
INSIDE = (*PROTECTING, *LOOP_FORMS)
"""What may stand in one."""
DECLARATIONS = (
    ("threadprivate",),
    ("requires",),
    *(("declare", each) for each in ("simd", "target", "reduction", "mapper")),
    *((each, "declare", "target") for each in ("begin", "end")),
)
"""What may stand elsewhere in its file, with any clauses."""

_OPERATORS = {each: each for each in ("+", "*", "&", "|", "^", "&&", "||", "min", "max")} | {
    "-": "+",
    "exact_min": "min",
    "exact_max": "max",
}
"""What each of a `reduction` clause computes. The last two are those that our fixes declare."""

DECLARED_SUM = "sum_by_parts"
"""Our fixes declare it before a loop, with a number after it if they need several."""

_SCHEDULES = ("static", "dynamic", "guided", "auto", "runtime")
_MEMORY_ORDERS = ("seq_cst", "acq_rel", "acquire", "release", "relaxed")
_LINEAR_MODIFIER = re.compile(r"(?:^|,)\s*(?:step\s*\(|(?:val|ref|uval)\s*(?:,|$))")
_NAME = re.compile(r"[\w$]+")

_ClauseTest = Callable[[Clause], bool]


def operator_of(reduction: Clause) -> str | None:
    name = reduction.modifier or ""
    return "+" if name.rstrip("0123456789") == DECLARED_SUM else _OPERATORS.get(name)


def _is_bare(clause: Clause) -> bool:
    return not clause.items


def _modified_by(clause: Clause, *known: str) -> bool:
    return clause.modifier is None or all(e.strip() in known for e in clause.modifier.split(","))


def _names(*modifiers: str) -> _ClauseTest:
    return lambda clause: (
        _modified_by(clause, *modifiers) and all(map(_NAME.fullmatch, clause.items))
    )


def _expression(*modifiers: str) -> _ClauseTest:
    return lambda clause: _modified_by(clause, *modifiers) and len(clause.items) == 1


def _one_of(*kinds: str, modifiers: tuple[str, ...] = ()) -> _ClauseTest:
    return lambda clause: _expression(*modifiers)(clause) and clause.items[0] in kinds


def _is_count(clause: Clause) -> bool:
    value = value_of(clause.items[0], {}) if _expression()(clause) else None
    return value is not None and value.offset > 0


def _is_schedule(clause: Clause) -> bool:
    is_known = _modified_by(clause, "monotonic", "nonmonotonic", "simd")
    return is_known and len(clause.items) in (1, 2) and clause.items[0] in _SCHEDULES


_ON_LOOPS: Mapping[str, _ClauseTest] = {
    **dict.fromkeys(("private", "firstprivate", "shared", "copyin"), _names()),
    **dict.fromkeys(("aligned", "nontemporal"), _names()),
    **dict.fromkeys(("nowait", "ordered"), _is_bare),
    **dict.fromkeys(("collapse", "safelen"), _is_count),
    **dict.fromkeys(("num_threads", "simdlen"), _expression()),
    "lastprivate": _names("conditional"),
    "linear": lambda clause: _names()(clause) and not _LINEAR_MODIFIER.search(clause.step or ""),
    "reduction": lambda clause: operator_of(clause) is not None,
    "default": _one_of("shared", "none", "private", "firstprivate"),
    "schedule": _is_schedule,
    "if": _expression("parallel", "simd"),
    "proc_bind": _one_of("master", "primary", "close", "spread"),
    "order": _one_of("concurrent", modifiers=("reproducible", "unconstrained")),
}
_ON_OTHERS: Mapping[tuple[str, ...], Mapping[str, _ClauseTest]] = {
    ("atomic",): {
        **dict.fromkeys(("read", "write", "update", "capture", *_MEMORY_ORDERS), _is_bare),
        "hint": _expression(),
    },
    ("critical",): {"hint": _expression()},
    ("ordered",): dict.fromkeys(("threads", "simd"), _is_bare),
}


def not_understood(
    directive: Directive, forms: tuple[tuple[str, ...], ...], where: str = ""
) -> str | None:
    """Says what of it is not, given the forms that are understood where it stands."""
    name = f"'{' '.join(directive.words)}'"
    it = f"the {name} directive {where}" if where else "it"
    if not directive.well_formed:
        return f"{it} is malformed"
    if directive.words not in forms:
        return f"{it if where else name} is not understood"
    if directive.is_attribute:
        return f"{it} is written as an attribute, which not every compiler obeys"
    tests = _ON_OTHERS.get(directive.words, _ON_LOOPS)
    for clause in directive.clauses:
        if clause.name not in tests or not tests[clause.name](clause):
            which = (
                f"the '{clause.name}' clause of {it}" if where else f"its '{clause.name}' clause"
            )
            return f"{which} is not understood"
    return None
