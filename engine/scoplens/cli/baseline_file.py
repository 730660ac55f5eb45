"""The stored form of a baseline: the warnings that a team knows of, and does not fail on."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import cattrs

from scoplens.project.disk import real
from scoplens.results.inputs import ScoplensError

VERSION = 1
_KIND = "scoplens baseline"
_LARGEST = 64 << 20


@dataclass(frozen=True, slots=True, order=True)
class KnownWarning:
    path: str
    """From the project's root."""
    function: str
    code: str
    variables: tuple[str, ...]
    fingerprint: str
    statement: str


@dataclass(frozen=True, slots=True)
class Baseline:
    root: Path
    warnings: tuple[KnownWarning, ...]


@dataclass(frozen=True, slots=True)
class _StoredBaseline:
    root: str
    warnings: list[KnownWarning]


def read_baseline(path: Path) -> Baseline:
    try:
        with path.open("rb") as file:
            document = json.loads(file.read(_LARGEST))
    except FileNotFoundError:
        raise ScoplensError(
            f"There is no baseline '{path}'. Make one with --write-baseline."
        ) from None
    except OSError as error:
        raise ScoplensError(f"Cannot read the baseline '{path}': {error.strerror}.") from error
    except (ValueError, RecursionError):
        raise _damaged(path) from None
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise _damaged(path)
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ScoplensError(
            f"The baseline '{path}' has version {version}, and this scoplens reads only version "
            f"{VERSION}. Upgrade scoplens."
        )
    try:
        stored = cattrs.Converter().structure(document, _StoredBaseline)
        baseline = Baseline(real(real(path).parent / stored.root), tuple(stored.warnings))
    except (cattrs.BaseValidationError, ValueError):
        raise _damaged(path) from None
    # cattrs makes a string of any value, and a tuple of a string's letters.
    if json.loads(rendered_baseline(baseline, path))["warnings"] != document["warnings"]:
        raise _damaged(path)
    if version != VERSION:
        raise _damaged(path)
    return baseline


def rendered_baseline(baseline: Baseline, destination: Path) -> str:
    """One line a warning, for the sake of diffs and merges."""
    root = os.path.relpath(baseline.root, real(destination).parent)
    lines = ",".join(f"\n    {json.dumps(asdict(each))}" for each in baseline.warnings)
    return (
        f'{{\n  "kind": "{_KIND}",\n  "version": {VERSION},\n  "root": {json.dumps(root)},\n'
        f'  "warnings": [{lines}\n  ]\n}}\n'
    )


def _damaged(path: Path) -> ScoplensError:
    return ScoplensError(
        f"'{path}' is not a baseline, or is damaged. "
        "Restore it, or write a baseline to a path that is free with --write-baseline."
    )
