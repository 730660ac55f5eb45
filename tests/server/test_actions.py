import asyncio

import pytest
from lsprotocol import types

from tests.server.editor import codes, until
from tests.server.programs import AXPY, BROKEN, FILL, RACE, SCALE, SCALE_OVERLAPPING, SUM
from tests.server.running import assert_same_output

pytestmark = pytest.mark.asyncio

both_kinds_of_client = pytest.mark.parametrize("resolves", [True, False], ids=["lazy", "eager"])


@both_kinds_of_client
@pytest.mark.parametrize(
    ("name", "program", "loop", "mark"),
    [
        ("parallelize", SCALE_OVERLAPPING, "for (i", "#pragma omp parallel for"),
        ("simd", SCALE_OVERLAPPING, "for (j", "#pragma omp simd"),
        ("restrict", SCALE, "for (i", "restrict"),
        ("hoist", FILL, "for (int i", "= v->length"),
        ("repair", RACE, "for (i", "private(j)"),
    ],
    ids=["parallelize", "simd", "restrict", "hoist", "repair"],
)
async def test_a_fix_keeps_the_programs_output(start, resolves, name, program, loop, mark):
    editor = await start(resolves=resolves)
    buffer = editor.open(program)
    action = await buffer.action(loop, name)
    assert action.kind == types.CodeActionKind.QuickFix
    assert (action.edit is None) == resolves
    await buffer.choose(action)
    assert mark in buffer.text
    assert not codes(await buffer.diagnostics()) & {"compile-error", "data-race"}
    assert_same_output(program, buffer.text, editor.folder)


@pytest.mark.parametrize(
    ("name", "program", "place", "code"),
    [
        ("restrict", AXPY, "for", "may-alias"),
        ("repair", RACE, "omp", "data-race"),
        ("hoist", FILL, "length; i++", "unhoistable-load"),
    ],
    ids=["restrict", "repair", "hoist"],
)
async def test_a_fix_is_offered_at_the_diagnostic_that_it_settles(
    editor, name, program, place, code
):
    buffer = editor.open(program)
    action = await buffer.action(place, name)
    assert await buffer.diagnostic(code) in action.diagnostics


async def test_a_fix_is_not_tied_to_another_loops_diagnostic(editor):
    buffer = editor.open(AXPY + AXPY.replace("axpy", "other"))
    action = await buffer.action("for", "restrict")
    assert {found.range.start.line for found in action.diagnostics} == {1}


async def test_a_title_states_the_terms(editor):
    buffer = editor.open(SUM)
    action = await buffer.action("for", "simd")
    assert "rounding" in action.title
    await buffer.choose(action)
    assert "reduction(+" in buffer.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_an_edit_lands_behind_wide_characters(start, encoding):
    editor = await start(encoding=encoding)
    text = ("/* \f é € 😀 */ " + AXPY).replace("\n", "\r\n")
    buffer = editor.open(text)
    await buffer.choose(await buffer.action("for", "restrict"))
    assert "*restrict y" in buffer.text
    assert buffer.text.replace("restrict ", "") == text


@pytest.mark.parametrize("versioned", [True, False])
async def test_an_edit_has_a_version_where_the_client_takes_one(start, versioned):
    editor = await start(resolves=False, versioned=versioned)
    edit = (await editor.open(AXPY).action("for", "restrict")).edit
    assert (bool(edit.document_changes), bool(edit.changes)) == (versioned, not versioned)


async def test_a_fix_for_an_old_version_is_not_applied(editor):
    buffer = editor.open(AXPY)
    actions = await buffer.actions("for", diagnostics=await buffer.diagnostics())
    chosen = [each for each in actions if each.data["action"] in ("restrict", "suppress")]
    buffer.change("\n" + AXPY)
    for action in chosen:
        await buffer.choose(action)
    assert buffer.text == "\n" + AXPY
    buffer.close()
    reopened = editor.open(AXPY.replace("axpy", "other"))
    await reopened.choose(chosen[0])
    assert reopened.version == 1
    assert editor.said == ["The fix was not applied, because the file has changed."] * 3


