"""The latest reports on the functions of a file, in memory and in the disk cache."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import cast

from scoplens.checking.cached import is_repeatable
from scoplens.checking.reporting import FunctionReport
from scoplens.checking.reuse import CacheKey
from scoplens.results.inputs import ScoplensError, Source
from scoplens.toolchain.fingerprints import setting_of
from scoplens.toolchain.surrounding import saved_text
from scoplens.workspace import TranslationUnit, Workspace, query

Entries = dict[Hashable, tuple[CacheKey, FunctionReport]]
_MOST_SETS = 128
_MOST_EARLIER = 200


class KeptReports:
    """Each build of the file has a set for `check` and one for fixes, saved and unsaved.

    A report serves every build in which its function has the same key.
    """

    def __init__(self) -> None:
        self._sets: dict[tuple[object, bool, bool], Entries] = {}

    def known(self, unit: TranslationUnit) -> ChainMap[Hashable, tuple[CacheKey, FunctionReport]]:
        """What is added to it is lost, unless it is given to `retain`."""
        cache = unit.workspace.disk_cache
        for name in ((setting_of(unit), for_fix, True) for for_fix in (False, True)):
            if name not in self._sets:
                self._sets[name] = cast("Entries", (cache and cache.get(name)) or {})
        return ChainMap({}, *self._sets.values())

    def retain(self, unit: TranslationUnit, entries: Entries, *, for_fix: bool) -> None:
        """Drops the set's others. Only those of a saved text go to the disk: no other recurs."""
        cache, is_saved = unit.workspace.disk_cache, _is_saved(unit.source)
        name = setting_of(unit), for_fix, is_saved
        earlier = self._sets.pop(name, {})
        if for_fix and not is_saved:
            # The check of a fix must not push out the reports that the fix was made from.
            entries = dict([*earlier.items()][-_MOST_EARLIER:]) | entries
        if earlier.keys() != entries.keys() and cache and is_saved:
            cache.put(name, {k: v for k, v in entries.items() if is_repeatable(v[1].remarks)})
        self._sets = dict([*self._sets.items(), (name, entries)][-_MOST_SETS:])


@query(keep=64)
def kept_reports(_: Workspace, path: Path) -> KeptReports:
    return KeptReports()


def _is_saved(source: Source) -> bool:
    with suppress(ScoplensError):
        return source.path.is_file() and saved_text(source.path) == source.text
    return False
