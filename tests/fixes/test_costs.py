"""Where `parallelize` expects threads to pay, and the thresholds that it writes."""

import re

import pytest

from tests.fixes.checking import change_for, fixed, refusal
from tests.fixes.test_parallelize import parallelized, pragmas


def planned(text, action="parallelize", **request):
    return pragmas(change_for(action, text, min_work=None, **request).text.decode())


def test_an_innermost_update_is_atomic_only_on_request():
    text = """
        void f(int n, int m, const int *a, int *restrict bin) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
              bin[a[i * m + j]]++;
        }
        """
    assert "would have to be atomic" in refusal("parallelize", text, min_work=None)
    assert planned(text, line=2)[1:] == ["atomic"]


def test_an_update_that_one_iteration_owns_is_not_atomic():
    text = """
        void f(int n, const int *to, int (*restrict h)[2]) {
          for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++)
              h[i][0] += to[j] * i;
            h[to[i]][1] += 1;
          }
        }
        """
    result = fixed("parallelize", text, calls=["f(900, ints, (void *)more), 0"], min_work=None)
    assert re.findall(r"atomic\s+(.*)", result) == ["h[to[i]][1] += 1;"]


def test_an_update_is_not_owned_if_another_may_hit_its_element():
    text = """
        void f(int n, const int *to, int *restrict h) {
          for (int i = 0; i < n; i++) {
            h[i] += 2;
            h[to[i]] += 1;
          }
        }
        """
    assert parallelized(text, calls=["f(900, ints, more), 0"]).count("atomic") == 2


@pytest.mark.parametrize("action", ["parallelize", "optimize"])
@pytest.mark.parametrize(
    "search",
    ["for (k = 0; k < n; k++) if (t[k] >= v) break;", "for (k = 0; k < n && t[k] < v;) k++;"],
)
def test_a_search_is_costed_as_a_loop(action, search):
    text = f"""
        static int above(const double *t, int n, double v) {{
          int k;
          {search}
          return k;
        }}
        void f(int n, const double *t, const double *v, int *restrict out) {{
          for (int i = 0; i < n; i++) out[i] = above(t, n, v[i]);
        }}
        """
    (directive,) = planned(text, action)
    assert "schedule(static, 1)" in directive
    assert "if((double)n * n >= " in directive


@pytest.mark.parametrize(
    ("parameter", "before", "array"),
    [
        ("unsigned short n", "", "p"),
        ("int n", "", "few"),
        ("int n", "", "s->few"),
        ("int n", "if (n > 500) return;", "p"),
    ],
)
def test_no_threshold_is_out_of_reach(parameter, before, array):
    text = f"""
        float few[1000];
        struct s {{ float few[1000]; }};
        void f({parameter}, float *p, struct s *s) {{
          {before}
          for (int i = 0; i < n; i++) {array}[i] *= 2;
        }}
        """
    assert "too little work" in refusal("parallelize", text, min_work=None)


@pytest.mark.parametrize("body", ["s->rest[i] *= 2;", "if (i < 9) few[i] = 0; else p[i] *= 2;"])
def test_an_array_limits_only_a_loop_that_surely_stays_in_it(body):
    text = f"""
        float few[1000];
        struct s {{ int n; float rest[1]; }};
        void f(int n, float *restrict p, struct s *s) {{
          for (int i = 0; i < n; i++) {body}
        }}
        """
    assert "if(n >= " in planned(text)[0]


def test_a_threshold_that_always_holds_is_left_out():
    text = """
        void f(int n, float *p) {
          if (n < 5000000) return;
          for (int i = 0; i < n; i++) p[i] *= 2;
        }
        """
    assert planned(text) == ["parallel for"]


def test_a_threshold_takes_the_place_of_a_weaker_test():
    text = """
        struct v { float *to, *from; };
        void f(int n, struct v *s) {
          for (int i = 0; i < n; i++) s->to[i] = 2 * s->from[i];
        }
        """
    calls = ["f(0, 0), 0", "f(99, &(struct v){floats, floats + 99}), 0"]
    result = fixed("parallelize", text, calls=calls, min_work=40)
    assert len(re.findall(r"\bn >=? \d+", result)) == 1
