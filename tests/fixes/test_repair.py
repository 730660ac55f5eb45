import pytest

from scoplens.checking.files import analyze
from scoplens.fixes import repair
from scoplens.fixes.driver import offers
from scoplens.results.changes import Action
from scoplens.results.inputs import Options
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code
from tests.engine import unit_of
from tests.fixes.checking import change_for, fixed, refusal, source_of
from tests.fixes.examples import example_of

CALLS = ["f(0, ints)", "f(1, ints)", "f(60, ints)"]
NEST = """
long f(int n, int *a) {
  long sum = 0, count = 0;
  int i, j, t;
%s
  for (i = 0; i < n; i++)
    for (j = 0; j < 60; j++) {
      t = a[i * 60 + j]++;
      sum += t;
      count += t & 1;
    }
  return sum * count;
}
"""


def offer_on(text, line):
    found = offers(unit_of(source_of(text), Options()), Span.at(Position(line, 1)))
    (offer,) = (each for each in found if each.request.action is Action.REPAIR)
    return offer


def test_the_example():
    before, after = example_of(repair)
    assert fixed("repair", before, calls=["total(60, 60, ints)"]) == after
    assert Code.DATA_RACE not in {
        each.code for each in analyze(unit_of(source_of(after), Options())).remarks
    }
    assert offer_on(before, 4).title == "Add private(j) reduction(+: sum) to end the race"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "private(j, t) reduction(+ : sum) /* rows */",
            "private(j, t) reduction(+ : sum, count) /* rows */",
        ),
        (
            "private(j) reduction(+:sum,count) // rows",
            "private(j,t) reduction(+:sum,count) // rows",
        ),
        (
            "default(none) shared(j, n, t, a) \\\n    reduction(+: sum, count)",
            "default(none) shared(n, a) \\\n    reduction(+: sum, count) private(j, t)",
        ),
        (
            "private(t), shared(j), reduction(+: sum, count)",
            "private(t, j), reduction(+: sum, count)",
        ),
    ],
)
def test_clauses_join_those_that_are_there(before, after):
    text = fixed("repair", NEST % f"#pragma omp parallel for {before}", calls=CALLS)
    assert text == (NEST % f"#pragma omp parallel for {after}").lstrip()


def test_a_loop_inside_a_region():
    directives = (
        "#pragma omp parallel shared(t)\n#pragma omp for private(j) reduction(+: sum, count)"
    )
    assert "#pragma omp for private(j, t) " in fixed("repair", NEST % directives, calls=CALLS)


def test_the_pragma_operator():
    text = NEST % '_Pragma("omp parallel for private(j) reduction(+: sum, count)")'
    assert '"omp parallel for private(j, t) ' in fixed("repair", text, calls=CALLS)


def test_a_value_that_is_read_after_the_loop():
    text = """
    int f(int n, int *a) {
      int t = -1;
    #pragma omp parallel for
      for (int i = 0; i < n; i++) { t = a[i]; a[i] = t * t; }
      return t;
    }"""
    assert "for firstprivate(t) lastprivate(t)\n" in fixed("repair", text, calls=CALLS)


def test_a_floating_point_reduction_says_that_rounding_changes():
    text = """
    float f(int n, const float *a) {
      float sum = 0;
    #pragma omp parallel for
      for (int i = 0; i < n; i++) sum += a[i];
      return sum;
    }"""
    offer = offer_on(text, 3)
    assert offer.title.endswith("(changes floating-point rounding)") and offer.needs_promise
    change = change_for("repair", text)
    assert b"reduction(+: sum)" in change.text and "rounding" in " ".join(change.notes)


def test_an_element_of_a_declared_array():
    text = """
    int f(int n, const int *a) {
      int sums[2] = {0, 0};
    #pragma omp parallel for
      for (int i = 0; i < n; i++) { sums[0] += a[i]; sums[1] += i; }
      return sums[0] - sums[1];
    }"""
    assert "reduction(+: sums)" in fixed("repair", text, calls=CALLS)


def test_a_reduction_through_a_pointer():
    text = """
    void f(int n, int *restrict sum, const int *a) {
    #pragma omp parallel for
      for (int i = 0; i < n; i++) *sum += a[i];
    }"""
    assert "no clause" in refusal("repair", text)


