"""The ways to build a kernel, and the columns of the table that they fill."""

from dataclasses import dataclass

CLANG = "clang-19"
FLAGS = ("-O3", "-march=native", "-ffp-contract=off")
_POLLY = ("-mllvm", "-polly")


@dataclass(frozen=True)
class Variant:
    name: str
    column: str
    """A column shows the fastest of its variants."""
    compiler: str
    flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    text: str = "original"
    """What it builds: the `original`, `ours`, or what the `other` command makes of it."""

    @property
    def optional(self):
        """Others' time-outs and wrong outputs are noted, but are not this tree's failures."""
        return self.column == "polly" or self.text == "other"


REFERENCE = Variant("clang", "clang", CLANG)
VARIANTS = (
    REFERENCE,
    Variant("gcc", "gcc", "gcc"),
    Variant("polly", "polly", CLANG, _POLLY),
    Variant("polly-parallel", "polly", CLANG, (*_POLLY, "-mllvm", "-polly-parallel"), ("-lgomp",)),
    Variant("ours-clang", "ours-clang", CLANG, ("-fopenmp",), text="ours"),
    Variant("ours-gcc", "ours-gcc", "gcc", ("-fopenmp",), text="ours"),
    Variant("other-clang", "other-clang", CLANG, ("-fopenmp",), text="other"),
    Variant("other-gcc", "other-gcc", "gcc", ("-fopenmp",), text="other"),
)
COLUMNS = tuple(dict.fromkeys(variant.column for variant in VARIANTS if variant.text != "other"))
