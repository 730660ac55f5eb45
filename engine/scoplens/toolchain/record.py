"""Reads clang's optimization record: YAML documents, each tagged with its kind."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import yaml

from scoplens.results.places import Position
from scoplens.toolchain.buffers import MAIN_FILE


@dataclass(frozen=True, slots=True)
class RecordedRemark:
    kind: str
    """Passed, Missed, Failure, or Analysis with or without a suffix."""
    pass_name: str
    name: str
    """What happened, such as Vectorized."""
    function: str
    """Where it happened, after inlining."""
    position: Position | None
    """None outside the buffer."""
    arguments: tuple[tuple[str, str], ...]

    @property
    def message(self) -> str:
        return "".join(value for _, value in self.arguments)

    def argument(self, key: str) -> str:
        return dict(self.arguments).get(key, "")


class _Loader(yaml.CBaseLoader):
    """Leaves every scalar a string, so a function may be called `no` or `null`."""


def read_record(record: str) -> list[RecordedRemark]:
    return list(yaml.load_all(record, _Loader))


def _entry(loader: Any, kind: str, node: yaml.Node) -> RecordedRemark:
    fields = loader.construct_mapping(node, deep=True)
    place = fields.get("DebugLoc", {})
    is_here = place.get("File") == MAIN_FILE and place["Line"] != "0"
    return RecordedRemark(
        kind,
        fields["Pass"],
        fields["Name"],
        fields["Function"],
        Position(int(place["Line"]), int(place["Column"])) if is_here else None,
        # An argument's first key is its own. A second one is its place.
        tuple(next(iter(argument.items())) for argument in fields.get("Args", ())),
    )


_Loader.add_multi_constructor("!", _entry)
