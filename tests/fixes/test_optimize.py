"""`optimize`: each kind of transform is made where it should be, and keeps every bit."""

import re

import pytest

from scoplens.fixes import optimize
from scoplens.results.changes import Action, Tuning
from scoplens.results.inputs import Options
from scoplens.results.reports import Code
from tests import engine
from tests.fixes.checking import change_for, fixed, refusal, source_of
from tests.fixes.examples import example_of

SMALL_TILES = Tuning(tile_size=5)

PRODUCT = """
    void product(int m, int n, int k, const float *a, const float *b, float *c) {
      for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
          float sum = 0;
          for (int p = 0; p < k; p++)
            sum += a[i * k + p] * b[p * n + j] / 3;
          c[i * n + j] = sum;
        }
    }
"""
PRODUCT_CALLS = (
    "product(23, 31, 17, floats, floats + 1000, floats + 2000), 0",
    "product(23, 31, 0, NULL, NULL, floats), 0",
    "product(0, 31, 17, NULL, NULL, NULL), 0",
    "product(-4, 3, 3, NULL, NULL, NULL), 0",
    "product(20, 20, 20, floats, floats + 1000, floats + 399), 0",
    "product(20, 20, 20, floats, floats, floats), 0",
)

COLUMNS = """
    void scale(int m, int n, float *a) {
      for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++)
          a[i * n + j] *= 2;
    }
"""
COLUMNS_CALLS = ("scale(13, 47, floats), 0", "scale(0, 5, NULL), 0")

LAYERS = """
    void add_layers(int depth, int m, int n, const float *layers, float *total) {
      for (int k = 0; k < depth; k++)
        for (int i = 0; i < m; i++)
          for (int j = 0; j < n; j++)
            total[i * n + j] += layers[k] / 3;
    }
"""
TRANSPOSE = """
    void transpose(int m, int n, const int *a, int *b) {
      for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++)
          b[j * m + i] = a[i * n + j];
    }
"""
SWEEPS = """
    void sweeps(int steps, int n, float *a, float *b) {
      for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
          for (int j = 1; j < n - 1; j++)
            b[i * n + j] = (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j + 1]) / 3;
        for (int i = 1; i < n - 1; i++)
          for (int j = 1; j < n - 1; j++)
            a[i * n + j] = (b[(i - 1) * n + j] + b[(i + 1) * n + j] + b[i * n + j - 1]) / 3;
      }
    }
"""
TABLE = """
    void table(int m, int n, int *d) {
      for (int i = 1; i < m; i++)
        for (int j = 1; j < n; j++)
          d[i * n + j] += (d[(i - 1) * n + j] + d[i * n + j - 1]) / 3;
    }
"""
ROW_SUMS = """
    void row_sums(int m, int n, const float *a, float *sums) {
      for (int i = 0; i < m; i++) {
        float sum = 0;
        for (int j = 0; j < n; j++)
          sum += a[i * n + j] / 7;
        sums[i] = sum;
      }
    }
"""
CORRELATE = """
    void correlate(int h, int w, int r, const float *in, const float *taps, float *out) {
      for (int y = 0; y < h - r + 1; y++)
        for (int x = 0; x < w - r + 1; x++) {
          float sum = 0;
          for (int u = 0; u < r; u++)
            for (int v = 0; v < r; v++)
              sum += in[(y + u) * w + x + v] * taps[u * r + v] / 3;
          out[y * (w - r + 1) + x] = sum;
        }
    }
"""


def sentence(text):
    return " ".join(re.search(r"/\* scoplens: (.*?)\*/", text, re.S)[1].split())


@pytest.mark.parametrize(
    ("text", "calls", "words"),
    [
        (PRODUCT, PRODUCT_CALLS, "keeps blocks of 'sum' in registers"),
        (COLUMNS, COLUMNS_CALLS, "moves 'j' innermost"),
        (LAYERS, ["add_layers(5, 7, 19, floats, floats + 999), 0"], "moves 'i' outwards"),
        (
            TRANSPOSE,
            ["transpose(19, 33, ints, more), 0", "transpose(9, 9, ints, ints), 0"],
            "tiles",
        ),
        (SWEEPS, ["sweeps(7, 29, floats, floats + 2000), 0"], "tile the steps of 't'"),
        (TABLE, ["table(31, 43, ints), 0", "table(1, 1, NULL), 0"], "along diagonals"),
        (ROW_SUMS, ["row_sums(20, 33, floats, floats + 999), 0"], "interleaves"),
        (
            CORRELATE,
            [
                "correlate(21, 37, 3, floats, floats + 1000, floats + 2000), 0",
                "correlate(21, 37, 3, floats, floats + 1000, floats + 776), 0",
                "correlate(2, 2, 3, NULL, NULL, NULL), 0",
            ],
            "moves 'x' innermost",
        ),
    ],
    ids=["product", "columns", "layers", "transpose", "sweeps", "table", "row-sums", "correlate"],
)
def test_a_transform_keeps_every_bit(text, calls, words):
    assert words in sentence(fixed("optimize", text, calls=calls, tuning=SMALL_TILES))


