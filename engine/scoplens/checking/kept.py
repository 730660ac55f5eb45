"""The reports on the functions of a file's last version, in memory and in the disk cache."""

from __future__ import annotations

from collections.abc import Set
from contextlib import suppress
from typing import cast

from scoplens.checking.cached import is_repeatable
from scoplens.checking.reporting import FunctionReport
from scoplens.checking.reuse import CacheKey
from scoplens.disk_cache import DiskCache
from scoplens.results.inputs import ScoplensError, Source
from scoplens.toolchain.fingerprints import setting_of
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit, query

_ByDigest = dict[bytes, tuple[CacheKey, FunctionReport]]


class KeptReports:
    def __init__(self, cache: DiskCache | None, setting: object) -> None:
        self._cache, self._name = cache, ("functions", setting)
        self._reports = cast("_ByDigest", (cache and cache.get(self._name)) or {})
        self._stored = set(self._reports)

    def __contains__(self, key: CacheKey) -> bool:
        return key.digest in self._reports

    def add(self, key: CacheKey, report: FunctionReport) -> None:
        self._reports[key.digest] = key, report

    def report(self, key: CacheKey) -> FunctionReport:
        before, report = self._reports[key.digest]
        return before.carried(report, key)

    def retain(self, digests: Set[bytes], source: Source) -> None:
        """Drops all others. Only those of a saved text go to the disk, as no other comes back."""
        self._reports = {each: self._reports[each] for each in digests}
        if self._cache and digests != self._stored and _is_saved(source):
            sound = {k: v for k, v in self._reports.items() if is_repeatable(v[1].remarks)}
            self._cache.put(self._name, sound)
            self._stored = set(digests)


def kept_reports(unit: TranslationUnit, only: frozenset[str] | None) -> KeptReports:
    """Those on a few functions are kept apart, and in memory only."""
    return _kept(unit.with_source(Source(unit.source.path, b"")), only)


@query(keep=64)
def _kept(unit: TranslationUnit, only: frozenset[str] | None) -> KeptReports:
    return KeptReports(unit.workspace.disk_cache if only is None else None, setting_of(unit))


def _is_saved(source: Source) -> bool:
    with suppress(ScoplensError):
        return source.path.is_file() and saved_text(source.path) == source.text
    return False
