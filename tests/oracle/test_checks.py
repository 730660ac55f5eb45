"""Each check passes a true claim, and fails the false one next to it."""

import pytest

from scoplens.results import conditions as said
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, FileReport, LoopReport, Remark, Verdict, Witness
from scoplens.results.terms import Counter, Private, Reduction, Terms
from tests.oracle.checks.report import check_report
from tests.oracle.examples import APART, EMPTY, GRAZING, SHIFTED, example
from tests.oracle.interpreter import tree

HEAD = "for (int i = 0; i < n; i++)"


def total(name=None, times=1, plus=0):
    named = (said.Term(times, (said.Name(name, -(2**31), 2**31 - 1),)),) if name else ()
    return said.Sum((*named, said.Term(plus)))


def counter(name, step=1, read_after=False):
    return Counter(name, total(plus=step), read_after)


def faults(body, verdict=Verdict.PARALLEL, calls=(APART, EMPTY), remark=None, **claims):
    """The kinds of fault in a report on the one loop of the body."""
    program = example(body, calls)
    unit = program.parse()
    (loop,) = unit.every(tree.Loop)
    terms = {name: claims.pop(name) for name in ("iterations", "distance") if name in claims}
    counters = (counter("i"), *claims.pop("counters", ()))
    if operator := claims.pop("reduces", None):
        updates = (Position(loop.line + 1, 1),)
        claims["reductions"] = (Reduction("s", operator, False, updates, True, None, False, False),)
    span = Span.at(Position(loop.line, 1))
    report = LoopReport("f", span, None, verdict, "", terms=Terms(counters, **terms), **claims)
    remarks = (Remark(remark, Span.at(Position(loop.line - 1, 1)), ""),) if remark else ()
    found = check_report(program, unit, FileReport("f.c", (report,), remarks))
    return [fault.kind for fault in found.faults]


@pytest.mark.parametrize(
    ("true", "false", "kind"),
    [
        ("a[2 * i] = a[2 * i + 1];", "a[2 * i] = a[2 * i + 2];", "false-parallel"),
        ("a[i] = a[i + n];", "a[i] = a[i + n - 1];", "false-parallel"),
        ("a[(unsigned char)i] = i;", "a[(unsigned char)(i * 64) / 64] = i;", "false-parallel"),
        ("memset(a + i, 0, 4);", "memset(a + i, 0, 5);", "false-parallel"),
        ("{ int t = i; a[i] = t; }", "{ s = i; a[i] = s; }", "false-parallel"),
        ("if (i > n) note(i);", "if (i == 1) note(i);", "error-block"),
        ("assert(i < n);", "assert(i < k);", "error-block"),
        ("if (i > k) break;", "if (a[i] > 100 - 50 * i) break;", "early-exit"),
    ],
)
def test_parallel(true, false, kind):
    assert faults(f"{HEAD}\n{true}") == []
    assert faults(f"{HEAD}\n{false}") == [kind]


def test_the_failing_test_is_an_iteration():
    loop = "for (int i = 0; i < 1 + b[0] * 0; i++)\n{}[0] = 1;"
    assert faults(loop.format("a"), calls=(APART,)) == []
    assert faults(loop.format("b"), calls=(APART,)) == ["false-parallel"]


def test_overlap_condition():
    def copy(shorter_by, or_identical=False):
        a, b = (said.Extent(p, total(), total("n", 4, -shorter_by), 4, p) for p in "ab")
        guard = (said.Condition("overlap", said.Disjoint(a, b, or_identical), ""),)
        calls = (APART, EMPTY, SHIFTED, GRAZING)
        return faults(f"{HEAD}\na[i] = b[i];", Verdict.CONDITIONAL, calls, conditions=guard)

    assert copy(shorter_by=0) == []
    assert copy(shorter_by=4) == ["false-conditional"]


def scanned(body, *steps, end=0):
    """`b` holds 0, 1, 2, 3, 4, 5, or has one of those twice."""
    loop = said.ScanLoop(said.Name("i", 0, 99), total(), total("n", plus=end), steps)
    scan = (said.Condition("scan", said.Scan((loop,)), ""),)
    tables = ("".join(f", y_1[{8 + at}] = {min(at, most)}" for at in range(6)) for most in (5, 4))
    calls = [f"(0{each}, {APART})" for each in tables]
    return faults(f"{HEAD}\n{body}", Verdict.CONDITIONAL, calls, conditions=scan)


def test_scan():
    def element(size):
        return said.ScanRange(said.Extent("a", total("b[i]", 4), total(plus=size), 4, ""), total())

    assert scanned("a[b[i]] = i;", element(4)) == []
    assert scanned("a[b[i]] = i;", element(0)) == ["false-conditional"]
    assert scanned("a[b[i]] = i;", element(4), end=-1) == ["false-conditional"]
    assert scanned("a[b[i]] = i;", element(4), end=1) == ["scan-reads-more"]
    assert scanned("a[b[i]] = i;", element(4), end=30) == ["unsafe-condition"]


def test_a_scan_stops_at_its_first_failure():
    def limit(most):
        test = said.Comparison(total("b[i]"), ">", total(plus=most))
        return said.ScanIf(test, (said.ScanFailure(),))

    assert scanned("assert(b[i] < 3);", limit(2)) == []
    assert scanned("assert(b[i] < 3);", limit(3)) == ["scan-reads-more"]


