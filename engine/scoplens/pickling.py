"""Pickles results as calls of their classes, which is quicker for frozen data classes."""

from __future__ import annotations

import copyreg
import io
import pickle
from collections.abc import Callable
from operator import attrgetter
from typing import Any


class _Reducers(dict[type, Callable[[Any], Any]]):
    def __missing__(self, kind: type) -> Callable[[Any], Any]:
        names = kind.__dict__.get("__dataclass_fields__", ())
        if len(names) < 2 or not kind.__module__.startswith("scoplens.results."):
            raise KeyError(kind)
        values = attrgetter(*names)
        return self.setdefault(kind, lambda each: (kind, values(each)))


def pickled(value: object) -> bytes:
    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.dispatch_table = _Reducers(copyreg.dispatch_table)
    pickler.dump(value)
    return file.getvalue()
