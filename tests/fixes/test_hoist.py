import pytest

from scoplens.fixes import hoist
from scoplens.fixes.driver import offers
from scoplens.fixes.editing.rereads import with_names
from scoplens.results.changes import Action
from scoplens.results.inputs import Options
from scoplens.results.places import Position, Span
from tests.engine import unit_of
from tests.fixes.checking import change_for, fixed, refusal, source_of
from tests.fixes.examples import example_of

VEC = "struct vec { int len; float *data; };\n"
ON_VEC = ["f(&(struct vec){0, NULL}, floats)", "f(&(struct vec){50, floats + 1}, floats)"]


def function(body):
    return f"{VEC}int f(struct vec *v, float *a) {{\n{body}\n  return (int)a[0];\n}}\n"


def test_the_example():
    before, after = example_of(hoist)
    assert fixed("hoist", before, calls=["halve(&(struct vec){50}, floats), 0"]) == after
    found = offers(unit_of(source_of(before), Options()), Span.at(Position(3, 3)))
    (offer,) = (each for each in found if each.request.action is Action.HOIST)
    assert (offer.title, offer.needs_promise) == ("Read 'v->len' once before the loop", False)


def test_nothing_is_read_for_an_empty_loop():
    text = """
    struct view { float *data; int start; };
    int f(int n, const struct view *v) {
      for (int i = 0; i < n; i++)
        v->data[v->start + i] += i;
      return 0;
    }"""
    result = fixed("hoist", text, calls=["f(0, NULL)", "f(9, &(struct view){floats, 2})"])
    assert "  if (n > 0) {\n    float *data = v->data;\n    const int start = v->start;\n" in result
    assert "else" not in result


def test_a_counter_keeps_its_value_when_the_loop_is_empty():
    text = VEC + "int f(int n, struct vec *v) {\n  int i = 7;\n"
    text += "  for (i = 0; i < n; i++) v->data[i] = 1;\n  return i;\n}\n"
    assert "else" in fixed("hoist", text, calls=["f(0, NULL)", "f(5, &(struct vec){0, floats})"])


OVERWRITTEN = """
int f(const int *bound, int *a) {
  for (int i = 0; i < *bound; i++) {%s
    a[i] = i;
  }
  return 0;
}
"""


def test_a_bound_that_the_loop_may_write_is_guarded():
    calls = ["f(more, ints)", "(ints[3] = 50, f(ints + 3, ints))"]
    result = fixed("hoist", OVERWRITTEN % "", calls=calls)
    assert "const int bound_value = *bound;" in result
    assert result.count("i < *bound") == result.count("i < bound_value") == 1


def test_a_long_loop_is_only_copied_on_request():
    text = OVERWRITTEN % ("\n    /* ... */" * 12)
    assert "not worth" in refusal("hoist", text, min_work=None)
    assert "else" in fixed("hoist", text, min_work=None, line=2)


def test_a_member_of_a_local_is_not_worth_a_copy():
    text = VEC + "void get(struct vec *);\nvoid f(float *a) {\n  struct vec v;\n  get(&v);\n"
    text += "  for (int i = 0; i < v.len; i++) a[i] = 0;\n}\n"
    assert not change_for("hoist", text, min_work=None).edits
    text += "void get(struct vec *v) { v->len = 9; }\n"
    assert "const int len = v.len;" in fixed("hoist", text)


def test_a_sequential_loop_needs_no_copy_for_when_it_is_empty():
    text = VEC + "int f(int n, struct vec *v) {\n"
    text += "  for (int i = 1; i < n; i++) v->data[i] += v->data[i - 1];\n  return 0;\n}\n"
    calls = ["f(1, NULL)", "f(2, &(struct vec){0, floats})"]
    assert "else" not in fixed("hoist", text, calls=calls)


def test_a_loop_with_a_static_is_not_copied():
    text = OVERWRITTEN % " static const int one = 1; (void)one;"
    assert "static" in refusal("hoist", text)


def test_a_bound_that_the_loop_does_write():
    body = "  for (int i = 0; i < v->len; i++) if (a[i] > 0) v->len--;"
    assert "'v->len' may change" in refusal("hoist", function(body))


