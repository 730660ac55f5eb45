"""Pickles results as calls of their classes, which is twice as quick for frozen data classes."""

from __future__ import annotations

import io
import pickle
from typing import Any


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind.__module__.startswith("scoplens.results.") and "__match_args__" in kind.__dict__:
            return kind, tuple([getattr(value, name) for name in kind.__dataclass_fields__])
        return NotImplemented


def pickled(value: object) -> bytes:
    _Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()
