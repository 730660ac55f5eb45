"""One file, open in the real server with its default settings, and the time that requests take."""

import asyncio
import subprocess
import time
from contextlib import suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from scoplens.syntax.extents import function_ranges
from scoplens.syntax.text import Text
from tests.faults import children_of
from tests.server.editor import Editor, capabilities, until

_SETTLING_SECONDS = 1.5
"""For a worker to start, and to start its clang."""
_HEAD_START_SECONDS = 0.1

_ADDED = """\
void added_{number}(int n, int m, const float *in, float *out) {{
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      out[i * m + j] = in[i * m + j] * {number} + in[j];
}}

"""


class Session:
    def __init__(self, path, environment):
        self._path, self._text = path, path.read_text()
        self._editor = Editor(path.parent, environment)
        text = Text(self._text.encode())
        self._first_line = text.position(function_ranges(text)[0].start).line

    async def __aenter__(self):
        await self._editor.start(None, (), capabilities())
        self._buffer = self._editor.open(self._text, self._path.name)
        await self._buffer.diagnostics()
        return self

    async def __aexit__(self, *_):
        await self._editor.shutdown_session()
        await self._editor.stop()

    async def settle(self):
        """Waits until the server has read clang's own remarks, which would take a core."""
        await asyncio.sleep(_SETTLING_SECONDS)
        await until(lambda: not any(map(children_of, children_of(self._editor.process.pid))))

    async def add_function(self, number):
        """Above all others, and at another line each time, so that all of them move."""
        lines = self._text.splitlines(keepends=True)
        added = _ADDED.format(number=number) + "\n" * (number % 2)
        lines.insert(self._first_line - 1, added)
        self._shift = added.count("\n")
        seconds, latest = await self._edit(self._buffer, "".join(lines))
        new_lines = range(self._first_line - 1, self._first_line + self._shift)
        assert any(each.range.start.line in new_lines for each in latest.diagnostics)
        return seconds

    async def open_small_file(self):
        self._small = self._editor.open(_ADDED.format(number=0), "scoplens-latency-small.c")
        await self._small.diagnostics()
        await self.settle()

    async def edit_small_file_during_fix_all(self, number):
        """The seconds to its diagnostics, and whether the fix-all was still running by then."""
        (action,) = await self._buffer.actions("", only=["source.fixAll"])
        name = f"fix-all-{number}"
        request = self._editor.protocol.send_request(types.CODE_ACTION_RESOLVE, action, msg_id=name)
        await asyncio.sleep(_HEAD_START_SECONDS)
        seconds, _ = await self._edit(self._small, _ADDED.format(number=number + 1))
        if request.done():
            return seconds, False
        self._editor.cancel_request(types.CancelParams(name))
        with suppress(JsonRpcRequestCancelled):
            await asyncio.wrap_future(request)
        await self.actions(types.Position(0, 0))  # This waits for the fix to stop.
        return seconds, True

    async def _edit(self, buffer, text):
        self._editor.published.clear()
        published = self._editor.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        start = time.perf_counter()
        buffer.change(text)
        await published
        seconds = time.perf_counter() - start
        (latest,) = self._editor.published
        assert (latest.uri, latest.version) == (buffer.uri, buffer.version)
        return seconds, latest

    async def at_each(self, loops, request):
        """The first request at every loop, jumping about the file."""
        mixed = sorted(loops, key=lambda each: each["line"] % 17)
        return [await self.at(loop, request) for loop in mixed]

    async def at(self, loop, request):
        start = time.perf_counter()
        await request(types.Position(loop["line"] - 1 + self._shift, loop["column"] - 1))
        return time.perf_counter() - start

    async def hover(self, position):
        params = types.HoverParams(self._buffer.identifier, position)
        assert await self._editor.text_document_hover_async(params)

    async def actions(self, position):
        place, context = types.Range(position, position), types.CodeActionContext([])
        params = types.CodeActionParams(self._buffer.identifier, place, context)
        await self._editor.text_document_code_action_async(params)

    def megabytes(self):
        """Resident, for the server and all that it has started."""
        table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
        rows = [line.split() for line in table.splitlines()]
        family = [str(self._editor.process.pid)]
        for parent in family:
            family += (pid for pid, ppid, _ in rows if ppid == parent)
        return sum(int(size) for pid, _, size in rows if pid in family) / 1024
