"""What the C library's functions write, read and keep to themselves."""

import pytest

from tests.analysis.checking import check, messages

HEADERS = """
        #define _GNU_SOURCE
        #include <assert.h>
        #include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>"""


def test_an_output_argument_is_a_store(each_clang):
    check(
        f"""{HEADERS}
        void f(int n, double *restrict a, float *restrict b, int *restrict e, long double *w) {{
          double s, c, whole = 0;
          for (int i = 0; i < n; i++) {{ sincos(a[i], &s, &c); a[i] = s * c; }}  // parallel
          for (int i = 0; i < n; i++) a[i] = frexp(a[i], e + i);                // parallel
          for (int i = 0; i < n; i++) a[i] = remquo(a[i], 3, e + i / 2);        // sequential
          for (int i = 0; i < n; i++) sincosf(i, b + 2 * i, b + 2 * i + 1);     // parallel
          for (int i = 0; i < n; i++) sincosf(i, b + i, b + i + 1);             // sequential
          for (int i = 0; i < n; i++) a[i] = modfl(a[i], w + i);                // parallel
          for (int i = 0; i < n; i++) a[i] = lgamma_r(a[i], e + i);             // parallel
          for (int i = 0; i < n; i++) a[i] = modf(a[i] + whole, &whole);        // sequential
        }}
        """,
        clang=each_clang,
    )


def test_a_reader_may_read_up_to_its_size():
    check(f"""{HEADERS}
        void f(int n, int m, size_t z, char *r, const char *a, const char *b) {{
          for (int i = 0; i < n; i++)  // conditional: r[0..n) and a[0..8 * n) are disjoint
            r[i] = memcmp(a + 8 * i, "12345678", 8) > 0;
          for (int i = 0; i < n; i++) r[i] = !strncmp(a + i, b, 3);         // conditional
          for (int i = 0; i < n; i++) r[i] = !memchr(a, i, z);              // conditional
          for (int i = 0; i < n; i++) r[i * m] = !memcmp(r + i * m, "", m); // conditional
          for (int i = 0; i < n; i++) r[4 * i] = strnlen(r + 4 * i, 4);     // parallel
          for (int i = 0; i < n; i++) r[4 * i] = strnlen(r + 4 * i, 5);     // unknown
        }}
    """)


def test_a_reader_without_a_limit_may_read_all_that_follows():
    report = check(f"""{HEADERS}
        char word[40];
        void f(int n, int m, size_t z, char *r, char *restrict own, const char **w, char *a) {{
          for (int i = 0; i < n; i++) own[i] = strcmp(w[i], a);        // parallel
          for (int i = 0; i < n; i++) r[i] = strlen(word + i);         // conditional
          for (int i = 0; i < n; i++) r[i] = strlen(a);                // unknown // +may-alias
          for (int i = 0; i < n; i++) r[i] = !strncmp(a, "ab", m);     // unknown
          for (int i = 0; i < n; i++) r[i] = !strncmp(a, "ab", z - 1); // unknown
          for (int i = 0; i < n; i++) r[i] = !memchr(a, 0, -1);        // unknown
          for (int i = 0; i < n; i++) own[i] = strlen(own + i);        // unknown
          for (int i = 0; i < n; i++) strcpy(own + 8 * i, w[i]);       // unknown
          for (int i = 0; i < n; i++) {{                               // parallel
            char copy[40];
            own[i] = strspn(strcpy(copy, w[i]), "ab");
          }}
        }}
    """)
    said = messages(report, "non-affine-access")
    assert "How far 'strlen' reads from '*a' depends on the data." in said


def test_what_a_reader_is_given_is_read_and_what_it_returns_leads_there():
    report = check(f"""{HEADERS}
        int f(int n, char *restrict r) {{
          char text[4] = "abc", line[9] = "abcdefgh";
          for (int i = 0; i < n; i++) r[i] = text[0] = i;  // parallel
          char *found = strchr(line, 'b');
          for (int i = 0; i < 7; i++) line[i] = found[i];  // conditional
          int sum = 0;
          for (int i = 0; i < n; i++) r[i] = !memchr(line, sum += r[i], 8);  // sequential
          return strlen(text);
        }}
    """)
    assert [(each.name, each.read_after) for each in report.loops[0].private] == [("text", True)]


