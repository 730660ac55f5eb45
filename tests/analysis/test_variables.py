"""Private variables, second counters and reductions."""

import pytest

from tests.analysis.checking import check

_RETURNING = """
        struct small { int x, y; };
        struct pair { double x, y; };
        struct odd { int x, y, z; };
        struct large { int x, rest[8]; };
        static struct small small(int x) { return (struct small){x}; }
        static struct pair pair(int x) { return (struct pair){x}; }
        static struct odd odd(int x) { return (struct odd){x}; }
        static struct large large(int x) { return (struct large){x}; }
        static int same(int x) { return x; }
        static void set(int *p) { *p = 1; }
        static int get(int *p) { return *p; }
"""


def test_private_variables_and_whether_they_are_read_later():
    report = check("""
        int f(int n, int *a) {
          int i, j, dead, kept = 0;
          for (i = 0; i < n; i++) {  // parallel
            if (a[i]) dead = 1; else dead = 2;
            kept = a[i];
            for (j = 0; j < 4; j++) a[i] += dead;
          }
          return kept;
        }
    """)
    private = {each.name: each.read_after for each in report.loops[0].private}
    assert private == {"j": False, "dead": False, "kept": True}


def test_values_that_pass_between_iterations():
    check("""
        int f(int n, int *a) {
          int t = 0, last = 0;
          for (int i = 0; i < n; i++) { a[i] += t; t = i * i; }           // sequential
          for (int i = 0; i < n; i++) { if (a[i]) t = a[i]; a[i] = t; }   // unknown
          for (int i = 0; i < n; i++) if (a[i]) last = i;                 // unknown
          for (int i = 0; i < n; i++) if (i < n - 1) last += (t = a[i]);  // unknown
          return last + t;
        }
    """)


def test_second_counters_have_closed_forms():
    report = check("""
        void f(int n, int m, int *a, int *restrict p) {
          int k = 0;
          for (int i = 0; i < n; i++)  // parallel
            for (int j = 0; j < m; j++) a[k++] = 0;
          for (int i = 0; i < n; i++, p += 2) p[0] = p[1];    // parallel
          for (int i = 0; i < n; i++) if (a[i]) p[k++] = 1;   // unknown
        }
    """)
    steps = {each.name: each.step.constant for each in report.loops[2].terms.counters}
    assert steps == {"i": 1, "p": 2}


def test_a_second_counter_may_go_further_than_the_first_could():
    check("""
        void f(int from, int n, int step, unsigned char small, unsigned char by, int *a) {
          long k = 0;
          for (unsigned char i = 0; i < small; i += by) if (k++ >= 128) *a = i;  // unknown
          k = 0;
          for (int i = from; i < n; i += step) if (k++ > 2147483647) *a = i;     // unknown
        }
    """)


def test_scratch_arrays():
    report = check("""
        int g[4];
        void f(int n, int a[restrict][4]) {
          int t[5], *other = t;
          for (int i = 0; i < n; i++) {  // parallel
            for (int j = 0; j < 4; j++) if (a[i][j]) t[j] = 1; else t[j] = 2;
            for (int j = 0; j < 4; j++) a[i][j] = t[3 - j];
          }
          for (int i = 0; i < n; i++) {  // sequential
            for (int j = 0; j < 4; j++) t[j + 1] = a[i][j];
            for (int j = 0; j < 4; j++) a[i][j] = t[j];
            t[0] = t[4];
          }
          for (int i = 0; i < n; i++) { other[0] = i; a[i][0] = t[0]; }  // unknown
          for (int i = 0; i < n; i++) { g[0] = i; a[i][0] = g[0]; }      // conditional
        }
    """)
    outer = [each for each in report.loops if each.parent is None]
    assert [each.name for each in outer[0].private] == ["t"]
    assert outer[1].witness.memory == "t[0]"
    assert outer[3].private[0].read_after


