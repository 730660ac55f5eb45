"""A loop's SCoP in isl's syntax and in the user's names, for hover and `show`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce

import islpy as isl

from scoplens.analysis.findings import Judgement
from scoplens.evolution.atoms import Object
from scoplens.evolution.path_conditions import PathCondition
from scoplens.evolution.polynomials import ONE, ZERO, Poly
from scoplens.evolution.trace import Access, Loop
from scoplens.results.descriptions import AccessDescription, ScopDescription, StatementDescription
from scoplens.results.reports import Verdict
from scoplens.scop.arrays import Array, Reference, Shape
from scoplens.scop.constraints import variable
from scoplens.scop.printing import ast_as_c, renamed
from scoplens.scop.quota import CONTEXT, quota
from scoplens.scop.statements import ScopStatement, statements_of
from scoplens.syntax.text import Text

_IN, _OUT, _SET = isl.dim_type.in_, isl.dim_type.out, isl.dim_type.set
_PARALLEL = (Verdict.PARALLEL, Verdict.CONDITIONAL)
_ISL_WORDS = frozenset(
    ("and", "or", "not", "exists", "floor", "min", "max", "mod", "true", "false")
)


def describe_scop(text: Text, nest: Sequence[Judgement]) -> ScopDescription:
    """`nest` has the loop, which must have a model, and then those inside it."""
    return _Describer(text, nest).description()


def _comment(judgement: Judgement, is_threaded: bool) -> str:
    if judgement.verdict is Verdict.UNKNOWN:
        return "unknown"
    if judgement.verdict is Verdict.SEQUENTIAL:
        distance = judgement.terms.distance
        return "sequential" + (f", minimal dependence distance {distance}" if distance else "")
    notes = ["parallel on conditions" if judgement.verdict is Verdict.CONDITIONAL else "parallel"]
    if is_threaded or len(judgement.loop.nest()) == 1:
        notes.append("threaded" if is_threaded else "simd")
    notes += (
        f"breaks reduction({r.operator}: {r.name})"
        for s in judgement.sharings
        if (r := s.reduction)
    )
    return ", ".join(notes)


class _Describer:
    def __init__(self, text: Text, nest: Sequence[Judgement]) -> None:
        assert nest[0].scop
        self._text = text
        self._scop = nest[0].scop.fork()
        self._judgements = {each.loop: each for each in nest}
        self._taken = set(_ISL_WORDS)
        self._counters: dict[Loop, str] = {}
        self._notes: dict[str, tuple[str, str]] = {}
        self._statements: list[tuple[ScopStatement, isl.Set, list[str]]] = []
        self._references = {
            each.access: (array, each)
            for array in self._scop.arrays.by_base.values()
            for each in array.references
            if not each.hoist
        }
        self._derived = self._find_derived()

    def description(self) -> ScopDescription:
        scop = self._scop
        with quota():
            schedule = self._schedule(scop.loop, [], is_inside_threads=False)
            context = self._context()
            ast = (
                isl.AstBuild.from_context(context).node_from_schedule(schedule)
                if schedule
                else None
            )
            related = [
                [(a, self._relation(a, d)) for a in s.events if isinstance(a, Access)]
                for s, d, _ in self._statements
            ]
        self._taken.update(self._counters.values())
        names = {
            name: self._parameter(Poly({m: 1})) for name, m in scop.affinator.parameters.items()
        }

        def shown(item: isl.Set | isl.Map) -> str:
            return renamed(
                re.sub(r"\bx\d+ = (?=[^:]*\])", "", str(item.drop_unused_params())), names
            )

        statements = tuple(
            StatementDescription(
                name := domain.get_tuple_name() or "",
                statement.last.site.position,
                shown(domain),
                f"{{ {name}[{', '.join(self._around(statement.loop))}] -> [{', '.join(order)}] }}",
                tuple(
                    AccessDescription(
                        self._text.postfix_span(a.position),
                        a.text,
                        a.writes,
                        exact,
                        shown(relation),
                    )
                    for a, (relation, exact) in accesses
                ),
            )
            for (statement, domain, order), accesses in zip(self._statements, related, strict=True)
        )
        code = renamed(ast_as_c(ast, self._notes), names) if ast else ""
        arrays = tuple(map(self._declaration, scop.arrays.by_base.values()))
        return ScopDescription(
            shown(context).replace("  :  ", " : true "), arrays, statements, code
        )

    def _context(self) -> isl.Set:
        """What is known or assumed, apart from the ranges of the types."""
        scop = self._scop
        context = scop.affinator.formula().to_parameters()
        for fact in scop.assumptions.at_entry.all:
            context = context.intersect(fact.pieces[0]) if len(fact.pieces) == 1 else context
        for assumption in scop.assumptions.needed():
            context = context.intersect(assumption.clause.holds)
        return context

    def _find_derived(self) -> set[Object]:
        """The variables that only ever hold functions of the counters, such as a row pointer."""
        scop = self._scop
        derived = {
            c.variable
            for each in scop.loop.nest()
            for c in each.carried
            if scop.evolution.induction(c)
        }
        derived -= {
            s.variable for each in self._judgements.values() for s in each.sharings if s.reduction
        }
        verdicts: dict[Object, bool] = {}
        for event in scop.loop.events():
            if isinstance(event, Access) and event.variable and event.value:
                atoms = (
                    scop.evolution.resolve(event.value.poly).atoms()
                    if event.value.is_integral
                    else None
                )
                is_known = atoms is not None and all(map(scop.affinator.is_structured, atoms))
                verdicts[event.variable] = verdicts.get(event.variable, True) and is_known
        return derived | {variable for variable, is_known in verdicts.items() if is_known}

    def _is_affine(self, guard: PathCondition) -> bool:
        return self._scop.domains.is_exact(self._scop.evolution.guard(guard))

    def _fresh(self, wanted: str, taken: set[str]) -> str:
        name = re.sub(r"\W+", "_", wanted, flags=re.ASCII).strip("_") or "p"
        name = f"p{name}" if name[0].isdigit() else name
        while name in taken or re.fullmatch(r"[pcS]\d+", name):
            name += "_"
        return name

    def _parameter(self, poly: Poly) -> str:
        spelled = self._scop.names.text(poly) or "unnamed"
        name = self._fresh(spelled if len(spelled) < 24 else "expression", self._taken)
        self._taken.add(name)
        return name

    def _around(self, loop: Loop) -> list[str]:
        return [
            self._counters[each] for each in [*loop.enclosing(), loop][self._scop.loop.depth - 1 :]
        ]

    def _schedule(
        self, loop: Loop, order: list[str], is_inside_threads: bool
    ) -> isl.Schedule | None:
        scop = self._scop
        outer = set(self._around(loop.loop)) if loop.loop and loop is not scop.loop else set()
        counter = self._fresh(scop.counter_name(loop) or "iteration", self._taken | outer)
        self._counters[loop] = counter
        sign = "-" if scop.domains.stepping(loop).sign < 0 else ""
        judgement = self._judgements.get(loop)
        is_parallel = judgement is not None and judgement.verdict in _PARALLEL
        is_threaded = is_parallel and not is_inside_threads and len(loop.nest()) > 1
        comment = (
            _comment(judgement, is_threaded)
            if judgement
            else f"in '{loop.site.helper}'" * bool(loop.site.helper)
        )
        if not scop.domains.has_known_start(loop):
            comment = ", ".join(
                filter(None, (comment, "counted from a start that depends on data"))
            )
        first = len(self._statements)
        parts: list[isl.Schedule] = []
        for item in statements_of(loop, self._derived, self._is_affine):
            place = [*order, sign + counter, str(len(parts))]
            if isinstance(item, Loop):
                part = self._schedule(item, place, is_inside_threads or is_threaded)
            else:
                domain = self._from_zero(self._domain(item, place), loop)
                part = isl.Schedule.from_domain(isl.UnionSet.from_set(domain))
            parts += [part] if part else []
        if not parts:
            return None
        level = loop.depth - scop.loop.depth
        spaces = (isl.LocalSpace.from_space(d.get_space()) for _, d, _ in self._statements[first:])
        values = (isl.Aff.var_on_domain(space, _SET, level) for space in spaces)
        steps = reduce(isl.UnionPwAff.union_add, map(isl.UnionPwAff.from_aff, values))
        band = isl.MultiUnionPwAff.from_union_pw_aff(steps.neg() if sign else steps)
        node = (
            reduce(isl.Schedule.sequence, parts).insert_partial_schedule(band).get_root().child(0)
        )
        mark = f"loop{len(self._notes)}"
        self._notes[mark] = (f"minus_{counter}" if sign else counter), comment
        return node.insert_mark(isl.Id.read_from_str(CONTEXT, mark)).get_schedule()

    def _from_zero(self, domain: isl.Set, loop: Loop) -> isl.Set:
        """An AST needs a first iteration, also for `for (j = start[i]; ...)`."""
        scop = self._scop
        around = [*loop.enclosing(), loop][scop.loop.depth - 1 :]
        bounds = [
            variable(f"i{n}") * scop.domains.stepping(each).sign >= 0
            for n, each in enumerate(around)
            if not scop.domains.has_known_start(each)
        ]
        counted = scop.affinator.formula().to_set(scop.domains.dimensions(loop), *bounds)
        return domain.intersect(counted.set_tuple_id(domain.get_tuple_id()))

    def _domain(self, statement: ScopStatement, order: list[str]) -> isl.Set:
        scop = self._scop
        domain = scop.domains.under(statement.loop, statement.guard, statement.last.site).may
        domain = domain.gist_params(scop.context.convex(scop.assumptions.facts, domain))
        domain = domain.set_tuple_name(f"S{len(self._statements)}")
        for n, counter in enumerate(self._around(statement.loop)):
            domain = domain.set_dim_name(_SET, n, counter)
        self._statements.append((statement, domain, order))
        return domain

    def _shape(self, array: Array) -> Shape:
        return array.shape or self._scop.candidate_shapes(array.references)[0]

    def _relation(self, access: Access, domain: isl.Set) -> tuple[isl.Map, bool]:
        scop = self._scop
        if access in self._references:
            array, reference = self._references[access]
            relation = scop.relations.of(reference, self._shape(array))
            touched, exact, name = (
                relation.may,
                relation.exact and (array.is_fixed or array.is_keyed),
                scop.array_name(array),
            )
            if not (array.is_fixed or array.is_keyed):
                touched = isl.Map.universe(touched.get_space())
        else:
            # A variable, or an array of which each iteration has its own.
            relation = scop.relations.of(Reference(access, ZERO, ONE), Shape(ZERO, (ONE,)))
            touched = relation.may.project_out(_OUT, 0, 1)
            exact, name = (
                relation.exact and access.variable is not None,
                re.split(r"[.\[]", access.text)[0],
            )
        touched = touched.set_tuple_id(_IN, domain.get_tuple_id()).set_tuple_name(
            _OUT, self._fresh(name, set(_ISL_WORDS))
        )
        for n in range(domain.dim(_SET)):
            touched = touched.set_dim_name(_IN, n, domain.get_dim_name(_SET, n) or "")
        known = scop.context.convex(scop.assumptions.facts, touched)
        return touched.gist_domain(domain.intersect_params(known)), exact

    def _declaration(self, array: Array) -> str:
        scop, shape = self._scop, self._shape(array)
        access = array.references[0].access
        declared = (
            access.site.spelling.accessed(access.operand, shape.unit).type
            if access.operand
            else None
        )
        element = declared.name if declared and declared.size == shape.unit else ""
        element = element or (f"char[{shape.unit}]" if shape.unit > 1 else "char")
        sizes = [scop.names.text(size) or "?" for size in shape.sizes or ()] or ["?"] * (
            len(shape.strides) - 1
        )
        origin = (
            scop.names.text(shape.origin.exactly_divided(shape.unit))
            if shape.origin.content % shape.unit == 0
            else None
        )
        start = f"  // from element {origin}" if shape.origin and origin else ""
        sizes[:0] = ["*"] * (len(array.references[0].keys) + 1)
        return f"{element} {scop.array_name(array)}{''.join(f'[{size}]' for size in sizes)}{start}"
