import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.picture.reading import read
from tests.server.programs import AXPY, BROKEN

pytestmark = pytest.mark.asyncio

SMEAR = """\
void smear(int n, float a[][8]) {
  for (int i = 1; i < n; i++) /* 🙂 */ for (int j = 0; j < 8; j++)
    a[i][j] = a[i - 1][j];
}
"""


async def execute(editor, *arguments):
    params = types.ExecuteCommandParams("scoplens.describeLoop", arguments)
    return await editor.workspace_execute_command_async(params)


async def described(buffer, needle):
    place = types.TextDocumentPositionParams(buffer.identifier, buffer.position_of(needle))
    return await execute(buffer.editor, place)


async def test_a_loop_comes_with_its_model_and_its_picture(editor):
    loop = await described(editor.open(SMEAR), "i < n")
    assert (loop["version"], loop["function"], loop["verdict"]) == (1, "smear", "sequential")
    assert "flow dependence" in loop["witness"]
    (statement,) = loop["scop"]["statements"]
    assert (statement["line"], statement["schedule"]) == (3, "{ S0[i, j] -> [i, 0, j, 0] }")
    assert [each["text"] for each in statement["accesses"] if each["writes"]] == ["a[i][j]"]
    assert "S0(i, j);" in loop["scop"]["ast"]
    assert read(loop["svg"]).witness == ("i = 1, j = 0", "i = 2, j = 0")


async def test_the_nest_is_listed_from_either_loop_in_the_clients_columns(editor):
    buffer = editor.open(SMEAR)
    outer, inner = await described(buffer, "i < n"), await described(buffer, "a[i - 1]")
    assert types.Position(**inner["range"]["start"]) == buffer.position_of("for (int j")
    places = [
        {"range": each["range"], "verdict": each["verdict"], "optimized": False}
        for each in (outer, inner)
    ]
    assert outer["nest"] == inner["nest"] == places


async def test_it_follows_an_edit(editor):
    buffer = editor.open(SMEAR)
    await buffer.diagnostics()
    buffer.change(AXPY)
    loop = await described(buffer, "y[i]")
    assert (loop["version"], loop["conditions"]) == (
        2,
        ["y[0..n) and x[0..n) are disjoint or identical"],
    )
    assert await described(buffer, "axpy") is None


async def test_a_missing_picture_has_a_reason(editor):
    loop = await described(
        editor.open("void f(int n) { for (int i = 0; i < n; i++) return; }"), "for"
    )
    assert (loop["svg"], loop["scop"]) == (None, None)
    assert "could not be modelled" in loop["whyNoSvg"]


async def test_a_broken_file_is_an_error_and_a_closed_one_has_no_loops(editor):
    buffer = editor.open(AXPY + BROKEN)
    with pytest.raises(JsonRpcException, match="does not compile"):
        await described(buffer, "for")
    buffer.close()
    assert await described(buffer, "for") is None
    assert editor.said == []


async def test_a_wrong_argument_is_named(editor):
    for arguments in [(), (3,), (None,), ({"position": {"line": -1}},)]:
        with pytest.raises(JsonRpcException, match="one object with a 'textDocument'"):
            await execute(editor, *arguments)


async def test_a_better_order_comes_with_its_ast_and_its_tiles(editor):
    text = "void f(int n, float a[n][n], float b[restrict n][n]) {\n"
    text += "  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[i][j] = a[j][i];\n}"
    loop = await described(editor.open(text), "for")
    transform = loop["transform"]
    assert "tiles 'i' and 'j'" in transform["summary"]
    assert [each["line"] for each in transform["statements"] if "floor" in each["schedule"]] == [2]
    assert transform["ast"].count("for (") > loop["scop"]["ast"].count("for (")
    assert read(loop["svg"]).tiles