def test_hidden_state_is_a_dependence_if_two_iterations_surely_change_it():
    report = check(f"""{HEADERS}
        struct s {{ int n; double *a; }};
        static double uniform(void) {{ return drand48(); }}
        void f(int n, int k, int *restrict a, struct s *s, FILE *to, FILE **each) {{
          for (int i = 0; i < n; i++) a[i] = rand();                   // sequential // +opaque-call
          for (int i = 0; i < s->n; i++) s->a[i] = uniform();          // sequential
          for (int i = 0; i < n; i++) if (i % 3 == 0) a[i] = rand();   // sequential
          for (int i = 0; i < n; i++) a[i] = !strtok(NULL, " ");       // sequential
          for (int i = 0; i < n; i++) fprintf(to, "%d", i);            // sequential
          for (int i = 0; i < n; i++) fputc(a[i], stderr);             // sequential
          for (int i = 0; i < n; i++) fputc(a[i], each[i]);            // unknown
          for (int i = 0; i < n; i++) if (a[i]) a[i] = rand();         // unknown
          for (int i = 0; i < n; i++) a[i] = i == 0 ? rand() : 0;      // unknown
          for (int i = 0; i < n; i++) a[i] = k ? rand() : 0;           // conditional
          for (int i = 0; i < n; i++) if (rand() == 0) break;          // unknown
          for (int i = 0; i < s->n; i++) scanf("%d", &s->n);           // unknown
        }}
    """)
    assert [each.summary for each in report.loops[:2]] == [
        f"Iterations i = 0 and i = 1 both call {call}, which changes the state of the random number"
        " generator, so their order matters."
        for call in ("'rand'", "'drand48' in 'uniform'")
    ]
    assert "The call to 'scanf' changes the state of the stream 'stdin'." in messages(
        report, "opaque-call"
    )
    assert report.loops[2].witness.iterations[1] - report.loops[2].witness.iterations[0] == 3


def test_a_loop_of_output_stays_quiet():
    report = check(f"""{HEADERS}
        void f(int n, int *a) {{
          for (int i = 0; i < n; i++) printf("%d", a[i]);  // sequential
        }}
    """)
    assert all(each.quiet for each in report.remarks)


def test_hidden_state_is_no_race():
    check(f"""{HEADERS}
        void f(int n, int *a) {{
        #pragma omp parallel for  // -data-race // +unverified-directive
          for (int i = 0; i < n; i++) a[i] = rand();
        #pragma omp parallel for  // -data-race
          for (int i = 0; i < n; i++) printf("%d", a[i]);
        }}
    """)


@pytest.mark.parametrize(
    ("head", "call"),
    [
        ("int rand(void);", "rand()"),
        ("void sincos(double, double *, double *);", "sincos(i, o + i, o + i)"),
        ("double frexp(double, double *);", "frexp(i, o + i)"),
        ("int strnlen(double *, int);", "strnlen(o + i, 1)"),
        ("void *malloc(int); void free(void *);", "free(malloc(1))"),
        ("#include <stdlib.h>\nvoid release(void *);", "release(malloc(1))"),
    ],
)
def test_a_users_function_of_such_a_name_is_opaque(head, call):
    check(f"{head}\nvoid f(int n, double *o) {{ for (int i = 0; i < n; i++) {call}; }} // unknown")


