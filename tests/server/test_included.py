import pytest

from tests.server.editor import codes

TEMPLATE = """\
void shift(int n, int *a) {
  for (int i = 1; i < n; i++)
    a[i] = a[i - LAG] + 1;
}
"""


@pytest.mark.asyncio
async def test_an_open_file_is_analysed_through_its_includer(editor):
    editor.write("part.c", TEMPLATE)
    editor.write("whole.c", '#define LAG 1\n#include "part.c"\n')
    buffer = editor.open(TEMPLATE, "part.c")
    assert "loop-carried-dependence" in codes(await buffer.diagnostics())
    editor.write("whole.c", '\n#define LAG 0\n#include "part.c"\n')
    assert "parallel-loop" in codes(await editor.next_diagnostics())
    await buffer.choose(await buffer.action("for", "simd"))
    assert "#pragma omp simd" in buffer.text


@pytest.mark.asyncio
async def test_cxx_is_refused(editor):
    (notice,) = await editor.open(TEMPLATE.replace("LAG", "0"), "a.cpp").diagnostics()
    assert "compiled as C++" in notice.message
