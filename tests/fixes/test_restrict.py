import pytest

from scoplens.fixes import restrict
from scoplens.fixes.driver import offers
from scoplens.results.changes import Action
from scoplens.results.inputs import Options
from scoplens.results.places import Position, Span
from tests.engine import unit_of
from tests.fixes.checking import change_for, fixed, refusal, source_of
from tests.fixes.examples import example_of

SHIFT = "{\n  int i;\n  for (i = 0; i < n; i++)\n    out[i] = in[i + 1];\n  return 0;\n}\n"
CALLS = ["f(0, ints, more)", "f(99, ints, more)"]


def offer_on(text, line):
    found = offers(unit_of(source_of(text), Options()), Span.at(Position(line, 3)))
    (offer,) = (each for each in found if each.request.action is Action.RESTRICT)
    return offer


def test_the_example():
    before, after = example_of(restrict)
    assert fixed("restrict", before) == after


def test_the_title_states_the_promise():
    offer = offer_on(example_of(restrict)[0], 2)
    assert offer.title == "Declare 'y' restrict (your promise that it never overlaps 'x')"
    assert offer.needs_promise and offer.obstacle is None


@pytest.mark.parametrize(
    ("before", "after", "flags"),
    [
        ("int f(int n, int out[], int *in)", "int f(int n, int out[restrict], int *in)", ()),
        ("int f(int n, cells out, cells in)", "int f(int n, cells restrict out, cells in)", ()),
        (
            "int f(n, out, in) int n; cells in, out;",
            "int f(n, out, in) int n; cells in; cells __restrict out;",
            ("-std=gnu89",),
        ),
    ],
)
def test_ways_to_declare_the_parameter(before, after, flags):
    text = "typedef int *cells;\n{}\n" + SHIFT.replace("{", "{{").replace("}", "}}")
    assert fixed("restrict", text.format(before), calls=CALLS, flags=flags) == text.format(after)


def test_prototypes_follow_and_every_other_byte_stays():
    text = b"/* \xe9 */ int f(int, int *, int *);\r\nint f(int n, int *out, int *in)\r\n"
    text += SHIFT.encode().replace(b"\n", b"\r\n") + b"int f(int n, int to[], int *from);"
    assert change_for("restrict", text).text == (
        text.replace(b"int *, int *)", b"int *restrict, int *)")
        .replace(b"*out", b"*restrict out")
        .replace(b"to[]", b"to[restrict]")
    )


def test_a_prototype_in_a_header_is_mentioned(tmp_path):
    (tmp_path / "f.h").write_text("int f(int n, int *out, int *in);\n")
    text = f'#include "f.h"\nint f(int n, int *out, int *in) {SHIFT}'
    change = change_for("restrict", text, flags=[f"-I{tmp_path}"])
    assert change.edits and "in a header" in " ".join(change.notes)


def test_the_files_own_spelling_is_kept():
    text = f"void g(int *__restrict__ p);\nint f(int n, int *out, int *in) {SHIFT}"
    assert "int *__restrict__ out" in fixed("restrict", text)


def test_two_outputs_need_two_qualifiers_and_the_input_none():
    text = """
    void f(int n, const int *in, int *low, int *high) {
      for (int i = 0; i < n; i++) { low[i] = in[i] & 15; high[i] = in[i] >> 4; }
    }"""
    assert "const int *in, int *restrict low, int *restrict high" in fixed("restrict", text)


def test_a_pointer_that_a_callee_writes_is_preferred():
    text = """
    static void put(int *to, int value) { *to = value; }
    void f(int n, int *in, int *out) {
      for (int i = 0; i < n; i++) put(out + i, in[i + 1]);
    }"""
    assert "int *in, int *restrict out" in fixed("restrict", text)


TWO_LOOPS = """
void f(int n, int *a, int *b, const int *in) {
  for (int i = 0; i < n; i++) a[i] = in[i + 1];
  for (int i = 0; i < n; i++) b[i] = in[i + 1];
}"""


def test_one_qualifier_may_serve_several_loops():
    assert "int *a, int *b, const int *restrict in" in fixed("restrict", TWO_LOOPS)


def test_a_line_picks_one_loop():
    assert "int *a, int *restrict b, const int *in" in fixed("restrict", TWO_LOOPS, line=3)


def test_the_promise_covers_the_whole_function():
    text = TWO_LOOPS + "\nvoid g(int *p, int *q) { f(9, p, p, q); }"
    assert "int *a, int *b, const int *restrict in" in fixed("restrict", text, line=2)


def test_a_bound_in_a_global():
    text = "int count;\nvoid f(int *a) {\n  for (int i = 0; i < count; i++) a[i] = i;\n}\n"
    assert "int *restrict a" in fixed("restrict", text)
    assert "overlap 'count'" in refusal("restrict", text + "void g(void) { f(&count); }")


def test_the_call_that_breaks_it_is_named():
    text = f"int f(int n, int *out, int *in) {SHIFT}void g(int *p) {{ f(9, p + 2, p); }}\n"
    reason = "the call 'f(9, p + 2, p)' on line 7 may make 'out' overlap 'in'"
    assert reason in refusal("restrict", text)
    assert offer_on(text, 3).obstacle == reason


def test_parameters_from_a_macro():
    text = f"#define ROW(a) a[64]\nint f(int n, int ROW(out), int ROW(in)) {SHIFT}"
    assert "'out' is declared through a macro" in refusal("restrict", text)


def test_a_loop_that_would_stay_in_doubt_gets_nothing():
    text = """
    struct vec { int *data; };
    void f(int n, int *out, struct vec *a, struct vec *b) {
      for (int i = 0; i < n; i++) out[i] = a->data[i] = b->data[i + 1];
    }"""
    assert "not parameters" in refusal("restrict", text)


def test_a_loop_without_a_doubt():
    text = "void f(int n, int *a, int *b) {\n  for (int i = 0; i < n; i++) a[i] = 0;\n}"
    assert "no pointers that may overlap" in refusal("restrict", text, line=2)