@pytest.mark.parametrize(
    ("type_", "update", "operator"),
    [
        ("int", "s += a[i]", "+"),
        ("int", "s = s - a[i] + 1", "+"),
        ("short", "if (a[i]) s++", "+"),
        ("int", "for (int j = 0; j < i; j++) s += a[j]", "+"),
        ("unsigned", "s *= a[i]", "*"),
        ("int", "s &= a[i]", "&"),
        ("int", "s = a[i] | s", "|"),
        ("int", "s ^= a[i]", "^"),
        ("_Bool", "s = a[i] && s", "&&"),
        ("int", "s = a[i] || s", "||"),
        ("int", "if (a[i] > s) s = a[i]", "max"),
        ("int", "if (i % 2 && s >= a[i]) s = a[i]", "min"),
        ("int", "s = larger(s, a[i])", "max"),
        ("float", "s += 0.5 * a[i]", "+"),
        ("float", "s = s < a[i] ? s : a[i]", "min"),
        ("double", "s = fmax(a[i], s)", "max"),
        ("_Complex double", "s += a[i] * 1.0i", "+"),
        ("float", "s = fmaf(a[i], a[i], s)", "+"),
        ("float", "if (fab(a[i]) > s) s = fab(a[i])", "max"),
        ("float", "s = fmaf(s, a[i], 1)", None),
        ("int", "s = a[i] - s", None),
        ("int", "s = 2 * s + a[i]", None),
        ("int", "{ s += a[i]; s ^= 1; }", None),
        ("int", "s += 0.5 * a[i]", None),
        ("int", "a[i] = s += a[i]", None),
        ("int", "{ if (s < 9) a[i] = 0; s++; s += a[i]; }", None),
        ("int", "s = (short)s + a[i]", None),
        ("char", "if (a[i] > s) s = a[i]", None),
        ("int", "if (a[i] > s) s = a[i] + 1", None),
    ],
)
@pytest.mark.parametrize("place", ["s", "sum[0]"])
def test_reductions_and_their_look_alikes(type_, update, operator, place):
    update = update.replace("short", "SHORT").replace("s", place).replace("SHORT", "short")
    report = check(f"""
        #include <math.h>
        #define fab fabs
        static int larger(int x, int y) {{ return x > y ? x : y; }}
        {type_} f(int n, int *restrict a, {type_} s, {type_} *sum) {{
          for (int i = 0; i < n; i++) {update};  // {"+" if operator else "-"}reduction
          return s;
        }}
    """)
    loop = report.loops[0]
    assert (loop.verdict == "parallel") == (operator is not None), loop.summary
    assert [each.operator for each in loop.reductions] == [operator] * bool(operator)
    assert all(each.reassociates == type_.endswith(("float", "double")) for each in loop.reductions)


def test_updates_that_partly_overlap_are_no_reduction():
    check("""
        void f(int n, int *restrict a, char *restrict h) {
          for (int i = 0; i < n; i++) *(int *)(h + i) += a[i];  // sequential // -reduction
        }
    """)


def test_a_flag_that_is_only_raised_is_a_reduction():
    report = check("""
        int f(int n, int *a, int any) {
          int found = 0, both = 0;
          for (int i = 0; i < n; i++) if (a[i] > 0) found = 1;          // parallel
          for (int i = 0; i < n; i++) if (a[i] > 0) any = 1;            // unknown
          for (int i = 0; i < n; i++) if (a[i]) both = a[i] > 0 ? 1 : 0; // unknown
          return found + any + both;
        }
    """)
    assert [(r.operator, r.short_circuits) for r in report.loops[0].reductions] == [("||", False)]


@pytest.mark.parametrize(
    ("update", "verdict"),
    [
        ("s = s || a[i]", "unknown"),
        ("s = s && a[i] > 0", "unknown"),
        ("s = s || n / (i - 3) > 1", "unknown"),
        ("for (int j = 0; j < n; j++) s = s && n % j", "unknown"),
        ("*all = *all && a[i]", "unknown"),
        ("{ int x = a[i]; s = s || x / 3 > 1; }", "parallel"),
        ("s = n / (i - 3) > 1 || s", "parallel"),
        ("s |= a[i] > 0", "parallel"),
    ],
)
def test_a_reduction_may_not_skip_what_could_be_undefined(update, verdict):
    check(f"""
        int f(int n, const int *a, _Bool s, _Bool *restrict all) {{
          for (int i = 0; i < n; i++) {update};  // {verdict}
          return s;
        }}
    """)


def test_a_variable_that_is_hard_to_see_is_not_overlooked():
    report = check("""
        void skipped(int n, int *a) {
          switch (n) { int t; default:
            for (int i = 0; i < n; i++) { if (i) a[i] = t; t = i; }  // unknown
          }
        }
        int read_once(int n, int *restrict a) {
          int t = 0;
          for (int i = 0; i < n; i++) { t = a[i]; a[i] = t + 1; }    // parallel
          return *(volatile int *)&t;
        }
    """)
    assert report.loops[1].private[0].read_after


