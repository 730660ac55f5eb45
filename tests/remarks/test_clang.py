from scoplens.api import analyze
from scoplens.remarks.clang import clang_remarks
from scoplens.results.inputs import Options
from tests.analysis.checking import source_of
from tests.engine import unit_of


def remarks_on(text, *flags, clang=None):
    source, options = source_of(text), Options(clang, flags)
    return clang_remarks(unit_of(source, options), analyze(source, options).loops)


def messages_by_line(text, *flags, clang=None):
    found = {}
    for remark in remarks_on(text, *flags, clang=clang):
        assert remark.quiet
        found.setdefault(remark.loop.line, []).append(remark.message)
    return found


def test_each_outcome_goes_to_its_source_loop(each_clang):
    text = """\
        void null(int);
        static void unused(int n, int *a) { for (int i = 0; i < n; i++) a[i] += 3; }
        void no(int n, int *a) {
          for (int i = 0; i < n; i++)
            a[i] = 0;
          for (int i = 0; i < 2; i++) null(i);
          for (int k = 0; k < n; k++)
            for (int i = 2; i < n; i++)
              a[i] = a[i - 1] * a[i - 2];
        }
    """
    found = messages_by_line(text, clang=each_clang)
    assert sorted(found) == [2, 4, 6, 8]
    (vectorized,), (replaced,), (unrolled,), (refused,) = found.values()
    assert vectorized.startswith("clang -O3 vectorized the loop (width ")
    assert replaced.endswith("with 'memset'.")
    assert unrolled.endswith("unrolled the loop completely.")
    assert refused.startswith("clang -O3 did not vectorize the loop: ")
    assert "#pragma" not in refused


def test_inlined_copies_are_merged_and_named_where_they_differ():
    text = """\
        float sum(int n, const float *a) {
          float s = 0;
          for (int i = 0; i < n; i++)
            s += a[i];
          return s;
        }
        float twice(int n, float *a, float *b) { return sum(n, a) * sum(n, b); }
        float four(float *a) { return sum(4, a); }
    """
    unrolled, refused = sorted(remarks_on(text, "-O2"), key=lambda remark: remark.message)
    assert unrolled.message == "Inlined into 'four', clang -O2 unrolled the loop completely."
    assert refused.message.startswith("clang -O2 did not vectorize the loop: cannot prove")
    assert [note.span.start.line for note in refused.related] == [4]
    (allowed, *_) = sorted(messages_by_line(text, "-ffast-math")[3], reverse=True)
    assert allowed.startswith("clang -O3 vectorized")


def test_an_openmp_loop_is_found_from_its_directive():
    text = """\
        \ufefffloat sum(int n, const float *a) {\r
          float s = 0;\r
          #pragma omp simd reduction(+: s)\r
          for (int i = 0; i < n; i++) s += a[i];\r
          return s;\r
        }
    """
    assert " vectorized" in messages_by_line(text, "-fopenmp")[4][0]
    assert "did not vectorize" in messages_by_line(text)[4][0]


def test_a_reason_in_a_header_goes_to_the_loop_that_it_stopped(tmp_path):
    (tmp_path / "log.h").write_text("void put(int); static inline void say(int i) { put(i); }")
    text = "#include <log.h>\nvoid f(int n) { for (int i = 0; i < n; i++) say(i); }"
    (remark,) = remarks_on(text + " // scoplens: ignore[clang-loop-vectorize]", f"-I{tmp_path}")
    assert remark.message.endswith("the loop: call instruction cannot be vectorized.")
    assert remark.suppressed