async def test_a_save_does_not_overtake_a_request(start, gate):
    editor = await start(gate.settings)
    gate.close()
    buffer = editor.open(AXPY)
    await gate.arrival()
    asked = asyncio.gather(buffer.hover("for"), buffer.action("for", "restrict"))
    await asyncio.sleep(0)
    buffer.save()
    gate.open()
    hover, action = await asked
    assert "Conditional" in hover.contents.value

    gate.close()
    chosen = asyncio.create_task(buffer.choose(action))
    await gate.arrival()
    buffer.save()
    gate.open()
    await chosen
    assert "restrict" in buffer.text


async def test_a_fix_is_not_applied_if_the_file_changes_meanwhile(start, gate):
    editor = await start(gate.settings)
    buffer = editor.open(AXPY)
    action = await buffer.action("for", "restrict")
    gate.close()
    resolved = editor.protocol.send_request(types.CODE_ACTION_RESOLVE, action)
    await gate.arrival()
    buffer.close()
    await editor.next_diagnostics()
    editor.open("\n" + AXPY)
    gate.open()
    await until(resolved.done)
    assert resolved.result().edit is None


async def test_a_fix_that_cannot_apply_is_disabled_or_left_out(start):
    shows, hides = await start(resolves=False), await start(resolves=False, disabled=False)
    action = await shows.open(SCALE_OVERLAPPING).action("for (i", "restrict")
    assert action.edit is None
    assert "scale" in action.disabled.reason
    offered = await hides.open(SCALE_OVERLAPPING).actions("for (i")
    assert offered and all(action.edit for action in offered)
    assert "restrict" not in [action.data["action"] for action in offered]


async def test_a_fix_that_is_refused_once_chosen_says_why(editor):
    buffer = editor.open(f"#ifndef OFF\n{AXPY}#endif\n")
    action = await buffer.action("for", "restrict")
    editor.configure(flags=["-DOFF"])
    await buffer.choose(action)
    assert buffer.version == 1
    assert editor.said == ["No loop starts on line 3."]


@both_kinds_of_client
async def test_a_note_is_shown_once_and_only_for_a_chosen_fix(start, resolves):
    editor = await start(resolves=resolves)
    buffers = [editor.open(AXPY), editor.open(AXPY, "b.c")]
    actions = [await buffer.action("for", "parallelize") for buffer in buffers]
    assert editor.said == []
    for buffer, action in zip(buffers, actions, strict=True):
        await buffer.choose(action)
        await buffer.diagnostics()
    assert sum("-fopenmp" in message for message in editor.said) == 1


async def test_there_is_none_outside_a_loop_in_a_broken_file_or_of_another_kind(editor):
    buffer = editor.open("int unrelated;\n" + AXPY)
    assert await buffer.actions("unrelated") == []
    assert await buffer.actions("for", only=["refactor", "quick"]) == []
    buffer.change(AXPY + BROKEN)
    assert await buffer.actions("for") == []
    assert editor.said == []


async def test_restrict_edits_a_header_too_unless_it_has_unsaved_changes(editor):
    prototype = "/* é */ void copy(int n, float *y, float *x)"
    editor.write("copy.h", prototype + ";\n")
    text = f'#include "copy.h"\n{prototype} {{\n  for (int i = 0; i < n; i++) y[i] = x[i];\n}}\n'
    buffer = editor.open(text)

    async def edits():
        action = await buffer.action("for (", "restrict")
        return (await editor.code_action_resolve_async(action)).edit.document_changes

    _, header = await edits()
    assert header.text_document.uri.endswith("/copy.h") and header.text_document.version is None
    assert [(e.range.start.character, e.new_text) for e in header.edits] == [(32, "__restrict ")]
    editor.open(f"\n{prototype};\n", "copy.h")
    assert len(await edits()) == 1
