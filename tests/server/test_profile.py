import pytest
from lsprotocol import types

from scoplens.profiling.stored import PROFILE
from tests.profiling.examples import FILES, KERNELS, store
from tests.server.editor import until
from tests.server.test_fix_all import fix_all

pytestmark = pytest.mark.asyncio


async def hot_loops(editor):
    params = types.ExecuteCommandParams("scoplens.hotLoops", [editor.folder.as_uri()])
    return await editor.workspace_execute_command_async(params)


async def titles(buffer):
    return {each.range.start.line + 1: each.command.title for each in await buffer.lenses()}


async def test_a_new_profile_reaches_lenses_diagnostics_and_fix_all(editor):
    buffer = editor.open(KERNELS, "kernels.c")
    assert 1 in {each.range.start.line for each in await buffer.diagnostics()}
    store(editor.folder)
    while (lenses := await titles(buffer))[8] == "parallel":
        await editor.next_diagnostics()
    assert lenses[8] == "60% of the time · parallel"
    assert lenses[2] == "under 1% of the time · parallel"
    assert 1 not in {each.range.start.line for each in await buffer.diagnostics()}
    await fix_all(buffer)
    clear, _, rest = buffer.text.partition("void scale")
    assert "#pragma" not in clear and "#pragma omp parallel for" in rest
    assert "60% of the time (out of date) · parallel" in (await titles(buffer)).values()
    editor.configure(profile=False)
    assert (await titles(buffer))[2] == "parallel"


async def test_the_list_follows_buffers_and_holds_closed_files(editor):
    store(editor.folder, FILES | {"steps.c": FILES["steps.c"].replace("t++", "t += '\x1b'")})
    editor.open("\n\n" + KERNELS, "kernels.c")
    loops = (await hot_loops(editor))["loops"]
    assert [(e["function"], e["share"], e["range"]["start"]["line"]) for e in loops] == [
        ("steps", 0.905, 2),
        ("scale", 0.6, 9),
        ("scatter", 0.3, 15),
        ("prefix", 0.09, 20),
    ]
    assert loops[0]["uri"] == (editor.folder / "steps.c").as_uri() and "\\x1b" in loops[0]["header"]
    assert [each["header"] for each in loops[1]["inner"]] == ["for (int j = 0; j < n; j++)"]

    editor.write(PROFILE, "{")
    assert "damaged" in (await hot_loops(editor))["errors"][0]
    await until(lambda: any("damaged" in each for each in editor.said))
