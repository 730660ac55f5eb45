"""Why there is no profile. Each message says what to do."""

from __future__ import annotations

from scoplens.results.inputs import ScoplensError


class NoProfilerError(ScoplensError):
    pass


class NoDebugInfoError(ScoplensError):
    pass


class NoSamplesError(ScoplensError):
    """The run was too short, or spent its time outside C code."""
