"""Rows, slices and indices that tables give: what is proven, what is scanned, and what is not."""

import pytest

from scoplens.results.reports import Code, Severity
from tests.analysis.checking import check


def test_rows_are_scanned():
    report = check("""
        void scale(int n, int m, double **a) {
          for (int i = 0; i < n; i++)  // conditional
            for (int j = 0; j < m; j++)  // parallel
              a[i][j] *= 2;
        }
        struct field { int nx, ny, nz, vars; float ****cell; };
        void copy(struct field *f, int from) {
          for (int v = from + 1; v < f->vars; v++)  // conditional
            for (int i = 0; i < f->nx; i++)  // conditional
              for (int j = 0; j < f->ny; j++)  // conditional
                for (int k = 0; k < f->nz; k++)
                  f->cell[v][i][j][k] = f->cell[from][i][j][k];
        }
        void eliminate(int n, int k, double **a) {
          for (int i = k + 1; i < n; i++)  // conditional
            for (int j = k + 1; j < n; j++)
              a[i][j] -= a[i][k] * a[k][j];
        }
    """)
    assert report.loops[0].stated_conditions == ["a scan shows that the rows of 'a' do not overlap"]
    assert report.loops[0].scans
    assert not report.loops[1].scans
    assert report.loops[0].suggested_promises == ("distinct(a)",)


def test_a_scan_does_not_hide_a_dependence():
    check("""
        void sweep(int n, int m, double **u) {
          for (int i = 1; i < n; i++)  // sequential
            for (int j = 0; j < m; j++)
              u[i][j] += u[i - 1][j];
        }
        void mirror(int n, double **u) {
          for (int i = 0; i < n; i++)  // sequential
            for (int j = 0; j < n; j++)
              u[i][j] = u[j][i];
        }
        void halve(int n, int m, double **u) {
          for (int i = 0; i < n; i++)  // sequential
            for (int j = 0; j < m; j++)
              u[i / 2][j] = i;
        }
        void relink(int n, int m, double **u) {
          for (int i = 0; i < n; i++) {  // unknown
            u[i] += m;
            for (int j = 0; j < m; j++)
              u[i][j] = i;
          }
        }
        void recount(int n, int *count, double *restrict v) {
          for (int b = 0; b < n; b++) {  // unknown
            count[b] += 100;
            for (int k = 0; k < count[b]; k++)
              v[64 * b + k] = b;
          }
        }
    """)


def test_a_scan_reads_only_what_the_loop_would():
    report = check("""
        void masked(int n, int m, double **out, const double *restrict mask) {
          for (int i = 0; i < n; i++)  // unknown
            for (int j = 0; j < m; j++)
              if (mask[i * m + j] > 0)
                out[i][j] = 0;
        }
        void tested(int n, int m, double **a) {
          for (int i = 0; i < n; i++)  // conditional
            for (int j = 0; j < m; j++)
              if (a[i][j] < 0)
                a[i][j] = 0;
        }
        struct image { int height, width; unsigned char **row; };
        void clear(struct image *p) {
          for (int y = 0; y < p->height; y++)  // unknown
            for (int x = 0; x < p->width; x++)
              p->row[y][x] = 0;
        }
        void clear_bytes(int height, int width, unsigned char **row) {
          for (int y = 0; y < height; y++)  // conditional
            for (int x = 0; x < width; x++)
              row[y][x] = 0;
        }
    """)
    unknown = [each for each in report.loops if each.verdict == "unknown" and not each.parent]
    assert [each.suggested_promises for each in unknown] == [
        ("distinct(out)",),
        ("distinct(p->row)",),
    ]


def test_a_scan_must_be_cheap():
    report = check("""
        void scatter(int n, double *restrict out, const int *to, const double *x) {
          for (int i = 0; i < n; i++)  // unknown
            out[to[i]] = x[i];
        }
        void product(int n, const int *row, const int *col, const double *a, double *x, double *y) {
          for (int r = 0; r < n; r++) {  // unknown
            double sum = 0;
            for (int p = row[r]; p < row[r + 1]; p++)
              sum += a[p] * x[col[p]];
            y[r] = sum;
          }
        }
        void filter(int n, int taps, const int *lag, const double *x, double *y) {
          for (int i = 0; i < n; i++)  // conditional
            for (int k = 0; k < taps; k++)
              y[i] += x[i + lag[k]];
        }
    """)
    assert report.loops[0].suggested_promises == ("distinct(to)",)
    assert report.loops[1].suggested_promises == ("disjoint(y, a, x)",)


def test_slices():
    check("""
        void buckets(int n, const int *count, double *restrict v) {
          for (int b = 0; b < n; b++)  // conditional: a scan shows that count[b] <= 64 throughout
            for (int k = 0; k < count[b]; k++)
              v[64 * b + k] += 1;
        }
        void padded(int n, int width, const int *count, double *restrict v) {
          for (int b = 0; b < n; b++)  // conditional
            for (int k = 0; k < count[b]; k++)
              v[b * width + k] = b;
        }
        void rows(int n, const long *o, double *restrict v) {
          for (int r = 0; r < n; r++)  // conditional: a scan shows that o[r] <= o[r + 1] throughout
            for (long p = o[r]; p < o[r + 1]; p++)
              v[p] = r;
        }
        void clamped(int n, const int *count, double *restrict v) {
          for (int b = 0; b < n; b++) {  // parallel
            int used = count[b] < 64 ? count[b] : 64;
            for (int k = 0; k < used; k++)
              v[64 * b + k] = b;
          }
        }
        void one_too_many(int n, const int *count, double *restrict v) {
          for (int b = 0; b < n; b++) {  // conditional: a scan shows that count[b] <= 63 throughout
            for (int k = 0; k <= count[b]; k++)
              v[64 * b + k] = b;
          }
        }
        void shifted(int n, const int *start, double *restrict v) {
          for (int b = 1; b < n; b++)  // unknown
            for (int k = 0; k < 500; k++)
              v[start[b] + k] = v[start[b - 1] + k];
        }
    """)


