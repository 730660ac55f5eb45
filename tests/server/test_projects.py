import json

import pytest

from tests.server.editor import codes, until

SHIFT = """\
#include "lag.h"
void shift(int n, int *a) {
  for (int i = 1; i < n; i++)
    a[i] = a[i - LAG] + 1;
}
"""
PARALLEL, SEQUENTIAL = "parallel-loop", "loop-carried-dependence"


@pytest.mark.asyncio
async def test_a_changed_header_refreshes_only_the_files_that_use_it(editor):
    editor.write("include/lag.h", '#include "deep.h"\n')
    editor.write("include/deep.h", "#define LAG 0\n")
    other = editor.open("int x;\n", "src/other.c")
    await other.diagnostics()
    assert PARALLEL in codes(await editor.open(SHIFT, "src/a.c").diagnostics())
    editor.write("include/deep.h", "#define LAG (1)\n")
    assert SEQUENTIAL in codes(await editor.next_diagnostics())
    assert [each.uri for each in editor.published].count(other.uri) == 1
    # A new setting comes before the next look at the disk, and must not hide the change from it.
    other.close()
    await editor.next_diagnostics()
    editor.write("include/deep.h", "#define LAG 0 \n")
    editor.configure(inlayHints=True)
    assert PARALLEL in codes(await editor.next_diagnostics())


@pytest.mark.asyncio
async def test_an_edit_sees_a_header_that_has_just_changed(editor):
    editor.write("lag.h", "#define LAG 0\n")
    buffer = editor.open(SHIFT)
    assert PARALLEL in codes(await buffer.diagnostics())
    editor.write("lag.h", "#define LAG (1)\n")
    buffer.change(SHIFT)
    assert SEQUENTIAL in codes(await buffer.diagnostics())


@pytest.mark.asyncio
async def test_a_new_include_gets_its_folder(editor):
    editor.write("include/lag.h", "#define LAG 1\n")
    buffer = editor.open("int x;\n", "src/a.c")
    assert not await buffer.diagnostics()
    buffer.change(SHIFT)
    assert SEQUENTIAL in codes(await buffer.diagnostics())


@pytest.mark.asyncio
async def test_the_projects_files_are_followed_as_they_appear_and_change(editor):
    editor.write("lag.h", "#ifndef LAG\n#define LAG 0\n#endif\n")
    assert PARALLEL in codes(await editor.open(SHIFT).diagnostics())
    editor.write("compile_flags.txt", "-DLAG=1\n")
    assert SEQUENTIAL in codes(await editor.next_diagnostics())
    editor.write(".scoplens.yaml", f"version: 1\nignore: [{SEQUENTIAL}]\n")
    assert not await editor.next_diagnostics()
    editor.configure(flags=["-DLAG=0"])
    assert PARALLEL in codes(await editor.next_diagnostics())


@pytest.mark.asyncio
async def test_a_faulty_configuration_is_said_once_and_can_be_mended(start):
    editor = await start({"flags": ["-DLAG=0"]})
    editor.write("lag.h", "")
    editor.write(".scoplens.yaml", "version: 1\nlevl: all\n")
    for name in ("a.c", "b.h"):
        assert codes(await editor.open(SHIFT, name).diagnostics()) == {PARALLEL}
    (message,) = editor.said
    assert message.endswith(".scoplens.yaml:2: There is no key 'levl'. Did you mean 'level'?")
    editor.write(".scoplens.yaml", "version: 1\nlevel: all\n")
    assert "scop" in codes(await editor.next_diagnostics())


@pytest.mark.asyncio
async def test_a_fix_must_hold_however_the_build_compiles_the_file(editor):
    editor.write("lag.h", "")
    entry = {"directory": str(editor.folder), "file": "a.c"}
    commands = [entry | {"command": f"cc -DLAG={lag}"} for lag in (0, 1)]
    editor.write("compile_commands.json", json.dumps(commands))
    buffer = editor.open(SHIFT)
    await buffer.choose(await buffer.action("for", "simd"))
    await until(lambda: any("is also built by" in each for each in editor.said))
    assert buffer.text == SHIFT


MAP = """\
int f(int);
void map(int n, int *restrict a) {
  for (int i = 0; i < n; i++)
    a[i] = f(a[i]);
}
"""


@pytest.mark.asyncio
async def test_a_changed_callee_refreshes_only_the_files_that_call_out(editor):
    editor.write("Makefile", "")
    editor.write("f.c", "int f(int x) { return 2 * x; }")
    other = editor.open("int x;\n", "other.c")
    await other.diagnostics()
    assert codes(await editor.open(MAP).diagnostics()) == {PARALLEL}
    editor.write("f.c", "int last;\nint f(int x) { return last = last * 3 + x; }")
    (dependence,) = (each for each in await editor.next_diagnostics() if each.code == SEQUENTIAL)
    assert dependence.related_information[-1].location.uri == (editor.folder / "f.c").as_uri()
    assert [each.uri for each in editor.published].count(other.uri) == 1


@pytest.mark.asyncio
async def test_a_large_project_is_indexed_in_the_background(editor):
    editor.write("Makefile", "")
    editor.write("f.c", "int f(int x) { return 2 * x; }")
    editor.write("table.c", f"char table[] = {{{'1,' * 600_000}}};")
    editor.open(MAP)
    await until(lambda: any(PARALLEL in codes(each.diagnostics) for each in editor.published))
    reports = [each for listed in editor.progress_reports.values() for each in listed]
    assert any(getattr(each, "title", "").startswith("Indexing") for each in reports)
