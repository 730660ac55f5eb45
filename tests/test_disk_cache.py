import random
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

from scoplens.disk_cache import DiskCache


def noise(seed):
    return random.Random(seed).randbytes(20_000)


def test_it_stays_within_its_size_and_keeps_what_is_in_use(tmp_path):
    cache = DiskCache(tmp_path, most_bytes=200_000)
    for number in range(100):
        cache.put(number, noise(number))
        assert cache.get(0) == noise(0)
    assert cache.get(99) == noise(99)
    assert cache.get(50) is None
    assert cache.path.stat().st_size < 300_000


def use(folder, first):
    cache = DiskCache(folder, most_bytes=200_000)
    for number in range(first, first + 40):
        cache.put(number % 15, noise(number % 15))
        assert cache.get((number - 1) % 15) in (None, noise((number - 1) % 15))


def test_several_processes_can_share_it(tmp_path):
    with ProcessPoolExecutor(4) as pool:
        list(pool.map(use, [tmp_path] * 4, range(4)))
    cache = DiskCache(tmp_path)
    assert any(cache.get(number) == noise(number) for number in range(15))


def test_one_that_is_locked_is_a_miss_and_is_left_whole(tmp_path):
    cache = DiskCache(tmp_path)
    cache.put("key", "value")
    with closing(sqlite3.connect(cache.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert cache.get("key") is None
    assert cache.get("key") == "value"


def test_a_value_under_another_key_is_not_taken(tmp_path):
    cache = DiskCache(tmp_path)
    cache.put("first", 1)
    cache.put("second", 2)
    with closing(sqlite3.connect(cache.path, isolation_level=None)) as database:
        database.execute("UPDATE entries SET value = (SELECT value FROM entries WHERE rowid = 1)")
    assert cache.get("second") is None
