import pytest

from tests.points_to.test_whole_program import GATHER, MAIN, PROTOTYPE
from tests.server.editor import codes

pytestmark = pytest.mark.asyncio


async def test_a_verdict_follows_the_callers_on_disk(editor):
    editor.write(".scoplens.yaml", "version: 1\nwhole-program: true\n")
    editor.write("main.c", PROTOTYPE + MAIN)
    buffer = editor.open(GATHER)
    assert "--whole-program" in (await buffer.diagnostic("parallel-loop")).message
    editor.write("main.c", PROTOTYPE + MAIN.replace("b, a)", "b, b) "))
    while "may-alias" not in codes(await buffer.diagnostics()):
        await editor.next_diagnostics()


async def test_the_hover_tells_what_the_promise_would_settle(editor):
    editor.write("Makefile", "")
    editor.write("main.c", PROTOTYPE + MAIN)
    hover = await editor.open(GATHER).hover("for")
    assert "makes this loop parallel" in hover.contents.value
