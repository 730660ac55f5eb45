"""What is on offer, and the check that every fix passes before it is returned."""

import subprocess
from dataclasses import replace

import pytest

from scoplens.fixes import driver, parallelize
from scoplens.fixes.context import Proposal
from scoplens.results.changes import Action, Edit, FixRequest
from scoplens.results.inputs import Options, ScoplensError
from scoplens.results.places import Position, Span
from tests.cli.command import SCOPLENS
from tests.engine import unit_of
from tests.fixes.checking import change_for, fixed, refusal, source_of

NEST = """
    float f(int n, int m, float *dst, const float *src) {
      float sum = 0;
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
          dst[i * m + j] = src[i * m + j];
      for (int i = 0; i < n; i++)
        sum += src[i];
      return sum;
    }
    """
THREE = """
    void f(int n, int *a) {
      for (int i = 0; i < n; i++) a[i] = 1;
      for (int i = 0; i < n; i++) a[i] += 2;
      for (int i = 1; i < n; i++) a[i] += a[i - 1];
    }
    """


def offers_at(text, line, column=5):
    return driver.offers(unit_of(source_of(text), Options()), Span.at(Position(line, column)))


def test_an_inner_header_offers_its_own_fixes_and_those_of_the_nest():
    found = {(offer.request.action, offer.request.line) for offer in offers_at(NEST, 4)}
    assert found >= {(Action.SIMD, 4), (Action.PARALLELIZE, 4), (Action.PARALLELIZE, 3)}
    assert all(line in (3, 4) for _, line in found)
    assert offers_at(NEST, 8) == ()


def test_titles_state_their_terms():
    guarded, rounding = (
        next(each for each in offers_at(NEST, line) if each.request.action is Action.PARALLELIZE)
        for line in (3, 6)
    )
    assert all(word in guarded.title for word in ("dst", "src", "disjoint"))
    assert not guarded.needs_promise
    assert "changes floating-point rounding" in rounding.title
    assert rounding.needs_promise
    assert driver.fix(unit_of(source_of(NEST), Options()), rounding.request).edits


def test_an_action_that_cannot_apply_says_why():
    text = THREE.replace("{\n", "{\n#pragma GCC unroll 2\n", 1)
    assert {offer.obstacle for offer in offers_at(text, 3)} == {
        "the loop already has a pragma, and can have only one"
    }


def test_a_file_that_does_not_compile_is_an_error():
    with pytest.raises(ScoplensError, match="does not compile"):
        offers_at("void f(void) { x; }", 1)
    with pytest.raises(ScoplensError, match="does not compile"):
        driver.fix(unit_of(source_of("int x = ;"), Options()), FixRequest(Action.SIMD))


def test_a_request_without_a_loop_says_so():
    assert refusal("simd", THREE, line=1) == "No loop starts on line 1."
    assert "no loop" in refusal("parallelize", "int x;")


def test_a_column_picks_one_loop_of_a_line():
    loop = "for (int i = 0; i < n; i++) a[i] += 1;"
    text = f"void f(int n, int *a) {{\n{loop} {loop}\n}}\n"
    result = fixed("simd", text, line=2, column=len(loop) + 2)
    assert result.startswith(f"void f(int n, int *a) {{\n{loop}\n")


def test_a_promise_is_mentioned():
    change = change_for("parallelize", NEST, assume_no_overlap=True)
    assert b"DISJOINT" not in change.text
    assert sum("your promise" in note for note in change.notes) == 1


@pytest.mark.parametrize(
    ("line", "inserted", "reason"),
    [
        (2, b"not C;\n", "would not compile"),
        (2, b"#pragma omp parallel for private(missing)\n", "would not compile"),
        (4, b"#pragma omp parallel for\n", "data race"),
    ],
)
def test_a_bad_edit_is_dropped_and_the_others_stay(monkeypatch, line, inserted, reason):
    honest = parallelize.propose

    def faulty(context, request, loops):
        for loop in loops:
            if loop.span.start.line == line:
                at = context.text.offset(replace(loop.span.start, column=1))
                yield Proposal(loop.span.start, (Edit(at, at, inserted),), lambda _: None)
        yield from honest(context, request, [e for e in loops if e.span.start.line != line])

    monkeypatch.setattr(parallelize, "propose", faulty)
    change = driver.fix(
        unit_of(source_of(THREE), Options()), FixRequest(Action.PARALLELIZE, min_work=0)
    )
    assert b"parallel for\n  for (int i = 0; i < n; i++) a[i] += 2;" in change.text
    assert len(change.edits) == (2 if line == 4 else 1)
    assert any(f"Line {line} " in note and reason in note for note in change.skipped)


@pytest.mark.parametrize("action", ["parallelize", "simd"])
@pytest.mark.parametrize(
    ("line", "is_hidden"),
    [
        ("enum { m = 9 };", True),
        ("#define m 9", True),
        ("#define m m", False),
        ("enum { k };", False),
    ],
)
def test_a_helpers_global_is_not_named_where_something_hides_it(action, line, is_hidden):
    text = f"""
        int m;
        static int offset(void) {{ return m; }}
        void f(int n, short *a) {{
          {line}
          for (int i = 0; i < n; i++) a[i + offset()] = a[i];
        }}
    """
    change = change_for(action, text)
    assert ("needs the global 'm'" in " ".join(change.notes)) == is_hidden != bool(change.edits)


def test_a_title_names_the_counter_that_the_loop_tests():
    source = source_of("""
        void f(int *a, int n) {
          int *p = a, left;
          for (left = n; left > 0; left--) *p++ = 0;
        }
    """)
    place = Position(3, 3)
    assert "over 'left'" in driver.offers(unit_of(source, Options()), Span(place, place))[0].title


def test_a_scratch_array_that_only_later_loops_read_keeps_its_last_value():
    text = """
    int f(int n, int *restrict a) {
      int row[4] = {0}, sum = 0;
      for (int i = 0; i < n; i++) {
        for (int j = 0; j < 4; j++) row[j] = i + j;
        a[i] = row[0] * row[3];
      }
      for (int j = 0; j < 2; j++) sum = 3 * sum + row[j];
      for (int j = 2; j < 4; j++) sum = 3 * sum + row[j];
      return sum;
    }"""
    result = fixed("parallelize", text, calls=["f(9, ints)"], line=3, min_work=0)
    assert "lastprivate(row)" in result


@pytest.mark.parametrize("action", ["hoist", "optimize"])
def test_the_command_writes_the_same_on_one_core_as_on_several(action, tmp_path):
    nest = "  for (int j = 0; j < n; j++) for (int i = 0; i < m; i++) a[i * n + j] *= 2;\n"
    serial = '  a[0] = 1;\n  for (int i = 0; i < *p; i++) puts("");\n'
    head = "(int n, int m, float *a, const int *p) {\n"
    bound = "  for (int i = 0; i < *p; i++) a[i] = 0;\n"
    bodies = [nest + serial * 40 + nest, *[bound * 4] * 4]
    functions = (f"void f{number}{head}{body}}}\n" for number, body in enumerate(bodies))
    (path := tmp_path / "a.c").write_text("int puts(const char *);\n" + "".join(functions))
    alone = change_for(action, path.read_text(), min_work=None).text
    assert alone.count(b"scoplens-fix") >= (16 if action == "hoist" else 2)
    command = [SCOPLENS, "fix", path, "--action", action, "--no-cache", "-o", "-"]
    assert subprocess.check_output(command) == alone
