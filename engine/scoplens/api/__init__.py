"""The public Python API. With the data classes in `scoplens.results`, it is all that is stable."""

from scoplens.api.inclusions import analyze, fix, measure, offers
from scoplens.checking.pictures import draw
from scoplens.checking.places import describe

__all__ = ["analyze", "describe", "draw", "fix", "measure", "offers"]