@pytest.mark.parametrize("flag", ["-fstrict-aliasing", "-fno-strict-aliasing"])
def test_a_variable_with_the_name_of_a_temporary_is_not_taken_for_one(each_clang, flag):
    cases = [
        ("struct small tmp", "tmp.x = a[i]; a[i] = tmp.x"),
        ("struct small tmp", "tmp = small(i); a[i] = tmp.x"),
        ("struct large tmp", "tmp = large(i); a[i] = tmp.x"),
        ("union { int x; float y; } tmp", "tmp.x = same(i); a[i] = tmp.x"),
        ("int tmp", "set(&tmp); a[i] = get(&tmp)"),
        ("int tmp", "a[i] = (tmp = i, tmp) + ({ i; })"),
        *((f"int {name}", f"{name} = i; a[i] = {name}") for name in ("retval", "coerce", "vla")),
    ]
    functions = (
        f"""
        void f{n}(int n, int *a) {{
          {"goto in;" if n % 2 else "switch (n)"} {{ {declaration}; {"in" if n % 2 else "default"}:
            for (int i = 0; i < n; i++) {{ {body}; }}  // unknown // +unsupported-operation
          }}
        }}"""
        for n, (declaration, body) in enumerate(cases)
    )
    check(_RETURNING + "".join(functions), flag, clang=each_clang)


def test_temporaries_are_private_below_a_label_too(each_clang):
    check(
        _RETURNING
        + """
        void f(int n, struct small *s, struct pair *p, struct odd *o, struct large *l, int *a) {
          for (int i = 0; i < n; i++) {                                 // parallel
            switch (i) case 0: s[i].y = 0;
            s[i].x = (i ? s[i] : small(i)).y;
          }
          switch (n) { default:
            for (int i = 0; i < n; i++) s[i] = small(i);                // parallel
            for (int i = 0; i < n; i++) p[i] = pair(i);                 // parallel
            for (int i = 0; i < n; i++) o[i] = odd(i);                  // parallel
            for (int i = 0; i < n; i++) l[i] = large(i);                // parallel
            for (int i = 0; i < n; i++) a[i] = small(i).x;              // parallel
            for (int i = 0; i < n; i++) a[i] = ({ i; }) + ({ a[i]; });  // parallel
            for (int i = 0; i < n; i++) { int v[n]; a[i] = *v = i; }    // parallel
          }
        }
        """,
        clang=each_clang,
    )


def test_histograms_have_a_section_only_where_it_exists():
    report = check("""
        int declared[16];
        void f(int n, const unsigned char *restrict x, int *restrict bins, int *restrict sums) {
          for (int i = 0; i < n; i++) declared[x[i] % n]++;  // parallel
          for (int i = 0; i < n; i++) bins[x[i]]++;          // parallel
          for (int i = 0; i < n; i++)                        // parallel
            for (int j = 0; j < 8; j++) sums[j] += x[i + j];
        }
    """)
    sections = [each.reductions[0].section for each in report.loops[:3]]
    assert [(each.array, each.length.constant, each.exists) for each in sections] == [
        ("declared", 16, True),
        ("bins", 256, False),
        ("sums", 8, True),
    ]


def test_a_condition_never_names_a_dead_or_unset_variable():
    report = check("""
        void f(int n, int flag, float *y, const float *x) {
          int i, copy;
          if (n < 0) return;
          if (flag) copy = n + 1;
          for (i = 0; i < n; i++) y[i] = 0;
          n--;
          for (i = 0; i <= n; i++) y[i] = x[i + 1];  // conditional
        }
    """)
    assert [each.text for each in report.loops[1].conditions] == [
        "y[0..n + 1) and x[1..n + 2) are disjoint or identical"
    ]


@pytest.mark.parametrize("shift", ["t[0] / 2", "t[0] % n", "(t[0] ^ n)", "(t[0] >> 1)"])
def test_what_is_computed_from_a_changing_element_changes_too(shift):
    check(f"""
        void f(int n, int *restrict a, int *restrict b) {{
          int t[2];
          for (int i = 0; i < n; i++) {{  // unknown
            for (int k = 0; k < 2; k++) t[k] = b[i + k];
            a[i + {shift}] = i;
          }}
        }}
    """)


def test_an_exit_test_on_a_generator_in_memory_is_not_fixed():
    check("""
        static double next(unsigned long *seed) {
          *seed *= 437799614237992725ul;
          *seed %= 2305843009213693951ul;
          return *seed / 2305843009213693951.0;
        }
        double inside(unsigned long *seed) {
          double r;
          do r = 2 * next(seed) - 1; while (r * r >= 0.5);  // unknown
          return r;
        }
    """)