def test_a_histogram_stays_a_reduction():
    report = check("""
        void centres(int n, int m, const int *label, int *restrict sum, const int *x) {
          for (int i = 0; i < n; i++)  // parallel
            for (int j = 0; j < m; j++)
              sum[label[i] * m + j] += x[i * m + j];
        }
    """)
    assert [each.name for each in report.loops[0].reductions] == ["sum"]


ALLOCATING = """
    #include <stdlib.h>
    void keep(void *);
    double f(int n, int m, const double *x) {{
      double *cells = malloc((size_t)n * m * sizeof *cells);
      double **a = malloc(n * sizeof *a);
      for (int i = 0; i < n; i++) {{ {filling} }}
      {more}
      for (int i = 0; i < n; i++)  // {verdict}
        for (int j = 0; j < m; j++)
          a[i][j] = x[j];
      keep(a);
      return a[0][0];
    }}
"""


@pytest.mark.parametrize(
    ("filling", "more", "scans"),
    [
        ("a[i] = malloc(m * sizeof **a);", "", False),
        ("a[i] = cells + (size_t)i * m;", "", False),
        ("a[i] = malloc(m * sizeof **a);", "a[1] = a[0];", True),
        ("a[i] = malloc(m * sizeof **a);", "keep(a);", True),
        ("a[i] = cells;", "", True),
        ("a[i] = cells + (size_t)i * (m - 1);", "", True),
        ("a[i] = cells + (size_t)i / 2 * m;", "", True),
        ("double *row = malloc(8 * m); a[i] = row; a[0] = row;", "", True),
    ],
)
def test_rows_that_the_function_allocates(filling, more, scans):
    verdict = "conditional" if scans else "parallel"
    report = check(ALLOCATING.format(filling=filling, more=more, verdict=verdict))
    assert report.loops[1].scans == scans


def test_two_levels_that_the_function_allocates():
    text = """
        #include <stdlib.h>
        void keep(void *);
        void f(int n, int m) {{
          double ***a = malloc(n * sizeof *a);
          for (int i = 0; i < n; i++) {{
            a[i] = malloc(n * sizeof **a);
            for (int j = 0; j < n; j++)
              a[i][j] = malloc(m * sizeof ***a);
          }}
          {}
          for (int i = 0; i < n; i++)  // {}
            for (int j = 0; j < n; j++)
              for (int k = 0; k < m; k++)
                a[i][j][k] = i;
        }}
    """
    check(text.format("", "parallel"))
    check(text.format("a[1][0] = a[0][0];", "conditional"))
    check(text.format("keep(a[1]);", "conditional"))


def test_an_unknown_loop_lists_all_that_is_in_the_way():
    report = check("""
        #include <assert.h>
        struct system { double *f, *r; int *partner; };
        void pull(int n, struct system *s, const int *to) {
          for (int i = 0; i < n; i++) {  // unknown
            double d = s->r[s->partner[i]];
            assert(d > 0);
            s->f[to[i]] = d;
          }
        }
    """)
    (loop,) = report.loops
    codes = [Code.OPAQUE_CALL, Code.NON_AFFINE_ACCESS, Code.MAY_ALIAS]
    assert [each.code for each in loop.blockers] == codes
    assert loop.suggested_promises == ("no-errors", "distinct(to)", "disjoint(s->f, s->r)")
    (leading,) = (each for each in report.remarks if each.severity is Severity.INFORMATION)
    assert "2 more things stand in the way" in leading.message
    assert [each.message for each in leading.related] == [e.message for e in loop.blockers[1:]]


def test_tables_that_another_file_defines():
    report = check(
        """
        struct block { int level; double **cell; };
        extern struct block *blocks;
        extern unsigned count, order[];
        void f(int m) {
          for (unsigned b = 0; b < count; b++)  // conditional
            for (int j = 0; j < m; j++)
              blocks[order[b]].cell[0][j] = 0;
        }
    """.replace("        extern", "extern")
    )
    assert report.loops[0].suggested_promises == ("distinct(blocks)", "distinct(order)")


def test_a_declaration_that_is_not_compiled_costs_only_the_types():
    hidden = "#if 0\nextern int n;\n#endif\n"
    check(hidden + "void f(int n, int *a) { while (n-- > 0) a[n] = 0; }  // parallel")


def test_no_scan_for_slices_that_share_their_ends():
    report = check("""
        void f(int n, int *restrict row, double *restrict v) {
          for (int r = 0; r < n; r++)  // unknown
            for (int p = row[r]; p <= row[r + 1]; p++) v[p] = r;
          for (int r = 0; r < n; r++)  // unknown
            for (int p = row[r]; p < row[r + 1]; p++) v[p] = v[p + 1];
        }
    """)
    assert not any(each.suggested_promises for each in report.loops)
