"""Cancelled work stops, and the file being edited does not wait. A long job is one at the gate."""

import asyncio
import os
import signal

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from tests.faults import children_of, is_gone
from tests.server.editor import codes, until
from tests.server.programs import AXPY, PREFIX_SUM, SCATTER

pytestmark = pytest.mark.asyncio


@pytest_asyncio.fixture
async def editor(start, gate):
    """Its server gives up on no job, so a test cannot pass by way of the time limit."""
    return await start(gate.settings, ["--time-limit", "86400"])


async def opened(editor, name):
    (editor.folder / name).parent.mkdir(exist_ok=True)
    buffer = editor.open(AXPY, name)
    await buffer.diagnostics()
    return buffer


async def start_fix_all(buffer, gate, folder=None):
    """Its answer to come, its worker and its clang."""
    (action,) = await buffer.actions("", only=["source.fixAll"])
    gate.close(folder)
    request = buffer.editor.protocol.send_request(
        types.CODE_ACTION_RESOLVE, action, msg_id=buffer.uri
    )
    return asyncio.wrap_future(request), *await gate.arrival()


async def cancel(buffer, answer):
    buffer.editor.cancel_request(types.CancelParams(buffer.uri))
    with pytest.raises(JsonRpcRequestCancelled):
        await answer


async def assert_edit_is_analysed(buffer):
    buffer.change(PREFIX_SUM)
    assert codes(await buffer.diagnostics()) == {"loop-carried-dependence"}


async def test_a_cancelled_fix_stops_and_leaves_its_worker_usable(editor, gate):
    buffer = await opened(editor, "a.c")
    answer, worker, clang = await start_fix_all(buffer, gate)
    await cancel(buffer, answer)
    await until(lambda: is_gone(clang))
    assert "Conditional" in (await buffer.hover("for")).contents.value
    gate.open()
    (action,) = await buffer.actions("", only=["source.fixAll"])
    await buffer.choose(action)
    assert "#pragma omp" in buffer.text
    assert children_of(editor.process.pid) == [worker]


async def test_an_edit_stops_a_fix_of_its_file_and_keeps_the_worker(editor, gate):
    buffer = await opened(editor, "a.c")
    answer, worker, clang = await start_fix_all(buffer, gate)
    buffer.change(PREFIX_SUM)
    assert (await answer).edit is None
    await until(lambda: is_gone(clang))
    gate.open()
    assert codes(await buffer.diagnostics()) == {"loop-carried-dependence"}
    assert editor.said == ["The fix was not applied, because the file has changed."]
    assert children_of(editor.process.pid) == [worker]


async def test_closing_a_file_stops_its_fix(editor, gate):
    buffer = await opened(editor, "a.c")
    answer, _, clang = await start_fix_all(buffer, gate)
    buffer.close()
    assert (await answer).edit is None
    await until(lambda: is_gone(clang))


@pytest.mark.parametrize("is_superseded", [False, True])
async def test_closing_a_file_stops_its_analysis(editor, gate, is_superseded):
    gate.close(editor.folder / "slow")
    buffer = editor.open(AXPY, "slow/a.c")
    worker, clang = await gate.arrival()
    if is_superseded:
        buffer.change(SCATTER)
    buffer.close()
    await until(lambda: is_gone(clang))
    await opened(editor, "b.c")
    assert not is_gone(worker) and editor.said == []


async def test_a_worker_that_does_not_leave_a_cancelled_job_is_replaced(editor, gate):
    buffer = await opened(editor, "a.c")
    answer, worker, _ = await start_fix_all(buffer, gate)
    os.kill(worker, signal.SIGSTOP)  # As if it were deep in isl.
    await cancel(buffer, answer)
    await until(lambda: is_gone(worker))
    gate.open()
    await assert_edit_is_analysed(buffer)
    assert editor.said == []


async def test_a_fix_does_not_block_the_edits_of_other_files(editor, gate):
    # There are two workers, so one of the others shares that of the fix.
    slow, *others = [await opened(editor, name) for name in ("slow/a.c", "b.c", "c.c")]
    answer, _, _ = await start_fix_all(slow, gate, editor.folder / "slow")
    for buffer in others:
        await assert_edit_is_analysed(buffer)
    assert not answer.done()
    gate.open()
    assert (await answer).edit is not None


async def test_an_edit_goes_ahead_of_twenty_files_that_were_just_opened(editor, gate):
    gate.close(editor.folder / "slow")
    others = [editor.open(SCATTER, f"slow/{number}.c") for number in range(2)]
    for _ in others:
        await gate.arrival()
    buffer = editor.open(AXPY)
    others += (editor.open(SCATTER, f"slow/{number}.c") for number in range(2, 20))
    await assert_edit_is_analysed(buffer)
    assert len(gate.arrivals) == 2
    gate.open()
    for each in others:
        assert codes(await each.diagnostics()) == {"non-affine-access"}
    workers = children_of(editor.process.pid)
    await editor.shutdown_session()
    await until(lambda: all(map(is_gone, workers)))


async def test_the_edited_file_keeps_its_worker_when_all_files_are_analysed_again(editor, gate):
    gate.close()
    buffer = editor.open(AXPY)
    home, _ = await gate.arrival()
    gate.open()
    for number in range(4):
        await opened(editor, f"slow/{number}.c")
    await assert_edit_is_analysed(buffer)
    gate.close(editor.folder / "slow")
    editor.configure(**gate.settings, flags=["-DNEW"])
    assert home not in [(await gate.arrival())[0] for _ in range(2)]
    gate.close()
    buffer.change(SCATTER)
    assert (await gate.arrival())[0] == home
