"""Damaged input gives each parser's own error or an answer, and nothing else.

Each test first tries the inputs that once broke that parser, and then seeded mutations.
"""

import random
import re
from contextlib import suppress

from scoplens.ir.parsing import FunctionReader
from scoplens.ir.tokens import MalformedIRError, Tokens
from scoplens.results.inputs import Options, ScoplensError
from scoplens.syntax import directives
from scoplens.syntax.generated import read_blocks
from scoplens.syntax.text import Text
from scoplens.toolchain.buffers import without_line_directives
from scoplens.toolchain.flags import clang_flags
from scoplens.toolchain.unused import definitions
from tests.analysis.checking import source_of
from tests.engine import unit_of
from tests.ir.test_module import module_of


def mutations(samples, extra, count):
    """Lists of words, each a sample with a few words dropped, replaced or added."""
    chance = random.Random(1)
    pool = sorted({*extra, *(word for sample in samples for word in sample)})
    for _ in range(count):
        words = list(chance.choice(samples))
        for _ in range(chance.randint(1, 3)):
            at = chance.randint(0, len(words))
            words[at : at + chance.choice([0, 1, 1, 3, 99])] = chance.choices(
                pool, k=chance.randint(0, 2)
            )
        yield words


def test_printed_ir():
    module = module_of("""
        struct big { long a[9]; } big, copy(struct big);
        typedef float four __attribute__((vector_size(16)));
        _Complex double twist(_Complex double);
        int f(int n, _Bool *b, four *v, _Atomic int *count, float rows[][n]) {
          for (int i = 0; i < n && *b; i++)
            switch (i) {
              case 1: big = copy(big); break;
              case 2: v[i][0] = rows[i][(long)&big.a[2] & 1] + twist(1); break;
              default: __asm__("" : "+r"(n)); ++*count;
            }
          return n;
        }""")
    reader = FunctionReader(module.layout, module.metadata)
    lines = [Tokens(line).rest() for line in module.signatures["f"].body.split("\n")[1:]]
    wrong_nodes = [
        f"store i8 0, ptr null, {name} !{node}"
        for name in ("!dbg", "!tbaa")
        for node in module.metadata.nodes
    ]
    for line in [*wrong_nodes, *map(" ".join, mutations(lines, "()[]{}<>", 5000))]:
        with suppress(MalformedIRError):
            reader.read(f"define void @f() {{\nentry:\n  {line}\n  ret void")


def test_directives_and_the_text_around_them(monkeypatch):
    monkeypatch.setattr(directives, "preprocess", lambda unit: unit.source.text)
    sample = re.findall(
        r"\n|\w+|/\*.*?\*/|\S",
        """#if A
        void f(int n) {
        #endif
        #pragma omp parallel for simd reduction(+: a[0:n]) if(parallel: n ? a : b) linear(p: 2)
        for (;;) if (a) do x; while (0); else { /* scoplens: */ case 1: *p++; }
        #pragma omp critical(x)
        _Pragma("omp simd") ; }""",
    )
    found = ["/* scoplens: */", f"#pragma omp for\n__scoplens_piece_{'9' * 5000}_"]
    extra = ["\r", "\f", "\0", "\\\n", "/*", "'", "<:", "%>", "#line 3", "é"]
    for text in [*found, *map(" ".join, mutations([sample], extra, 500))]:
        source = source_of(text)
        for each in directives.read_directives.__wrapped__(unit_of(source, Options())):
            assert each.statement is None or each.statement.start >= each.span.start
        read_blocks(Text(source.text))
        definitions(source.text)
        assert len(without_line_directives(source.text)) == len(source.text)


def test_flags():
    sample = "-I|inc|-D|A=1|-include|a.h|-Xclang|-Wp,|-U,B|-std=c11|-target|arm|-o|x|-Ofast"
    extra = ["--sysroot", "-m", "-fno-", "=", ",", " ", "@", "\n", "\udce9", "--", "x" * 300]
    chance = random.Random(1)
    for words in mutations([sample.split("|")], extra, 2000):
        flags = "".join(word + chance.choice(["|", "|", ""]) for word in words).split("|")
        with suppress(ScoplensError):
            # Any other word would be an input file, or the value of the flag before it.
            assert all(flag.startswith("-") for flag in clang_flags(flags))