@pytest.mark.parametrize(
    ("promise", "body"),
    [
        ("disjoint(a, b)", "a[i] = b[i];"),
        ("distinct(b)", "a[b[i]] = 0;"),
        ("i < k", "a[i % k + 9] = 0;"),
        ("no-errors", "assert(i < k);"),
        ("pure(note)", "note(i);"),
    ],
)
def test_only_a_broken_promise_that_is_listed_excuses(promise, body):
    loop = f"// scoplens: assume {promise}, n < 99\n{HEAD} {{ {body} }}"
    calls = [f"(y_1[8] = y_1[9], {APART})" if "distinct" in promise else SHIFTED]
    assert faults(loop, calls=calls, promises=(promise,)) == []
    assert faults(loop, calls=calls, promises=("n < 99",)) != []


def test_conditions_are_evaluated_in_order():
    runs = said.Condition("evaluable", said.Comparison(total("n"), ">", total()), "")
    loads = said.Condition("in-bounds", said.Comparison(total("b[0]"), "<", total(plus=99)), "")
    loop = f"{HEAD}\na[i] = b[0];"
    assert faults(loop, Verdict.CONDITIONAL, conditions=(runs, loads)) == []
    assert faults(loop, Verdict.CONDITIONAL, conditions=(loads, runs)) == ["unsafe-condition"]


@pytest.mark.parametrize(
    ("body", "read_after", "expected"),
    [
        ("{ s = b[i]; a[i] = s; }", True, []),
        ("{ s = b[i]; a[i] = s; }", False, ["read-after"]),
        ("{ a[i] = s; s = b[i]; }", True, ["private"]),
        ("if (i < k) s = i;", True, ["last-private"]),
    ],
)
def test_private(body, read_after, expected):
    assert faults(f"{HEAD}\n{body}", private=(Private("s", read_after, 4),)) == expected


def test_counter():
    loop = f"{HEAD}\n{{ a[s] = 0; s += 2; }}"
    assert faults(loop, counters=(counter("s", 2, read_after=True),)) == []
    assert faults(loop, counters=(counter("s", 3, read_after=True),)) == ["counter"]
    assert faults(loop, counters=(counter("s", 2),)) == ["read-after"]


@pytest.mark.parametrize(
    ("body", "operator", "expected"),
    [
        ("s += b[i];", "+", []),
        ("if (b[i] > s) s = b[i];", "max", []),
        ("s += b[i] + 5;", "max", ["reduction"]),
        ("s = b[i] - s;", "+", ["reduction"]),
        ("a[i] = s += b[i];", "+", ["reduction"]),
        ("{ s += b[i];\na[i] = s; }", "+", ["false-parallel"]),
    ],
)
def test_reduction(body, operator, expected):
    assert faults(f"{HEAD}\n{body}", reduces=operator) == expected


@pytest.mark.parametrize(("use", "expected"), [("", []), ("a[i] = t;", ["reduction"])])
def test_reduction_through_a_temporary(use, expected):
    assert faults(f"{HEAD} {{ int t = s + b[i];\ns = t; {use} }}", reduces="+") == expected


def test_iterations():
    assert faults(f"{HEAD}\na[i] = 0;", iterations=total("n")) == []
    assert faults(f"{HEAD}\na[i] = 0;", iterations=total("n", plus=1)) == ["iterations"]


def sequential(kind="flow", iterations=(0, 3), memory="a[3]", n=4, **claims):
    here = Position(4, 1)
    witness = Witness(kind, iterations, memory, (("n", n),), (here, here), "")
    return faults(f"{HEAD}\na[i + 3] = a[i];", Verdict.SEQUENTIAL, witness=witness, **claims)


@pytest.mark.parametrize(
    "lie", [{"kind": "anti"}, {"iterations": (0, 2)}, {"memory": "a[2]"}, {"n": 3}]
)
def test_witness(lie):
    assert sequential() == []
    assert sequential(**lie) == ["witness"]


def test_distance():
    assert sequential(distance=3) == []
    assert sequential(distance=4) == ["distance"]


@pytest.mark.parametrize(
    ("clauses", "body", "is_racy"),
    [
        ("", "a[i] = b[i];", False),
        ("", "a[i] = a[i + 1];", True),
        ("", "a[i] = a[i + 2 * n - k];", True),
        ("", "a[i % 13] = i;", True),
        ("", "if (b[0] > 12) a[0] = i;", True),
        ("", "if (weigh(2) < 5) a[0] = i;", True),
        ("", "s += i;", True),
        ("reduction(+ : s)", "s += i;", False),
        ("", "#pragma omp atomic\ns += i;", False),
    ],
)
def test_race_must_be_real(clauses, body, is_racy):
    loop = f"#pragma omp parallel for {clauses}\n{HEAD}\n{body}"
    found = faults(loop, Verdict.UNKNOWN, remark=Code.DATA_RACE)
    assert found == ([] if is_racy else ["false-race"])


def test_silence_means_no_race():
    loop = f"#pragma omp parallel for\n{HEAD}\na[i] = b[i];"
    assert faults(loop, Verdict.UNKNOWN) == []
    assert faults(loop, Verdict.UNKNOWN, (SHIFTED,)) == ["missed-race"]
    assert faults(loop, Verdict.UNKNOWN, (SHIFTED,), Code.UNVERIFIED_DIRECTIVE) == []


@pytest.mark.parametrize(
    ("test", "expected"),
    [("b[0] != b[0]", []), ("b[0] == b[0]", ["false-race"]), ("n != n", ["false-race"])],
)
def test_a_race_goes_unjudged_only_where_data_shuts_its_loop_off(test, expected):
    loop = f"if (n > 0 && {test}) {{\n#pragma omp parallel for\n{HEAD}\na[i] = b[i];\n}}"
    assert faults(loop, Verdict.UNKNOWN, remark=Code.DATA_RACE) == expected