def with_block(middle, claim, end="free(t);"):
    return f"""{HEADERS}
        double *kept;
        static void *checked(size_t size) {{ void *p = malloc(size); assert(p); return p; }}
        int f(int n, int m, double *restrict a) {{
          double *t, *u = 0, scratch[2];
          int sum = 0;
          for (int i = 0; i < n; i++) {{  // {claim}
            {middle}
            for (int j = 0; j < 2; j++) scratch[j] = i;
            for (int j = 0; j < m; j++) t[j] = a[i * m + j] + scratch[1];
            for (int j = 0; j < m; j++) a[i * m + j] = t[m - 1 - j];
            {end}
          }}
          return sum;
        }}
    """


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("t = malloc(m * sizeof *t);", "free(t);"),
        ("t = calloc(m, sizeof *t); if (!t) abort();", "if (t) free(t);"),
        ("t = checked(8 * m);", "if (a[i * m] > 0) { free(t); continue; } free(t);"),
        (
            't = malloc(8 * m), u = malloc(8); if (!t || !u) { perror("f"); free(t); abort(); }',
            "free(u), free(t);",
        ),
    ],
)
def test_a_block_that_its_iteration_frees_is_private(start, end):
    report = check(with_block(start, "-opaque-call", end))
    assert report.loops[0].verdict in ("parallel", "conditional")
    assert not messages(report, "opaque-call")


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("t = malloc(8 * m);", ""),
        ("t = malloc(8 * m);", "if (i % 2) free(t);"),
        ("t = malloc(8 * m);", "free(u); u = t;"),
        ("t = malloc(8 * m);", "free(t); free(kept);"),
        ("t = malloc(8 * m); if (!t) return -1;", "free(t);"),
        ("t = malloc(8 * m); if (!t) exit(1);", "free(t);"),
        ("t = malloc(8 * m); if (!t || m > 99) exit(1);", "free(t);"),
        ("t = malloc(8 * m); if (!t || a[0] < 0) abort();", "free(t);"),
        ('t = malloc(8 * m); if (!t) puts("none");', "free(t);"),
        ("t = malloc(8 * m + (sum += a[i * m] > 0));", "free(t);"),
    ],
)
def test_any_other_block_is_not(start, end):
    assert check(with_block(start, "-parallel-loop", end)).loops[0].verdict != "parallel"


def test_a_block_is_shared_by_the_loops_inside_its_iteration():
    check(f"""{HEADERS}
        #include <errno.h>
        void f(int n, int m, int *restrict a, int **rows) {{
          for (int i = 0; i < n; i++) {{                        // parallel
            int *t = calloc(m + 1, sizeof *t);
            for (int j = 0; j < m; j++) t[j] = rows[j][i];      // parallel
            for (int j = 0; j < m; j++) t[j + 1] += 2 * t[j];   // sequential
            a[i] = t[m];
            free(t);
          }}
        }}
        int g(int n) {{
          for (int i = 0; i < n; i++) free(malloc(i));  // unknown
          return errno;
        }}
    """)


@pytest.mark.parametrize(
    ("later", "is_read"),
    [
        ("frexp(t, &e); a[t] = e;", False),
        ("if (t) frexp(t, &e); a[t] = e;", True),
        ("a[t] = e; frexp(t, &e);", True),
    ],
)
def test_a_later_read_of_what_was_just_set_is_no_read_of_the_loops_value(later, is_read):
    report = check(f"""{HEADERS}
        void f(int n, int *restrict a) {{
          int e = 0;
          for (int t = 0; t < 9; t++) {{
            frexp(t, &e);
            for (int i = 0; i < n; i++) {{ frexp(i, &e); a[i] = e; }}  // parallel
            {later}
          }}
        }}
    """)
    assert [each.read_after for each in report.loops[1].private] == [is_read]


def test_no_condition_that_leaves_memcpy_nothing_to_copy():
    check("""
        #include <stdlib.h>
        #include <string.h>
        void f(int n, int m, char *a, int *length) {
          char *t = calloc(m + 1, 1);
          for (int i = 0; i < n; i++) {  // sequential
            memcpy(t, a + i * m, m);
            length[i] = strlen(t);
          }
          free(t);
        }
    """)


def test_printing_changes_no_bound_in_memory():
    check("""
        #include <stdio.h>
        struct list { int n, *items; };
        void f(struct list *l) {
          for (int i = 0; i < l->n; i++) printf("%d", l->items[i]);  // sequential
        }
    """)
