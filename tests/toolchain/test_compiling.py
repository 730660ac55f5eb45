import json
import platform
import re

import pytest
from llvmlite import binding

from scoplens import limits
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.toolchain.buffers import MAIN_FILE
from scoplens.toolchain.compiling import dump_ast, emit_ir, preprocess
from tests.engine import unit_of
from tests.toolchain.programs import script

LOOP = "{ for (int i = 0; i < n; i++) a[i] = a[i] * 3 + 1; }"
SCALE = f"void scale(int n, float *restrict a) {LOOP}\n"


@pytest.fixture
def ir_of(each_clang, tmp_path):
    def compile_text(text, *flags, path=tmp_path / "file.c"):
        compiled = emit_ir(unit_of(Source(path, text.encode()), Options(each_clang, flags)))
        assert compiled.errors == ()
        return compiled.ir

    return compile_text


def defined(ir):
    return {each.name for each in binding.parse_assembly(ir).functions if not each.is_declaration}


def test_the_ir_is_the_program_as_written(ir_of):
    ir = ir_of(SCALE, "-O3", "-g0", "-fsanitize=undefined", "-ffp-contract=fast")
    for kept in ("%i = alloca", "noalias", "add nsw", "!tbaa", "!llvm.loop", "column: 40"):
        assert kept in ir
    for absent in ("llvm.lifetime", "fmuladd", "ubsan", "optnone", "musl", "atomGroup"):
        assert absent not in ir


def test_flags_that_change_the_language_reach_the_ir(ir_of):
    ir = ir_of(SCALE, "-fno-strict-aliasing", "-fno-strict-overflow")
    assert "!tbaa" not in ir
    assert "add nsw" not in ir


def test_main_file_names_the_functions_file(each_clang, tmp_path):
    compiled = emit_ir(unit_of(Source(tmp_path / "file.c", SCALE.encode()), Options(each_clang)))
    file = re.search(r'DISubprogram\(name: "scale".*? file: (!\d+)', compiled.ir)[1]
    assert f'\n{file} = !DIFile(filename: "{compiled.main_file}"' in compiled.ir


def test_libc_is_called_without_wrappers(ir_of):
    text = """#include <ctype.h>
        #include <stdlib.h>
        #include <string.h>
        int f(char *a, char *b, int n) { memcpy(a, b, n); return atoi(a) + tolower(n); }"""
    ir = ir_of(text, "-D_FORTIFY_SOURCE=2", "-O2")
    assert defined(ir) == {"f"}
    assert "@tolower" in ir


def test_openmp_loops_stay_in_place(ir_of):
    text = f"""#include <omp.h>
        #ifdef _OPENMP
        void f(int n, float *a) {{
          omp_lock_t lock;
          omp_init_lock(&lock);
          #pragma omp parallel for num_threads(omp_get_max_threads())
          {LOOP[1:]}
        #endif"""
    assert defined(ir_of(text, "-fopenmp")) == {"f"}
    assert defined(ir_of(text)) == set()


def test_what_gcc_only_warns_about_is_no_error(ir_of):
    text = """#pragma GCC diagnostic error "-Wunused-variable"
        static count;
        old(p) int *p; { int unused, n = p; float *q = p; void (*g)(int) = old; later(q); return; }
        void none(void) { return 1; }"""
    assert defined(ir_of(text, "-Werror", "-pedantic-errors")) == {"old", "none"}


def test_functions_that_nothing_calls_are_emitted(ir_of):
    ir = ir_of(f"""
        #define PRIVATE static
        #define PREFIXED(name) my_##name
        #define renamed actual
        static void plain(int n, float *a) {LOOP}
        inline void c99(int n, float *a) {LOOP}
        static inline __attribute__((always_inline)) void forced(int n, float *a) {LOOP}
        PRIVATE void
        split (int n, /* ) */ float a[sizeof(int)], int (*g)(void)) // (
        {LOOP}
        static void old(n, a) int n; float *a; {LOOP}
        static void PREFIXED(name)(int n, float *a) {LOOP}
        static void renamed(int n, float *a) {LOOP}
        static void (bracketed)(int n, float *a) {LOOP}
        static float (*rows(int n, float *a))[4] {LOOP}
        static void größe(int n, float *a) {LOOP}
        #ifdef WIDE
        static void either(long n, float *a)
        #else
        static void either(int n, float *a)
        #endif
        {LOOP} // no final newline \\""")
    assert defined(ir) == {
        *("plain", "c99", "forced", "split", "old", "my_name", "actual", "bracketed", "rows"),
        *("größe", "either"),
    }


@pytest.mark.parametrize("standard", ["c89", "c2x"])
def test_names_that_only_look_like_functions_do_no_harm(ir_of, standard):
    text = """#include <math.h>
        #define EACH(i) for (i = 0; i < 4; i++)
        #if 0
        static void gone(void) { don't }
        #endif
        static void kept(double *a) { int i; EACH(i) { a[i] = sin(i); } EACH(i) a[i]++; }"""
    ir = ir_of(text, f"-std={standard}")
    assert defined(ir) == {"kept"}
    assert re.search(r"declare .*double @sin\(double", ir)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="uses x86 intrinsics")
