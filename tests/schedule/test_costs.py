"""The cost model keeps an order that is good, and still mends one that is not. Nothing is timed."""

import pytest

from scoplens import api
from scoplens.checking.units import examine
from scoplens.results.inputs import Options
from scoplens.results.reports import Code
from tests.engine import unit_of
from tests.fixes.checking import change_for, fixed, refusal, source_of
from tests.fixes.test_optimize import COLUMNS, PRODUCT, ROW_SUMS, SMALL_TILES

_FILE = """
    typedef struct {{ float q[9]; }} cell;
    static int least(int a, int b) {{ return a < b ? a : b; }}
    void f(int w, int h, int s, const float *restrict in, float *restrict out,
           const int *restrict mask, const cell *restrict from, cell *restrict to) {{
      {loops} {{ int at = y * w + x; {body} }}
    }}
"""
_ROWS = "for (int y = 0; y < h; y++) for (int x = 0; x < w; x++)"
_COLUMNS = "for (int x = 0; x < w; x++) for (int y = 0; y < h; y++)"
_BODIES = {
    "clamped": "out[at] = in[x == 0 ? at : at - 1] + in[y == 0 ? at : at - w];",
    "periodic": "out[at] = in[y * w + (x + 1) % w] + in[(y + 1) % h * w + x];",
    "masked-index": "out[at] = in[y * w + ((x + 1) & (w - 1))];",
    "least": "out[at] = in[y * w + least(x + 1, w - 1)];",
    "divided": "out[at] = in[y / s * w + x / s] + in[y / 2 * w + x / 2];",
    "variable-stride": "out[at] = in[at * s] + in[at * s + 1];",
    "chosen-by-data": "out[at] = in[mask[at] ? at + 1 : at];",
    "table": "out[at] = in[mask[at]];",
    "members": "to[at].q[1] = from[at].q[3];",
    "masked-members": "if (mask[at]) to[at].q[1] = from[at].q[3];",
}


def _better_order(loops, body):
    source = source_of(_FILE.format(loops=loops, body=body))
    found = examine(unit_of(source, Options()), "f").transforms.everywhere()
    return [each.in_words(threads=False) for each in found]


@pytest.mark.parametrize("body", _BODIES.values(), ids=_BODIES)
def test_rows_stay_rows_and_columns_become_rows(body):
    assert _better_order(_ROWS, body) == []
    assert _better_order(_COLUMNS, body) == ["moves 'x' innermost"]


@pytest.mark.parametrize(
    ("loops", "body"),
    [
        (_ROWS, "out[x] += in[at];"),
        (_ROWS, "out[at + w] += out[at];"),
        (_ROWS, f"out[at] = {' + '.join(f'in[x + {n}]' for n in range(12))};"),
        (_ROWS, "float t = in[at]; while (t > 1) t /= 2; out[x] += t;"),
        (f"for (int k = 0; k < s; k++) {_ROWS}", "out[at] += in[k * w * h + at];"),
    ],
    ids=["column-sums", "running-sums", "shared-row", "inner-while", "layers"],
)
def test_a_pass_through_memory_is_not_cut_up(loops, body):
    assert _better_order(loops, body) == []


def test_a_transpose_with_a_clamped_edge_is_tiled():
    result = _better_order(_ROWS, "out[at] = in[x * h + least(y + 1, h - 1)];")
    assert result == ["tiles 'y' and 'x'"]


@pytest.mark.parametrize(
    ("text", "tests"),
    [(COLUMNS, ["n >= 8"]), (PRODUCT, ["n >= 32"]), (ROW_SUMS, ["m >= 8", "n >= 96"])],
    ids=["interchange", "blocks", "chains"],
)
def test_short_loops_run_in_the_original_order(text, tests):
    guarded, forced = fixed("optimize", text, min_work=None), fixed("optimize", text)
    assert all(each in guarded and each not in forced for each in tests)


def test_a_running_maximum_needs_no_masked_store():
    text = """
        void peaks(int m, int n, const int *a, float *out) {
          for (int j = 0; j < n; j++) {
            float best = -1;
            int where = 0;
            for (int i = 0; i < m; i++)
              if (a[i * n + j] > best) { best = a[i * n + j]; where = i; }
            out[j] = best + where;
          }
        }
    """
    calls = ["peaks(19, 33, ints, floats), 0", "peaks(0, 7, NULL, floats), 0"]
    result = fixed("optimize", text, calls=calls, tuning=SMALL_TILES)
    assert "{ best_block = a[i * n + j]; where_block = i; }" in result


