"""Guards whose long extents get names."""

import pytest

from scoplens.fixes.editing import sizes
from tests.fixes.checking import UNMIXED, fixed, source_of
from tests.fixes.upkeep import change, edit, made, stale

HEADS = """
    struct state { float *out, *keys; int heads, length; };
    void f(struct state *state, int count, int group, int size) {
      int h, t, i;
      count = count / 2;
      for (h = 0; h < count; h++)
        for (t = 0; t < state->length; t++)
          for (i = 0; i < size; i++)
            state->out[(h * state->length + t) * size + i] =
                state->keys[(h / group * state->length + t) * size + i];
    }
    int g(int count, int group, int length, float *out, float *keys) {
      struct state s;
      s.out = out, s.keys = keys, s.length = length;
      f(&s, count, group, 4);
      return 0;
    }
    """
CALLS = [
    "g(24, 3, 9, floats, floats + 2000)",
    "g(24, 3, 9, floats + 8, floats)",
    "g(24, 0, 0, floats, floats)",
    "f(0, 0, 0, 4), 0",
]


@pytest.mark.parametrize("flags", [(), ("-std=c89", UNMIXED)])
def test_sizes_are_computed_only_where_that_is_safe(flags):
    result = fixed("parallelize", HEADS, calls=CALLS, flags=flags)
    assert "BYTES_DISJOINT(state->out, out_size, state->keys, keys_size)" in result


def test_a_convolution_gets_threads_by_default():
    text = """
        void f(int batch, int filters, int channels, int h, int w, int kh, int kw,
               const float *in, const float *weights, float *out) {
          int oh = h - kh + 1, ow = w - kw + 1;
          for (int b = 0; b < batch; b++)
            for (int f = 0; f < filters; f++)
              for (int y = 0; y < oh; y++)
                for (int x = 0; x < ow; x++) {
                  float sum = 0;
                  for (int c = 0; c < channels; c++)
                    for (int i = 0; i < kh; i++)
                      for (int j = 0; j < kw; j++)
                        sum += in[((b * channels + c) * h + y + i) * w + x + j] *
                               weights[((f * channels + c) * kh + i) * kw + j];
                  out[((b * filters + f) * oh + y) * ow + x] = sum;
                }
        }
        """
    calls = [f"f(4, 4, 3, 10, 10, 3, 3, floats, floats + 1200, floats + {e}), 0" for e in (2000, 9)]
    result = fixed("parallelize", text, calls=calls, min_work=None)
    assert result.count("out_size") == 3
    assert "if(apart)\n  for (int b = 0;" in result


def test_the_fix_is_kept_up_like_any_other():
    text = made("parallelize", HEADS)
    assert change("revert", text).text == source_of(HEADS).text
    assert not stale(edit(text, "count / 2", "count / 3"))
    shortened = edit(text, "const size_t out_size = ", "const size_t out_size = 0 * ")
    assert "would now have to test 'BYTES_DISJOINT" in stale(shortened)[0]
    assert change("refresh", shortened).text == text


def test_a_guard_without_names_is_still_right(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sizes, "_LONG_TEST", 1000)
        text = made("parallelize", HEADS)
    assert b"out_size" not in text
    assert not stale(edit(text, "count / 2", "count / 3"))


SCANNED = """
    void f(int blocks, int channels, int height, int width, const int *count,
           float *destination, const float *original, long *restrict filled) {
      for (int b = 0; b < blocks; b++) {
        for (int k = 0; k < count[b]; k++)
          filled[8 * b + k] = k;
        for (int c = 0; c < channels; c++)
          for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
              destination[((b * channels + c) * height + y) * width + x] =
                  original[((b * channels + c) * height + y) * width + x + 1];
      }
    }
    """
LEAVING = """
    void f(int blocks, int channels, int height, int width, float *destination, float *original) {
      for (int b = 0;; b++) {
        for (int c = 0; c < channels; c++)
          for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++)
              destination[((b * channels + c) * height + y) * width + x] =
                  original[((b * channels + c) * height + y) * width + x + 1];
        if (b >= blocks) break;
        (void)width;
      }
    }
    """


def test_a_scan_follows_the_overlap_tests():
    counts = "(int[]){3, 8, 2}", "(int[]){3, 9, 2}"
    calls = [f"f(3, 2, 4, 5, {e}, floats + 500, floats, (long *)more), 0" for e in counts]
    result = fixed("parallelize", SCANNED, calls=calls, line=3)
    assert result.index("destination_size") < result.index("Scans the tables")
    text = made("parallelize", SCANNED, line=3)
    assert change("revert", text).text == source_of(SCANNED).text
    assert not stale(edit(text, "= k;", "= k + 1;"))


def test_a_loop_with_a_remainder_comes_back_whole():
    text = made("parallelize", LEAVING, line=2)
    assert b"destination_size" in text
    assert change("revert", text).text == source_of(LEAVING).text
