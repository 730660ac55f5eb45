"""A loop that cannot be analysed says so, and leaves the others' results standing."""

from functools import partial

from scoplens.analysis import verdicts
from scoplens.analysis.verdicts import DEEPEST_NEST
from scoplens.api import analyze
from scoplens.checking import functions
from scoplens.results.inputs import Options
from scoplens.scop.quota import quota
from scoplens.scop.scop import Scop
from tests.analysis.checking import check, source_of

PLAIN = "void plain(int n, int *a) {\n  for (int i = 0; i < n; i++) a[i] = 0;  // parallel\n}\n"


def test_a_nest_that_is_too_deep():
    loops = "".join(f"for (int i{n} = 0; i{n} < 2; i{n}++)\n" for n in range(DEEPEST_NEST))
    check(
        "void deep(int n, int *a) {\nfor (int i = 0; i < n; i++)  // unknown // +too-complex\n"
        f"{loops}a[i] = 0; }}\n{PLAIN}"
    )


def test_a_failure_in_one_function(monkeypatch):
    follow = functions.execute

    def failing(program, name, start):
        if name == "broken":
            raise KeyError("lost")
        return follow(program, name, start)

    monkeypatch.setattr(functions, "execute", failing)
    report = analyze(source_of(PLAIN.replace("plain", "broken") + PLAIN), Options())
    assert [each.verdict for each in report.loops] == ["unknown", "parallel"]
    assert "internal error" in report.loops[0].summary
    assert [each.is_fault for each in report.remarks if each.code == "too-complex"] == [True]


def test_a_long_history_of_choices_and_wraps_is_not_followed_to_its_end():
    steps = "".join(f"at = at > {n + 9}u * n ? (at + in[{n}]) & 7 : at + n;\n" for n in range(24))
    check(f"""
        void f(unsigned n, unsigned at, const unsigned *in, int *a) {{
          {steps}
          for (unsigned i = 0; i < at; i++) a[i] = 0;         // parallel
          for (unsigned i = 1; i < at; i++) a[i] = a[i - 1];  // sequential // -too-complex
        }}
    """)


def test_a_loop_that_drives_helpers_is_not_bounded_once_a_call_blocks_it(monkeypatch):
    bounded = []
    monkeypatch.setattr(Scop, "bound_loops", lambda scop: bounded.append(scop.loop.span) or [])
    check("""
        void log_row(int);
        static void clear(unsigned n, int *a) { for (unsigned j = 0; j < n; j++) a[j] = 0; }
        void f(unsigned n, int *a) {
          for (unsigned i = 0; i < n; i++) {  // unknown
            clear(n, a + i * n);
            log_row(i);                       // +opaque-call
          }
        }
    """)
    assert {span.start.line for span in bounded} == {3}


def test_a_large_nest_is_not_bounded_once_a_call_blocks_it(monkeypatch):
    bounded = []
    monkeypatch.setattr(Scop, "bound_loops", lambda scop: bounded.append(scop.loop.span) or [])
    check("""
        struct image { unsigned width, height; };
        int *row_of(struct image *, unsigned);
        void f(struct image *image) {
          for (unsigned y = 0; y < image->height; y++) {  // unknown
            int *row = row_of(image, y);                  // +opaque-call
            for (unsigned x = 0; x < 8; x++) row[x] = 0;
            for (unsigned x = 8; x < 16; x++) row[x] = 1;
          }
        }
    """)
    assert {span.start.line for span in bounded} == {7, 8}


def test_a_function_stops_once_eight_loops_have_used_up_their_work(monkeypatch):
    monkeypatch.setattr(verdicts, "quota", partial(quota, 1))
    loops = "for (int i = 0; i < n; i++) a[i] = 1;  // unknown\n"
    report = check(f"void f(int n, int *a) {{\n{loops * 9}}}\nvoid g(int n, int *a) {{\n{loops}}}")
    skipped = ["8 earlier loops" in each.summary for each in report.loops]
    assert skipped == [False] * 8 + [True, False]


def test_a_bound_with_many_remainders_is_refused_before_isl_chokes_on_it():
    report = check("""
        int *data;
        void f(int n, int m, int *out) {
          for (int *p = data; p < data + n; p++) {  // unknown
            p[0] = p[1];
            for (unsigned char j = (p - data) + 1; j < m - (p - data); j += 6)  // unknown
              out[(p - data) * m + j] = 1;
          }
        }
    """)
    assert "remainders" in report.loops[0].summary


def test_many_stores_under_conditions_to_the_members_of_one_element():
    stores = "".join(
        f"if (i % m == {n} && m > {n}) p[at[i]].x[{n % 20}] = p[at[i]].y;\n" for n in range(100)
    )
    check(f"""
        struct cell {{ int x[20], y; }};
        void f(int n, int m, struct cell *restrict p, const int *restrict at) {{
          for (int i = 0; i < n; i++) {{  // unknown // -too-complex
            {stores}
          }}
        }}
    """)


def test_members_that_interleave_or_share_a_byte():
    check("""
        void f(int n, char *p) {
          for (int i = 0; i < n; i++) p[4 * i + 8] = *(short *)(p + 4 * i + 2);  // parallel
          for (int i = 0; i < n; i++) p[4 * i + 8] = *(short *)(p + 4 * i + 3);  // sequential
          for (int i = 0; i < n; i++) *(short *)(p + 4 * i + 7) = p[4 * i];      // sequential
        }
    """)


def test_a_condition_still_rules_out_many_conflicts():
    stores = "".join(f"a[i + {n} * m] = a[i + {n + 1} * m];\n" for n in range(5))
    check(f"""
        void f(int n, int m, int *a) {{
          for (int i = 0; i < n; i++) {{  // conditional
            {stores}
          }}
        }}
    """)