@pytest.mark.parametrize("bound", ["count[l]", "2"])
def test_a_structure_may_be_private_to_a_loop_that_stays_whole(bound):
    text = f"""
        typedef struct {{ float x, y; }} vec;
        void pull(int n, const int *restrict count, const vec *restrict p, vec *restrict f) {{
          vec d;
          for (int j = 0; j < n; j++)
            for (int l = 0; l < n; l++)
              for (int k = 0; k < {bound}; k++) {{
                d.x = p[k].x;
                f[l * n + j].x += d.x;
              }}
        }}
    """
    calls = ["pull(20, ints, (vec *)floats, (vec *)floats + 1000), 0"]
    assert "internal error" not in " ".join(change_for("optimize", text, line=4).notes)
    assert "internal error" not in " ".join(change_for("optimize", text).skipped)
    fixed("optimize", text, calls=calls)


def test_integer_sums_of_rows_and_columns_stay_in_one_pass():
    text = """
        void f(int m, int n, const int *restrict a, int *restrict rows, int *restrict columns) {
          for (int i = 0; i < m; i++) {
            int sum = 0;
            for (int j = 0; j < n; j++) { sum += a[i * n + j]; columns[j] += a[i * n + j]; }
            rows[i] = sum;
          }
        }
    """
    assert not list(examine(unit_of(source_of(text), Options()), "f").transforms.everywhere())


@pytest.mark.parametrize("loop", ["int i = 1; i < n; i++", "int i = n - 1; i > 0; i--"])
def test_a_light_loop_is_split_a_strip_at_a_time(loop):
    text = f"""
        void f(int n, const int *x, float *state, int *power) {{
          for ({loop}) {{
            state[i] = (state[i - 1] + state[i + 1]) / 3 + x[i];
            power[i] += state[i] * x[i];
          }}
        }}
    """
    calls = [f"f({n}, ints, floats, more), 0" for n in (0, 2, 6, 99)]
    assert "splits the loop over 'i' and tiles 'i'" in fixed(
        "optimize", text, calls=calls, tuning=SMALL_TILES
    )


def test_interleaved_sums_in_memory_are_held_in_registers():
    text = """
        void f(int m, int n, const float *a, float *sums) {
          for (int i = 0; i < m; i++)
            for (int j = 0; j < n; j++)
              sums[i] += a[i * n + j] / 7;
        }
    """
    calls = ["f(20, 33, floats, floats + 999), 0", "f(20, 0, NULL, NULL), 0"]
    assert "sums_block[di] += a[i * n + j] / 7;" in fixed("optimize", text, calls=calls)


@pytest.mark.parametrize(("size", "is_offered"), [(20, False), (64, True)])
def test_blocks_are_not_offered_for_rows_that_are_known_to_be_short(size, is_offered):
    text = f"""
        #define N {size}
        void f(int m, const float (*a)[N], const float (*b)[N], float (*restrict c)[N]) {{
          for (int i = 0; i < m; i++)
            for (int k = 0; k < N; k++)
              for (int j = 0; j < N; j++)
                c[i][j] += a[i][k] * b[k][j];
        }}
    """
    codes = [each.code for each in api.analyze(source_of(text), Options()).remarks]
    assert (Code.TRANSFORM_AVAILABLE in codes) == is_offered
    assert (b"in registers" in change_for("optimize", text, min_work=None).text) == is_offered


def test_threads_alone_do_not_expose_a_local_array():
    text = """
        void f(int n, double **cell) {
          double mean[n][n];
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              mean[i][j] = (cell[i][j] + cell[i][j + 1]) / 2;
          cell[0][0] = mean[n / 2][n / 2];
        }
    """
    assert "local array" in refusal("optimize", text, min_work=None)
    assert "parallel for" in fixed("parallelize", text, min_work=None)


@pytest.mark.parametrize(
    ("body", "is_left"),
    [
        (_BODIES["table"], True),
        (_BODIES["least"], True),
        ("int near = in[at] > 0 ? at - 1 : at; out[at] = in[near];", True),
        ("out[at] = in[at] > 0 ? in[at] : 0;", False),
    ],
)
def test_threads_alone_do_not_hide_a_restrict_that_is_needed(body, is_left):
    change = change_for("optimize", _FILE.format(loops=_ROWS, body=body), min_work=None)
    assert ("would hide its 'restrict'" in " ".join(change.notes)) == is_left
    assert bool(change.edits) != is_left


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (_BODIES["clamped"], "clamped subscripts"),
        ("int from_x = x * s; out[at] = in[y * s * s * w + from_x];", "variable stride"),
        (_BODIES["masked-members"], "its 'restrict'"),
        ("out[at] = in[y * s + 2 * x];", None),
    ],
)
def test_threads_alone_are_not_added_to_rows_that_they_would_slow(body, cause):
    text = _FILE.format(loops=_ROWS, body=body)
    text = text if "mask" in body else text.replace("restrict", "")
    if cause:
        assert cause in refusal("optimize", text, min_work=None)
    arrays = "floats, floats + 1000, ints, (cell *)(floats + 2000), (cell *)(floats + 3000)"
    calls = [f"f(11, 9, 2, {arrays}), 0"]
    assert "parallel for" in fixed("optimize", text, min_work=0 if cause else None, calls=calls)
