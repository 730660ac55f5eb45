import os
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from tests.server.programs import AXPY

pytestmark = pytest.mark.asyncio


def database():
    return Path(os.environ["XDG_CACHE_HOME"], "scoplens", "results-1.sqlite")


async def messages(editor, text):
    return [each.message for each in await editor.open(text).diagnostics()]


async def test_a_new_server_takes_the_reports_on_a_saved_file_from_the_cache(start):
    first = await start()
    first.write("a.c", AXPY)
    fresh = await messages(first, AXPY)
    with closing(sqlite3.connect(database(), isolation_level=None)) as cache:
        ((value,),) = cache.execute("SELECT value FROM entries")
        marked = zlib.decompress(value).replace(b"may overlap", b"MAY OVERLAP")
        cache.execute("UPDATE entries SET value = ?", [zlib.compress(marked)])
    cached = await messages(await start(), AXPY)
    assert cached == [each.replace("may overlap", "MAY OVERLAP") for each in fresh] != fresh
    assert await messages(await start(arguments=["--no-cache"]), AXPY) == fresh


async def test_a_text_that_is_not_saved_is_not_kept(editor):
    editor.write("a.c", "")
    assert await messages(editor, AXPY)
    with closing(sqlite3.connect(database())) as cache:
        assert not cache.execute("SELECT * FROM entries").fetchall()
