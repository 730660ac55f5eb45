"""`ignored-directive` is on each pragma that is marked with what it means, and on no other."""

import re

from scoplens.api import analyze
from scoplens.remarks.suppression import suppressing_edit
from scoplens.results.inputs import Options
from scoplens.results.reports import Code
from scoplens.syntax.edits import apply_edits
from tests.analysis.checking import source_of
from tests.engine import unit_of


def check(text):
    source = source_of(text)
    report = analyze(source, Options())
    assert report.compiles
    found = {
        each.span.start.line: re.search(r"'#pragma omp (.*)'", each.message)[1]
        for each in report.warnings
        if each.code is Code.IGNORED_DIRECTIVE
    }
    lines = enumerate(source.text.decode().splitlines(), 1)
    assert found == {n: line.partition("// means ")[2] for n, line in lines if "// means " in line}
    return report


def test_slips():
    check("""\
    #define EACH _Pragma("parallel for")
    void f(int n, int s) {
    #pragma parallel for private(s) // means parallel for
    #  pragma /* */ parallel  for simd // means parallel for simd
    #pragma parallel sections // means parallel sections
    #pragma parallel default(none) // means parallel
    #pragma parallel reduction(+: s) // means parallel
    #pragma for schedule(static) nowait // means for
    #pragma target teams distribute // means target teams distribute
    #pragma opm parallel for // means parallel for
    #pragma OMP PARALLEL FOR // means parallel for
    #pragma openmp critical // means critical
    #pragma ompparallel for // means parallel for
    #pragma omp paralel for // means parallel for
    #pragma omp parallel_for // means parallel for
    #pragma omp Barrier // means barrier
    #pragma omp smid // means simd
      _Pragma("parallel for") // means parallel for
      EACH // means parallel for
      for (int i = 0; i < n; i++) {}
    }""")


def test_real_pragmas_draw_nothing():
    check("""\
    void f(int n, int s) {
    #pragma
    #pragma parallel
    #pragma parallel always assert
    #pragma parallel private(s) firstprivate(n) num_threads(4)
    #pragma parallel shared(n) local(s) reduction(s) if(n > 9)
    #pragma pfor
    #pragma critical
    #pragma simd
    #pragma simd reduction(+: s) vectorlength(4)
    #pragma ivdep
    #pragma loop(hint_parallel(4))
    #pragma section
    #pragma task
    #pragma target(LE)
    #pragma acc parallel loop
    #pragma xmp task on p[0]
    #pragma oss taskwait
    #pragma intel omp taskq
    #pragma ompx bare
    #pragma omp taskgraph
    #pragma omp taskyield
    #pragma omp masked
    #define PARALLEL parallel
    #pragma omp PARALLEL
    #pragma omp parallel for
      for (int i = 0; i < n; i++) {}
    }""")


def test_a_lone_word_counts_in_a_region():
    check("""\
    void f(int n, int *s) {
    #pragma omp parallel
      {
    #pragma critical(total) // means critical
        s[0]++;
    #pragma atomic update // means atomic
        s[1]++;
    #pragma barrier // means barrier
    #pragma section
    #pragma simd
        for (int i = 0; i < n; i++) {}
    #pragma omp sections
        {
    #pragma section // means section
          s[2]++;
        }
      }
    #pragma barrier
    }""")


def test_only_compiled_code_counts():
    check("""\
    #define UNUSED _Pragma("parallel for")
    /*
    #pragma parallel for
    */
    #if 0
    #pragma parallel for
    #elif defined __INTEL_COMPILER
    #pragma parallel for
    #endif
    #ifdef _OPENMP
    #pragma parallel for // means parallel for
    #endif
    #line 900 "other.c"
    #pragma parallel for // means parallel for
    int x;""")


def test_a_file_with_no_word_of_openmp_and_its_suppression():
    text = "void f(void) {\n#pragma parallel for // means parallel for\n  for (;;) {}\n}\n"
    (warning,) = check(text).warnings
    edit = suppressing_edit(unit_of(source_of(text), Options()), warning)
    check(apply_edits(text.encode(), [edit]).decode().replace("// means", "// is"))