def test_each_load_goes_before_the_outermost_loop_that_allows_it():
    text = """
    struct table { int height, width; float **rows; };
    int f(struct table *t) {
      for (int i = 0; i < t->height; i++)
        for (int j = 0; j < t->width; j++)
          t->rows[i][j] += j;
      return 0;
    }"""
    calls = [
        "f(&(struct table){2, 0, NULL})",
        "f(&(struct table){2, 9, (float *[]){floats, floats + 3}})",
    ]
    result = fixed("hoist", text, calls=calls)
    assert result.index("int height = t->height;") < result.index("for (int i = 0; i < height;")
    assert result.index("for (int i") < result.index("rows_i = ") < result.index("rows_i[j] += j")


@pytest.mark.parametrize(
    "body",
    [
        "  if (a[1] > 9) for (int i = 0; i < v->len; i++) a[i]++; else a[0] = 5;",
        "  if (a[1] > 9)\n    for (int i = 0; i < v->len; i++) // all\n      a[i]++;\n"
        "  else\n    a[0]--;",
        "  for (int i = 0; i < v->len; i++) a[i]++;\n  for (int i = 1; i < v->len; i++) a[i] *= 2;",
        "  switch (v != 0) {\n  case 1:\n    for (int i = 0; i < v->len; i++) a[i]++;\n  }",
        "  int i = 0;\n  while (i < (*v).len) a[i++] = 2;",
        "  int i = 0;\n  do a[i] = 2; while (++i < v->len);",
        "  for (int i = 0; i < v->len; i++) {\n#if 0\n    a++;\n#else\n    a[i]--;\n#endif\n  }",
        "#define MIN(x, y) ((x) < (y) ? (x) : (y))\n"
        "  for (int i = 0; i < MIN(v->len, 9); i++) a[i]++;",
    ],
)
def test_the_edit_fits_its_surroundings(body):
    assert "const int len = " in fixed("hoist", function(body), calls=ON_VEC)


def test_names_and_types():
    text = """
    #include <stddef.h>
    #define len_of(v) v->size
    typedef float real;
    struct vec { size_t size; real *data; };
    void f(struct vec *dst, struct vec *src, int size) {
      for (size_t i = 0; i < dst->size; i++) dst->data[i] = src->data[i] * size;
    }"""
    calls = ["f(&(struct vec){50, floats}, &(struct vec){0, floats + 99}, 3), 0"]
    result = fixed("hoist", text, calls=calls)
    for declared in ("const size_t dst_size =", "real *dst_data =", "real *src_data ="):
        assert declared in result


def test_c89_with_tabs_and_crlf():
    def text(loop):
        lines = [VEC.strip(), "void f(struct vec *v, float *a)", "{", "\tint i;", "\ta[0] = 1;"]
        return "\r\n".join([*lines, *loop, "}"]).encode()

    before = text(["\tfor (i = 0; i < v->len; i++)", "\t\ta[i] = 0;"])
    inside = ["\t\tconst int len = v->len;", "\t\tfor (i = 0; i < len; i++)", "\t\t\ta[i] = 0;"]
    result = fixed("hoist", before, flags=["-std=c89"], calls=[f"{each}, 0" for each in ON_VEC])
    assert result.encode() == text(["\t{", *inside, "\t}"])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("#define EACH(i) for (int i = 0; i < v->len; i++)\n  EACH(i) a[i] = 0;", "inside a macro"),
        ("#define SIZE v->len - 1\n  for (int i = 0; i < SIZE; i++) a[i] = 0;", "inside a macro"),
        ("#pragma GCC ivdep\n  for (int i = 0; i < v->len; i++) a[i] = 0;", "#pragma"),
        (
            "#pragma omp parallel for collapse(2)\n  for (int k = 0; k < 4; k++)\n"
            "    for (int i = 0; i < v->len; i++) a[4 * i + k] = 0;",
            "'collapse'",
        ),
        ("#define IVDEP\n  IVDEP for (int i = 0; i < v->len; i++) a[i] = 0;", "'IVDEP'"),
    ],
)
def test_refusals(body, reason):
    assert reason in refusal("hoist", function(body))


def test_the_first_clause_may_change_what_the_read_means():
    body = "  int i;\n  for (i = 0, v++; i < v->len; i++) a[i] = 0;"
    assert not change_for("hoist", function(body)).edits


