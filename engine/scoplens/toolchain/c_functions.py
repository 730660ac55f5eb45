"""The table of what the C library's functions do. `library.py` says whether a name means one.

A prototype has the result and then the parameters:

    F       a floating-point number, of the precision that the name's suffix gives
    I  S    an integer; a size in bytes
    P  V    a pointer; no result
    &F &I   points to such a number, which the call sets
    bytes   points to S bytes, of which the call may read any
    text    is read up to what the call looks for, but never beyond S bytes if it has a size
    copy    is written, as far as another argument's contents say
    stream  a `FILE *`
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto


class Behaviour(Enum):
    MATH = auto()
    """Its result depends on the values of its arguments alone."""
    ABSOLUTE = auto()
    MOVES = auto()
    """It copies or sets a run of bytes."""
    ACCESSES = auto()
    """It touches only the memory that its prototype names."""
    ALLOCATES = auto()
    FREES = auto()
    DRAWS = auto()
    """It changes its hidden state, and nothing else."""
    PRINTS = auto()
    TRANSFERS = auto()
    """Any other input or output."""
    ABORTS = auto()
    """It ends the program, and runs none of its code to do so."""
    OTHER = auto()
    """It may touch any memory. Like all the others, it does not order the program's accesses."""


@dataclass(frozen=True, slots=True)
class HiddenState:
    """What the library keeps from one call to the next."""

    name: str
    description: str


@dataclass(frozen=True, slots=True)
class LibraryFunction:
    behaviour: Behaviour
    prototype: tuple[str, ...]
    """Empty where nothing needs it. With hidden state, it may end at the stream."""
    since: int | None
    """The year of the first C standard that reserves the name, if that is 1999 at the latest."""
    sets_errno: bool
    state: HiddenState | None
    suffix: str = ""


def stream_state(name: str) -> HiddenState:
    return HiddenState(name, f"the state of the stream '{name}'")


def _rows(
    names: str,
    behaviour: Behaviour,
    prototype: str = "",
    since: int | None = None,
    state: HiddenState | None = None,
) -> dict[str, LibraryFunction]:
    sets_errno = behaviour in (Behaviour.ALLOCATES, Behaviour.FREES)
    function = LibraryFunction(behaviour, tuple(prototype.split()), since, sets_errno, state)
    return dict.fromkeys(names.split(), function)


def _math(
    names: str, prototype: str, since: int | None, sets_errno: bool = True
) -> dict[str, LibraryFunction]:
    """In each precision. C89 has only those for `double`."""
    behaviour = Behaviour.ACCESSES if "&" in prototype else Behaviour.MATH
    plain = LibraryFunction(behaviour, tuple(prototype.split()), since, sets_errno, None)
    return {
        name + suffix: replace(plain, suffix=suffix, since=1999 if since and suffix else since)
        for name in names.split()
        for suffix in ("", "f", "l")
    }


_RANDOM = HiddenState("state of the generator", "the state of the random number generator")
_TOKENS = HiddenState("position of strtok", "the position that it keeps for its next call")

FUNCTIONS = {
    **_math("acos asin atan cos cosh exp log log10 sin sinh sqrt tan tanh", "F F", 1989),
    **_math("acosh asinh atanh cbrt erf erfc exp2 expm1 log1p log2 logb tgamma", "F F", 1999),
    **_math("nearbyint rint round", "F F", 1999),
    **_math("ceil fabs floor", "F F", 1989, sets_errno=False),
    **_math("trunc", "F F", 1999, sets_errno=False),
    **_math("atan2 fmod pow", "F F F", 1989),
    **_math("fdim hypot nextafter remainder", "F F F", 1999),
    **_math("copysign fmax fmin", "F F F", 1999, sets_errno=False),
    **_math("fma", "F F F F", 1999),
    **_math("ldexp", "F F I", 1989),
    **_math("scalbn", "F F I", 1999),
    **_math("ilogb llrint llround lrint lround", "I F", 1999),
    # Complex numbers are passed in too many ways for a prototype.
    **_math("cabs carg ccos cexp cimag clog conj cpow creal csin csqrt ctan", "", 1999),
    **_math("exp10 j0 j1 jn roundeven y0 y1 yn", "", None),
    **_math("frexp", "F F &I", 1989, sets_errno=False),
    **_math("modf", "F F &F", 1989, sets_errno=False),
    **_math("remquo", "F F F &I", 1999),
    **_math("sincos", "V F &F &F", None),
    **{f"{name}_r": each for name, each in _math("lgamma", "F F &I", None).items()},
    **_rows("abs labs", Behaviour.ABSOLUTE, since=1989),
    **_rows("llabs", Behaviour.ABSOLUTE, since=1999),
    **_rows("memcpy memmove memset", Behaviour.MOVES, since=1989),
    **_rows("memcmp", Behaviour.ACCESSES, "I bytes bytes S", 1989),
    **_rows("memchr", Behaviour.ACCESSES, "P text I S", 1989),
    **_rows("strlen", Behaviour.ACCESSES, "S text", 1989),
    **_rows("strnlen", Behaviour.ACCESSES, "S text S"),
    **_rows("strcmp", Behaviour.ACCESSES, "I text text", 1989),
    **_rows("strncmp", Behaviour.ACCESSES, "I text text S", 1989),
    **_rows("strspn strcspn", Behaviour.ACCESSES, "S text text", 1989),
    **_rows("strchr strrchr", Behaviour.ACCESSES, "P text I", 1989),
    **_rows("strpbrk strstr", Behaviour.ACCESSES, "P text text", 1989),
    **_rows("strcpy", Behaviour.ACCESSES, "P copy text", 1989),
    **_rows("malloc", Behaviour.ALLOCATES, "P S", 1989),
    **_rows("calloc", Behaviour.ALLOCATES, "P S S", 1989),
    **_rows("aligned_alloc", Behaviour.ALLOCATES, "P S S"),
    **_rows("free", Behaviour.FREES, "V P", 1989),
    **_rows("rand srand random srandom", Behaviour.DRAWS, state=_RANDOM),
    **_rows("drand48 lrand48 mrand48 srand48", Behaviour.DRAWS, state=_RANDOM),
    **_rows("strtok", Behaviour.OTHER, state=_TOKENS),
    **_rows("printf puts putchar", Behaviour.PRINTS, state=stream_state("stdout")),
    **_rows("perror", Behaviour.PRINTS, state=stream_state("stderr")),
    **_rows("fprintf", Behaviour.PRINTS, "I stream"),
    **_rows("fputs", Behaviour.PRINTS, "I P stream"),
    **_rows("fputc putc", Behaviour.PRINTS, "I I stream"),
    **_rows("fwrite", Behaviour.PRINTS, "S P S S stream"),
    **_rows("fflush", Behaviour.PRINTS),
    **_rows("scanf getchar", Behaviour.TRANSFERS, state=stream_state("stdin")),
    **_rows("fscanf fgetc getc", Behaviour.TRANSFERS, "I stream"),
    **_rows("fgets", Behaviour.TRANSFERS, "P P I stream"),
    **_rows("fread", Behaviour.TRANSFERS, "S P S S stream"),
    **_rows("sprintf snprintf sscanf fopen fclose fseek feof", Behaviour.TRANSFERS),
    **_rows("abort __assert_fail __assert_rtn", Behaviour.ABORTS),
    **_rows("exit realloc", Behaviour.OTHER),
}
