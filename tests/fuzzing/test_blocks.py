"""A fix that an edit has damaged can be read or not, but never breaks its readers."""

import re
from contextlib import suppress
from pathlib import Path

from scoplens.fixes import revert
from scoplens.fixes.arithmetic.helpers import without_unused
from scoplens.fixes.context import Refusal
from scoplens.fixes.upkeep.basis import Basis
from scoplens.fixes.upkeep.covering import VariableUses, shape_of, shortfall
from scoplens.fixes.upkeep.originals import StandaloneBlock
from scoplens.fixes.upkeep.unrecorded import unrecorded_shortfall
from scoplens.results.inputs import Options, Source
from scoplens.syntax.edits import apply_edits
from scoplens.syntax.generated import blocks_of
from scoplens.syntax.text import Text
from tests.engine import unit_of
from tests.fixes.test_released_blocks import FOLDER
from tests.fuzzing.test_parsers import mutations

RECORDED = r"""
void f(int n, float *p, struct v *v, int *h) {
  if (n) {
    /* scoplens-fix 1: simd braces added=3,1 1f0c3e-9a41d7-62b8e5 was=1,0 "while (n--)\n " "" */
    const int count = n;
    float *const p_start = p;
    #pragma omp simd private(p) linear(k: 2)
    for (int i = 0; i < count; i++) {
      p = p_start + i;
      *p++ = 0;
    }
    n = 0;
  }
  /* scoplens-fix 1: hoist added=1,0 1f0c3e-9a41d7-62b8e5 */
  const int len = v->len;
  /* scoplens-fix 1: parallelize atomic 1f0c3e-9a41d7-62b8e5 gap=15 " " */
  #pragma omp parallel for if(len >= 9)
  for (int i = 0; i < len; i++)
    #pragma omp atomic
    h[i / 2]++;
  /* scoplens-fix 1: optimize 1f0c3e-9a41d7-62b8e5 Edit only the original loop below. */
  if (n > 9) { for (;;) h[0] = 1; } else { /* The original loop. */ do h[0] = 1; while (1); }
}
"""
USES = VariableUses(frozenset(), frozenset(), frozenset())


def read_all(data):
    text, read = Text(data), 0
    for block in blocks_of(text):
        revert.offer(text, block)
        with suppress(Refusal):
            without_unused(
                apply_edits(data, revert.undo(text, block, deep=True)), include=True, guess=True
            )
        if block.loop and (written := StandaloneBlock.of(text, block)):
            read += 1
            shortfall(shape_of(written.flat), shape_of(written), USES)
            if block.record is None:
                unrecorded_shortfall(written.flat, "no other order is faster", USES)
                unrecorded_shortfall(written.flat, written, USES)
    Basis(unit_of(Source(Path("case.c"), data), Options())).of("f", 0)
    return read


def test_damaged_blocks():
    texts = [RECORDED] * 3 + [each.read_text() for each in sorted(FOLDER.glob("*.fixed.c"))]
    samples = [re.findall(r"\w+|\s+|.", re.sub("#include.*", "", each)) for each in texts]
    assert read_all(RECORDED.encode()) == 4
    read_all(RECORDED.replace("if (n > 9)", "if n > 9").encode())
    damaged = ("".join(each).encode() for each in mutations(samples, ["do", "else", ":"], 200))
    assert sum(map(read_all, damaged)) > 150