def test_the_example():
    before, after = example_of(optimize)
    assert fixed("optimize", before, min_work=None) == after


def test_the_new_code_keeps_the_original_and_names_its_sizes():
    result = fixed("optimize", PRODUCT, calls=PRODUCT_CALLS, min_work=None)
    new, original = result.split("} else {\n    /* The original loop. */")
    assert re.search(r"enum \{ TILE_\w+ = \d+,", new)
    assert new.count("/* scoplens:") == 1
    assert "sum += a[i * k + p] * b[p * n + j] / 3;" in original


def test_members_that_a_store_might_change_are_read_once():
    text = """
        struct image { int width, height; long stride; unsigned char *pixels; };
        void invert(const struct image *in, struct image *out) {
          for (int y = 0; y < in->height; y++)
            for (int x = 0; x < in->width; x++)
              out->pixels[y * out->stride + x] = 255 - in->pixels[y * in->stride + x];
        }
        int overwrites_its_height(void) {
          unsigned char pixels[] = {255, 255, 255, 255, 1, 2, 3, 4};
          struct image in = {4, 2, 4, pixels};
          invert(&in, &(struct image){4, 2, 4, (unsigned char *)&in.height});
          return in.height + (int)in.stride;
        }
    """
    images = "&(struct image){37, 9, 40, (void *)ints}, &(struct image){0, 0, 50, (void *)more}"
    calls = [
        f"invert({images}), 0",
        "invert(&(struct image){37, 0, 40, NULL}, NULL), 0",
        "invert(&(struct image){0, 9, 40, NULL}, NULL), 0",
        "overwrites_its_height()",
    ]
    result = fixed("optimize", text, calls=calls)
    assert "out_pixels[y * out_stride + x] = 255 - in_pixels[y * in_stride + x];" in result


def test_a_line_inside_the_nest_picks_the_nest():
    assert fixed("optimize", COLUMNS, line=3) == fixed("optimize", COLUMNS)


def test_c89_stays_c89():
    text = """
        void product(int n, const float *a, const float *b, float *c) {
          int i, j, k;
          for (i = 0; i < n; i++)
            for (j = 0; j < n; j++)
              for (k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
    """
    calls = ["product(23, floats, floats + 1000, floats + 2000), 0"]
    flags = ["-std=gnu89", "-Wdeclaration-after-statement"]
    assert "registers" in fixed("optimize", text, calls=calls, flags=flags, tuning=SMALL_TILES)


def test_line_ends_are_those_of_the_file():
    windows = source_of(PRODUCT).text.replace(b"\n", b"\r\n")
    assert fixed("optimize", windows) == fixed("optimize", PRODUCT).replace("\n", "\r\n")


def test_new_names_do_not_capture_the_users():
    text = """
        enum { TILE_I = 3, TILE_J = 4 };
        void transpose(int m, int n, int ii, int jj, const int *a, int *b) {
          for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++)
              b[j * m + i] = a[i * n + j] * TILE_I + ii * TILE_J + jj;
        }
    """
    calls = ["transpose(19, 33, 5, 6, ints, more), 0"]
    assert "tiles" in sentence(fixed("optimize", text, calls=calls, tuning=SMALL_TILES))


def test_a_counter_that_is_read_afterwards_keeps_its_value():
    text = """
        int scale(int m, int n, float *a) {
          int i = -1, j;
          for (j = 0; j < n; j++)
            for (i = 0; i < m; i++)
              a[i * n + j] *= 2;
          return 100 * i + j;
        }
    """
    fixed("optimize", text, calls=["scale(13, 47, floats)", "scale(3, 0, NULL)"])


def test_a_condition_that_holds_for_all_modest_sizes_is_not_forgotten():
    text = """
        void shifted(int n, int left, int on, int most, int first, int *a) {
          for (int j = 0; j < n; j++)
            if (on >= 0)
              for (int i = 0; i < n; i++) {
                if (i + left >= 0) a[i * n + j] += 1;
                if (i + first < 0) a[i * n + j] += 2;
                if (most <= 2000000000 + (long long)i) a[i * n + j] += 4;
              }
        }
    """
    values = ("0, 0, 0, 0", "-3, 0, 0, 0", "0, -1, 0, 0", "0, 0, INT_MAX, 0", "0, 0, 0, -3")
    calls = [f"shifted(20, {each}, ints), 0" for each in values]
    assert "moves 'j' innermost" in sentence(fixed("optimize", text, calls=calls))


def test_no_code_is_written_for_addresses_that_fit_an_int():
    text = """
        void scale(int n, const void *wanted, float *a) {
          for (int j = 0; j < n; j++)
            if (wanted)
              for (int i = 0; i < n; i++)
                a[i * n + j] *= 2;
        }
    """
    assert fixed("optimize", text) == fixed("parallelize", text)