def test_a_macro_may_mean_something_else_by_the_same_words():
    text = """
        #define AT 1
        #define BOTH(x) (s.x + x)
        #define PASTED(x) (x + x##_max)
        int n, n_max, local_n_max;
        struct { int n, local_n; } s;
        void member(float *a) { for (int i = 0; i < n; i++) a[i + BOTH(n)] = 1; }
        void pasted(float *a) { for (int i = 0; i < n; i++) a[i + PASTED(n)] = 1; }
        void redefined(int *offsets, float *a) {
          for (int i = 0; i < 9; i++) {
        #undef AT
        #define AT 2
            a[i + offsets[AT]] = 1;
          }
        }
        """
    calls = ["n = 9, member(floats), pasted(floats + 50), redefined(ints, floats + 99), 0"]
    result = fixed("hoist", text, calls=calls)
    assert "i < local_n; i++) a[i + BOTH(n)]" in result
    assert "i < local_n; i++) a[i + PASTED(n)]" in result
    assert "a[i + offsets[AT]]" in result


def test_a_copy_is_not_restrict_by_its_typedef():
    text = """
        typedef float *restrict row;
        struct image { row data; };
        void f(struct image *v) { for (int i = 0; i < 9; i++) v->data[i] = 1; }
        """
    result = fixed("hoist", text, calls=["f(&(struct image){floats}), 0"])
    assert "__typeof__(*v->data) *data = v->data;" in result


def test_a_copy_replaces_a_value_but_not_an_address():
    names = {"v->len": "len", "*n": "count"}
    before = "f(&v->len, v->len, w.v->len, 2 * *n, k * n)"
    assert with_names(before, names) == "f(&v->len, len, w.v->len, 2 * count, k * n)"


def test_a_type_that_a_variable_hides_is_not_written():
    text = """
        typedef struct { int width; } layer;
        struct net { layer *layers; };
        void f(struct net *net, int layer, int *out) {
          for (int i = 0; i < layer; i++) out[i] = net->layers[i].width;
        }
        """
    result = fixed("hoist", text, calls=["f(&(struct net){(layer[]){{3}, {4}}}, 2, ints), 0"])
    assert "__typeof__(net->layers) layers = net->layers;" in result


def test_a_type_that_a_local_typedef_hides_is_not_written():
    text = """
        typedef int word;
        struct v { word n; unsigned char *p; };
        void f(struct v *v, unsigned char *p) {
          typedef signed char word;
          for (int i = 0; i < v->n; i++) p[i] = (word)i;
        }
        """
    result = fixed("hoist", text, calls=["f(&(struct v){300, NULL}, (unsigned char *)ints), 0"])
    assert "const __typeof__(v->n) n = v->n;" in result


def test_a_read_is_found_although_the_guard_widens_its_subscript():
    text = """
        void f(int k, int *range, int *a) {
          for (int i = 0; i < range[2 * k + 1]; i++) a[i] = 0;
        }
        """
    assert " = range[2 * k + 1];" in fixed("hoist", text)


def test_parentheses_that_part_a_read_from_a_keyword_are_kept():
    text = """
        void f(int n, int **p) {
          for (int i = 0; i < n; i++)
            if (i & 1) (*p)[i] = 1; else(*p)[i] = 2;
        }
        """
    assert "p_value[i] = 1; else(p_value)[i] = 2;" in fixed("hoist", text)


def test_a_load_is_guarded_where_only_an_assumption_keeps_a_store_from_running():
    text = """
    int f(int n, int m, unsigned *mode, short *b, int *c) {
      for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
        if (mode[i] != 1) {
          b[i * m + j] += 1;
          if (mode[i] > 2) continue;
        }
        c[i * m + j] = ((unsigned char *)c)[i * m + j] + 3;
      }
      return 0;
    }"""
    call = "(ints[0] = {}, f(1, 9, (unsigned *)ints, (short *)more, ints))"
    assert "mode[i] >= 3" in fixed("hoist", text, calls=[call.format(2), call.format(3)])


@pytest.mark.parametrize("store", ["c[i - 1]", "q[i - 1]"])
def test_a_load_stays_where_only_a_value_that_may_change_keeps_a_store_from_running(store):
    text = f"""
    void f(int n, short *mode, int *q, int *c, short *d, long *restrict at, float *restrict out) {{
      for (int i = 0; i < n; i++) {{
        if (*mode > 2) out[*q + i] = 1; else {store} = 5;
        d[at[i]] = i & 1 ? 3 : 0;
      }}
    }}"""
    assert "may change" in refusal("hoist", text)
