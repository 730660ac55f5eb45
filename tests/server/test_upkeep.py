import pytest

from tests.fixes.upkeep import edit, made
from tests.server.editor import codes
from tests.server.test_fix_all import fix_all

pytestmark = pytest.mark.asyncio

COLUMNS = b"""\
void scale(int m, int n, float *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      a[i * n + j] *= 2;
}
"""
UNATTENDED = """\
void copy(const int *size, int *out) {
  for (int i = 0; i < *size; i++)
    out[i] = 2 * i;
}

float sum(int n, const float *a) {
  float s = 0;
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    s += a[i];
  return s;
}
"""


async def test_a_stale_fix_is_shown_and_mended_from_anywhere_in_its_block(editor):
    text = edit(made("optimize", COLUMNS), "*= 2", "*= 3", copy="last")
    buffer = editor.open(text.decode())
    assert codes(await buffer.diagnostics()) == {"stale-fix"}
    assert (await buffer.lenses())[0].command.title == "optimized"
    refresh, revert, *_ = await buffer.actions("} else")
    assert [each.data["action"] for each in (refresh, revert)] == ["refresh", "revert"]
    await buffer.choose(refresh)
    assert not await buffer.diagnostics()
    await buffer.choose((await buffer.actions("scoplens-fix"))[1])
    assert buffer.text == edit(COLUMNS, "*= 2", "*= 3").decode()


async def test_a_fix_that_no_longer_compiles_can_be_reverted(editor):
    text = edit(edit(made("optimize", COLUMNS), "*a)", "*b)"), "a[", "b[", copy="last")
    buffer = editor.open(text.decode())
    assert await buffer.actions("void") == []
    await buffer.choose((await buffer.actions("} else"))[1])
    assert buffer.text == edit(edit(COLUMNS, "*a)", "*b)"), "a[", "b[").decode()


async def test_fix_all_neither_copies_a_loop_nor_changes_rounding(editor):
    buffer = editor.open(UNATTENDED)
    await fix_all(buffer)
    assert buffer.text == UNATTENDED