def test_a_recurrence_is_beyond_any_clause():
    text = """
    void f(int n, int *a) {
    #pragma omp parallel for
      for (int i = 1; i < n; i++) a[i] += a[i - 1];
    }"""
    assert "no clause ends the race" in refusal("repair", text)
    assert offer_on(text, 2).obstacle.startswith("no clause ends the race")


@pytest.mark.parametrize(
    ("directive", "reason"),
    [
        ('#define THREADS _Pragma("omp parallel for")\nTHREADS', "made by a macro"),
        ("#define ALL n, t\n#pragma omp parallel for shared(ALL)", "a macro lists 't' as shared"),
    ],
)
def test_macros_are_not_edited(directive, reason):
    assert reason in refusal("repair", NEST % directive)


def test_a_directive_without_a_race():
    text = NEST % "#pragma omp parallel for private(j, t) reduction(+: sum, count)"
    assert "no race is proven" in refusal("repair", text, line=5)


@pytest.mark.parametrize(
    ("body", "result", "reason"),
    [
        ("for (int j = 0; j < m; j++) t = j; a[i] = t;", "0", "for some inputs, 't' keeps"),
        ("if (i >= m || i < 2) t = a[i];", "t", "for some inputs, 't' keeps"),
        (
            "for (int j = 0; j < m && j < 4; j++) s[j] = j;"
            "for (int j = 0; j < 4; j++) a[i] += s[j];",
            "0",
            "for some inputs, 's' keeps",
        ),
        (
            # The condition that keeps the iterations apart on `a` happens to cover `t`.
            "a[i] = a[i + n - m]; for (int j = 0; j < m - n; j++) t = j; b[i] = t;",
            "0",
            "for some inputs, 't' keeps",
        ),
        ("t = t && 100 / a[i];", "t", "would not skip"),
    ],
)
def test_a_clause_that_is_right_only_for_some_inputs(body, result, reason):
    text = f"""
    int f(int n, int m, int *restrict a, int *restrict b) {{
      int t = 1, s[4] = {{1, 2, 3, 4}};
    #pragma omp parallel for
      for (int i = 0; i < n; i++) {{ {body} }}
      return {result};
    }}"""
    assert reason in refusal("repair", text)
    remarks = analyze(unit_of(source_of(text), Options())).remarks
    (race,) = (each for each in remarks if each.code is Code.DATA_RACE)
    assert "would end it" not in race.message


def test_a_condition_on_something_else_does_not_stand_in_the_way():
    text = """
    int f(int n, int m, int *a) {
      int t = 0;
    #pragma omp parallel for
      for (int i = 0; i < n; i++) { t = a[i + m]; a[i] = t + 1; }
      return t;
    }"""
    assert "lastprivate(t)" in fixed("repair", text, calls=["f(60, 60, ints)", "f(0, 1, ints)"])
    remarks = analyze(unit_of(source_of(text), Options())).remarks
    assert any("Adding 'lastprivate(t)'" in each.message for each in remarks)


@pytest.mark.parametrize(("element", "is_reachable"), [("int", True), ("short", False)])
def test_a_variable_that_a_pointer_may_reach_takes_the_users_word(element, is_reachable):
    text = f"""
    int total;
    void f(int n, const {element} *a) {{
    #pragma omp parallel for
      for (int i = 0; i < n; i++) total += a[i];
    }}"""
    offer, terms = offer_on(text, 3), "do not point to 'total'"
    assert offer.needs_promise == (terms in offer.title) == is_reachable
    assert (terms in " ".join(change_for("repair", text).notes)) == is_reachable


@pytest.mark.parametrize(
    ("construct", "loop", "reason"),
    [
        ("for", "(int i = t; i < n; i++) { t = a[i]; a[i] = t * t; }", "start reads 't'"),
        (
            "for simd",
            "(int i = 0; i < n; i++) { w[0] = i; w[1] = -i; a[i] = w[a[i] & 1]; }",
            "each lane",
        ),
    ],
)
def test_a_copy_that_would_not_do_what_the_variable_did(construct, loop, reason):
    text = f"""
    void f(int n, int *a) {{
      int t = 3, w[2];
    #pragma omp parallel {construct}
      for {loop}
    }}"""
    assert reason in refusal("repair", text)