def test_a_variable_is_only_computed_where_the_original_sets_it():
    text = """
        void ratios(int n, int *a) {
          for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) {
              int ratio;
              if (i > 0) ratio = 100 / i;
              a[i * n + j] = i > 0 ? ratio : 0;
            }
        }
    """
    assert "moves 'j' innermost" in sentence(fixed("optimize", text, calls=["ratios(20, ints), 0"]))


@pytest.mark.parametrize(
    "body",
    [
        "int u = i; int t = 2 * u; u = j; c[j * n + i] = t + u;",
        """int u = j, sum = 0;
           for (int k = 0; k < n; k++) sum += a[i * n + k] * a[k * n + u];
           u = j + 1;
           c[i * n + u] = sum;""",
    ],
    ids=["through-another", "through-the-output"],
)
def test_two_values_of_one_variable_are_not_taken_for_each_other(body):
    text = f"""
        void f(int n, const int *restrict a, int *restrict c) {{
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {{ {body} }}
        }}
    """
    assert fixed("optimize", text) == fixed("parallelize", text)


@pytest.mark.parametrize("jump", ["return", "goto end", "LEAVE", "SKIP"])
def test_a_jump_past_the_end_of_the_nest_is_kept(jump):
    text = f"""
        #define LEAVE return
        #define SKIP goto end
        void scale(int n, int last, int *a) {{
          for (int j = 0; j < n; j++) {{
            if (j == last) {jump};
            for (int i = 0; i < n; i++) a[i * n + j] *= 2;
          }}
          a[0] = 0;
        end:;
        }}
    """
    assert b"scoplens:" not in change_for("optimize", text).text


@pytest.mark.parametrize(
    "body",
    [
        "struct pair { int y, x; }; a[i * n + j] = ((struct pair *)b)->x;",
        "NARROW; a[i * n + j] = (word)i;",
        "int t = a[i * n + j]++; a[i * n + j] += t * sizeof(__typeof__(t));",
    ],
    ids=["structure", "macro", "typeof"],
)
def test_no_type_changes_its_meaning(body):
    text = f"""
        struct pair {{ int x, y; }};
        typedef int word;
        #define NARROW typedef char word
        void f(int n, int *restrict a, int *restrict b) {{
          for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) {{ {body} }}
        }}
    """
    assert b"scoplens:" not in change_for("optimize", text).text


def test_a_dependence_that_forbids_the_interchange_is_kept():
    text = """
        void shear(int m, int n, int *a) {
          for (int j = 1; j < n; j++)
            for (int i = 0; i < m - 1; i++)
              a[i * n + j] = a[(i + 1) * n + j - 1] + 1;
        }
    """
    fixed("optimize", text, calls=["shear(31, 43, ints), 0"], tuning=SMALL_TILES)


def test_a_nest_in_its_best_order_only_gets_threads():
    text = """
        void scale(int m, int n, float *a) {
          for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++)
              a[i * n + j] *= 2;
        }
    """
    assert fixed("optimize", text) == fixed("parallelize", text)


def test_a_recurrence_is_left_alone():
    text = """
        void prefix(int n, float *a) {
          for (int i = 1; i < n; i++)
            a[i] += a[i - 1];
        }
    """
    assert "no other order is expected to be faster" in refusal("optimize", text, line=2)


def test_the_remark_and_the_offer_say_the_change():
    source = source_of(COLUMNS)
    report = engine.analyze(source, Options())
    (remark,) = (each for each in report.remarks if each.code is Code.TRANSFORM_AVAILABLE)
    assert remark.message == "A faster order moves 'j' innermost and uses threads."
    offers = engine.offers(source, Options(), remark.span)
    (offer,) = (each for each in offers if each.request.action is Action.OPTIMIZE)
    assert offer.title == "Optimize the nest: moves 'j' innermost and uses threads"
    assert not offer.needs_promise


@pytest.mark.parametrize("action", ["optimize", "parallelize"])
def test_threads_that_store_integers_get_copies_of_their_bounds(action):
    text = """
        void fill_in(int m, int n, int *a) {
          for (int j = 0; j < n; j++)
            for (int i = 0; i < m; i++)
              a[i * n + j] = i;
        }
    """
    result = fixed(action, text, calls=["fill_in(13, 47, ints), 0"])
    assert re.search(r"firstprivate\([^)]*\bn\b", result)


def test_lanes_do_not_share_the_local_array_of_a_helper():
    text = """
        static inline int pick(int v, int j) { int w[4] = {v, 2 * v, j, -j}; return w[v & 3]; }
        void f(int n, int (*restrict a)[60], const int (*restrict x)[60]) {
          for (int j = 0; j < 60; j++)
            for (int i = 0; i < n; i++) a[i][j] = pick(x[i][j], j);
        }
    """
    assert "omp simd" not in fixed("optimize", text)
    assert "omp simd" in fixed("optimize", text.replace("pick(x[i][j], j)", "x[i][j] + j"))