def test_an_unused_function_that_cannot_be_emitted_is_no_error(ir_of):
    text = f"""#include <immintrin.h>
        static void wide(float *a) {{ _mm256_storeu_ps(a, _mm256_setzero_ps()); }}
        static void narrow(int n, float *a) {LOOP}
        {SCALE}"""
    assert {"scale", "narrow"} <= defined(ir_of(text))
    assert {"scale", "narrow", "wide"} <= defined(ir_of(text, "-mavx"))


def test_includes_resolve_as_for_the_saved_file(ir_of, tmp_path, monkeypatch):
    folder = tmp_path / "-my; projé ct"
    files = {
        tmp_path / "near.h": "#error taken from the working directory",
        folder / "file.c": "#error taken from the disk",
        folder / "near.h": "void near(void) {}",
        folder / "config.h": "#error the library's includes were resolved beside the buffer",
        tmp_path / "up.h": "void up(void) {}",
        tmp_path / "lib" / "lib.h": '#include "config.h"',
        tmp_path / "generated" / "config.h": "void configured(void) {}",
    }
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.rglob("*"))
    ir = ir_of(
        '#include "near.h"\n#include "../up.h"\n#include <lib.h>\n',
        *("-Ilib", "-I", "generated", "-MD", "-o", "out.o", "-save-temps", "--coverage"),
        path=(folder / "file.c").relative_to(tmp_path),
    )
    assert defined(ir) == {"near", "up", "configured"}
    assert set(tmp_path.rglob("*")) == before


def test_a_buffer_needs_no_folder(ir_of, tmp_path):
    assert defined(ir_of(SCALE, path=tmp_path / "nowhere" / "new.c")) == {"scale"}


@pytest.mark.parametrize(
    "directive",
    [
        '#line 700 "parser.y"',
        "#line 700 /* x */",
        '# 700 "a.c" 1',
        "\ufeff#line 700\r",
        "\f%: line __INT8_MAX__ __FILE__",
    ],
)
def test_line_directives_do_not_move_places(ir_of, directive):
    ir = ir_of(f"{directive}\n{SCALE}")
    assert set(re.findall(r"DILocation\(line: (\d+)", ir)) == {"2"}


def test_preprocessing(each_clang, tmp_path):
    options = Options(each_clang, ("-DN=4",))
    text = preprocess(unit_of(Source(tmp_path / "a.c", b"#pragma omp simd\nint a[N];"), options))
    assert f'# 1 "{MAIN_FILE}"'.encode() in text
    assert b"#pragma omp simd\nint a[4];" in text
    assert preprocess(unit_of(Source(tmp_path / "a.c", b'#include "absent.h"'), options)) is None


def test_ast_offsets_are_the_buffers(each_clang, tmp_path):
    text = b"\xef\xbb\xbf/* \xe9 */\r\n#line 9\r\nint other;\r\n" + SCALE.encode()
    source, options = Source(tmp_path / "a.c", text), Options(each_clang)
    assert json.loads(dump_ast(unit_of(source, options), "scale"))["loc"]["offset"] == text.index(
        b"scale"
    )
    declarations = json.loads(dump_ast(unit_of(source, options), None))["inner"]
    assert [each["name"] for each in declarations[-2:]] == ["other", "scale"]


def test_a_clang_that_writes_without_end_is_stopped(tmp_path):
    options = Options(script(tmp_path / "clang-19", "exec cat /dev/zero"))
    with pytest.raises(ScoplensError, match="output is larger than 128 MB"):
        emit_ir(unit_of(Source(tmp_path / "a.c", b" " * 1_000_000), options))


@pytest.mark.skipif(platform.system() != "Linux", reason="the limit needs prlimit")
def test_a_clang_that_needs_too_much_memory_is_stopped(each_clang, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CLANG_MEMORY", 300 * limits.MEGABYTE)
    table = b"int table[1 << 27] = {[(1 << 27) - 2] = 1};"
    with pytest.raises(ScoplensError, match="needs more than 300 MB of memory"):
        emit_ir(unit_of(Source(tmp_path / "a.c", table), Options(each_clang)))


def test_a_clang_that_is_killed_gives_no_half_answer(tmp_path):
    options = Options(script(tmp_path / "clang-19", "kill -KILL $$"))
    with pytest.raises(ScoplensError, match="clang was killed"):
        dump_ast(unit_of(Source(tmp_path / "a.c", b""), options), None)


def test_a_clang_that_crashes_gives_an_error(tmp_path):
    options = Options(script(tmp_path / "clang-19", "kill -SEGV $$"))
    compiled = emit_ir(unit_of(Source(tmp_path / "a.c", b""), options))
    assert compiled.ir is None
    assert [error.message for error in compiled.errors] == ["clang failed with status -11."]
