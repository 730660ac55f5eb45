"""Reading clang's IR."""

import pytest

from scoplens.api import analyze
from scoplens.ir.module import Module
from scoplens.ir.program import GetElementPtr, LoadOrStore
from scoplens.ir.spelling import Spelling
from scoplens.results.inputs import Options, ScoplensError
from scoplens.toolchain.compiling import emit_ir
from tests.analysis.checking import source_of
from tests.engine import unit_of


def module_of(text, *flags, clang=None):
    compiled = emit_ir(unit_of(source_of(text), Options(clang=clang, flags=flags)))
    return Module(compiled.ir, compiled.main_file)


def instructions(module, kind):
    blocks = module.function("f").blocks.values()
    return [each for block in blocks for each in block.instructions if isinstance(each, kind)]


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "i686-linux-gnu", "armv7-linux-gnueabihf"])
def test_layout_agrees_with_clang(target):
    module = module_of(
        """
        struct __attribute__((packed)) odd { char c; int i; };
        struct s { char c; long long q; struct odd o; long double d;
                   short t[3]; void *p; int last; };
        int f(struct s *p) {
          p[1].last = sizeof(struct s);
          return p[1].last = __builtin_offsetof(struct s, last);
        }
        """,
        f"--target={target}",
    )
    size, offset = (
        each.operands[0].value for each in instructions(module, LoadOrStore)[1:] if each.stores
    )
    element, member = instructions(module, GetElementPtr)[:2]
    assert (element.steps[0].scale, member.steps[1].offset) == (size, offset)


def test_accesses_are_spelled_as_written(each_clang):
    places = [
        "p->rows[i + 1][j]",
        "v[i][j]",
        "table[2][i]",
        "s.inner.x",
        "*q",
        "p[i * (j - 2)].inner.x",
    ]
    module = module_of(
        "struct s { float **rows; struct { int w; float x; } inner; }; float table[4][4];\n"
        "void f(int i, int j, struct s *p, struct s s, float v[][j], float *q) {"
        + "".join(f"{place} = 1;" for place in places)
        + "}",
        clang=each_clang,
    )
    spelling = Spelling(module, module.function("f"))
    stores = [each for each in instructions(module, LoadOrStore) if each.stores][-len(places) :]
    assert [spelling.accessed(each.operands[1], 4).text for each in stores] == places


def test_ir_that_cannot_be_read_gives_a_plain_error():
    with pytest.raises(ScoplensError, match="use a clang from 14 to"):
        Module("define void @f() { future_instruction }", "-")


def test_asm_goto_is_read_or_refused_but_never_ends_the_process(each_clang):
    text = 'void f(int n) { for (int i = 0; i < n; i++) __asm__ goto("" :::: out); out:; }'
    try:
        assert analyze(source_of(text), Options(clang=each_clang)).loops[0].verdict == "unknown"
    except ScoplensError as error:
        assert "asm goto" in str(error)


def test_constants_that_only_older_clangs_write():
    module = Module(
        """@table = global [64 x i8] zeroinitializer
@text = constant [8 x i8] c" and (a)"
define i64 @f(i64 %n) {
entry:
  store i8 0, ptr getelementptr (i8, ptr @table, i64 and (i64 ptrtoint (ptr @table to i64), i64 15))
  store i8 0, ptr getelementptr inbounds (i8, ptr @table, i64 1)
  ret i64 zext (i1 icmp ne (ptr @table, ptr @text) to i64)
}""",
        "-",
    )
    unknown, known = (each.operands[1] for each in instructions(module, LoadOrStore))
    assert unknown.text == "undef"
    assert isinstance(known, GetElementPtr)
