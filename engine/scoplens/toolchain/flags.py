"""Rewrites the user's compiler flags, and says what they mean for the language.

Only flags that decide what the program means are passed on. The rest write files, load code, are
gcc's own, or bury the loops under instrumentation.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scoplens.results.inputs import ScoplensError
from scoplens.toolchain.compilers import Compiler, compiler_named
from scoplens.toolchain.contraction import HAS_FMA, contracts, last_value
from scoplens.toolchain.warnings import Warnings

STAND_IN_HEADERS = Path(__file__).parent / "include"

REASSOCIATION = ("fast-math", "associative-math", "unsafe-math-optimizations")
"""The `-f` flags that let the compiler reorder floating-point operations."""

COMPILER = "--compiler="
"""Our own option, for the name of the build's compiler."""
ALSO_CXX = "--also-c++"
"""Our own flag, for a file that is also compiled as C++."""

_OPENMP_DATES = {
    "31": 201107,
    "40": 201307,
    "45": 201511,
    "50": 201811,
    "51": 202011,
    "52": 202111,
    "60": 202411,
}

SEARCH_OPTIONS = ("-iquote", "-I", "-isystem", "-idirafter")
"""Those that name a folder of headers, in the order in which the folders are searched."""
FILE_OPTIONS = ("-include", "-imacros")
_FOLDER_OPTIONS = (*SEARCH_OPTIONS, "-isysroot", "--sysroot=")
_KEPT_WITH_VALUE = (
    "-D",
    "-U",
    "--target=",
    "-std=",
    "-x",
    COMPILER,
    *_FOLDER_OPTIONS,
    *FILE_OPTIONS,
)
_DROPPED_FOR_VALUE = re.compile(
    r"""-std=.*\+\+
      | -x(?!(?:objective-)?c(?:\+\+)?(?:-header)?$)
      | -[DU]@                      # clang's front end would read any flags from that file
      | --target=.*[^\w.-]          # clang reads a configuration file that is named after it
      | --target=.*(?:nvptx|cuda)   # with -march=native, clang runs a program from the sysroot
    """,
    re.DOTALL | re.VERBOSE,
)
_DROPPED_WITH_VALUE = re.compile(
    r"""-(?: [oBLlTuz] | M[FTQJ] | X\w+ | mllvm | arch | include-pch | isystem-after | -param
           | -config | module-dependency-dir | meabi | mmlir | mthread-model )""",
    re.VERBOSE,
)
_SYNONYMS = {
    "-target": "--target=",
    "--target": "--target=",
    "-qopenmp": "-fopenmp",
    "-fiopenmp": "-fopenmp",
    "--sysroot": "--sysroot=",
    "--std": "-std=",
    "--include": "-include",
    "-ansi": "-std=c89",
    "--pedantic": "-pedantic",
    "--pedantic-errors": "-pedantic-errors",
}
_KEPT = re.compile(
    r"""-(?: pthread | E[BL] | undef | trigraphs | nostdinc | nostdlibinc | nobuiltininc
           | O\w* | m(?!llvm|odule|igrate|ulti|ain-file)[\w=.,+-]+
           | f(?:no-)?(?: wrapv | wrapv-pointer | strict-overflow | strict-aliasing
                        | delete-null-pointer-checks | strict-flex-arrays=\d
                        | fast-math | associative-math | unsafe-math-optimizations | math-errno
                        | finite-math-only | signed-zeros
                        | signed-char | unsigned-char | short-enums | short-wchar
                        | pack-struct(?:=\d+)? | common | gnu89-inline | gnu-keywords | asm
                        | ms-extensions | declspec | blocks | dollars-in-identifiers | trigraphs
                        | builtin(?:-\w+)? | freestanding | hosted | bracket-depth=\d+
                        | openmp(?:=\w+)? ))""",
    re.VERBOSE,
)
_WARNING = re.compile(r"-(?:w|W[\w=+#-]*|pedantic(?:-errors)?)")
_DESCRIBES_THE_BUILD = re.compile(
    rf"{_WARNING.pattern}|-f(?:no-)?openmp-simd|-ffp-(?:contract|model)=[\w-]+"
    rf"|-fopenmp-version=\d+|-funsigned-bitfields|-fshort-double|-fsso-struct=[\w-]+|{HAS_FMA}"
    rf"|-x.*|{COMPILER}.*|{re.escape(ALSO_CXX)}",
    re.DOTALL,
)
"""These are kept for `Dialect`, and never reach clang."""
_WRAPPED = re.compile(r"-X(?:clang|preprocessor) -f(?:openmp(?:-simd|-version=\d+|=\w+)?|wrapv)")
_BEFORE_C99 = re.compile(r"-std=(?:(?:c|gnu)(?:89|90)|iso9899:199[04]\d*)")


@dataclass(frozen=True, slots=True)
class Flag:
    option: str
    value: str = ""
    is_kept: bool = True

    @property
    def word(self) -> str:
        return self.option + self.value

    @property
    def reaches_clang(self) -> bool:
        return self.is_kept and not _DESCRIBES_THE_BUILD.fullmatch(self.word)


@dataclass(frozen=True, slots=True)
class Dialect:
    openmp: bool
    reassociates: bool
    """Whether the user lets the compiler reorder floating-point operations."""
    has_c99: bool
    """Whether there are declarations in `for`, and `restrict`."""
    wraps: bool
    """Whether signed overflow is defined."""
    compiler: Compiler
    contracts: bool
    """Whether that compiler may fuse multiply-adds across statements, where it sees fit."""
    fp_contract: str | None
    """The value of the build's `-ffp-contract`, if it has one."""
    openmp_simd: bool
    """Whether `simd` directives act, by `-fopenmp` or by `-fopenmp-simd`."""
    warnings: Warnings
    language: str | None
    """The value of `-x`, if the flags have one."""
    is_also_cxx: bool
    """Whether the file may also be compiled as C++."""


def dialect(flags: Sequence[str]) -> Dialect:
    """What the flags say about the language. Of two that contradict, the later one counts."""
    kept = kept_words(flags)
    standards = [flag for flag in kept if flag.startswith("-std=")]
    wraps = _switch(kept, "wrapv")
    compiler = compiler_named(last_value(kept, COMPILER) or "")
    openmp = _switch(kept, "openmp") is True
    return Dialect(
        openmp=openmp,
        reassociates=_switch(kept, *REASSOCIATION) is True,
        has_c99=not (standards and _BEFORE_C99.fullmatch(standards[-1])),
        wraps=_switch(kept, "strict-overflow") is False if wraps is None else wraps,
        compiler=compiler,
        contracts=contracts(kept, compiler.family),
        fp_contract=last_value(kept, "-ffp-contract="),
        openmp_simd=openmp or _switch(kept, "openmp-simd") is True,
        warnings=Warnings(tuple(filter(_WARNING.fullmatch, kept)), compiler.family),
        language=last_value(kept, "-x"),
        is_also_cxx=ALSO_CXX in kept,
    )


def kept_words(flags: Sequence[str]) -> list[str]:
    """Those that say something about the program or its build, each as one word."""
    return [flag.word for flag in _meaningful(_split(flags))]


def clang_flags(flags: Sequence[str]) -> tuple[str, ...]:
    """The flags to give clang for the user's. They hold in any working directory."""
    language = dialect(flags)
    # With -fopenmp, clang would move each annotated loop into a function of its own.
    asked = last_value(kept_words(flags), "-fopenmp-version=") or ""
    date = _OPENMP_DATES.get(asked, language.compiler.openmp)
    result = [f"-D_OPENMP={date}"] if language.openmp else []
    for flag in _meaningful(read_flags(flags, Path())):
        if flag.reaches_clang and not flag.option.startswith(("-fopenmp", "-fno-openmp")):
            result.append(flag.word)
    # Versions of clang differ on which of -fno-wrapv and -fno-strict-overflow wins.
    result += ["-fwrapv"] if language.wraps else []
    return (*result, f"-idirafter{STAND_IN_HEADERS}")


def _switch(flags: Iterable[str], *names: str) -> bool | None:
    """Whether the last of `-fNAME` and `-fno-NAME` turns it on; None if there is neither."""
    state = None
    for flag in flags:
        name = flag.removeprefix("-f").partition("=")[0]
        if name.removeprefix("no-") in names:
            state = not name.startswith("no-")
    return state


def read_flags(words: Sequence[str], folder: Path) -> Iterator[Flag]:
    """The flags of a compiler that runs in `folder`, with their paths made absolute."""
    for flag in _split(words):
        if flag.is_kept and _is_relative_to(folder, flag):
            yield replace(flag, value=str((folder / flag.value).absolute()))
        else:
            yield flag


def _is_relative_to(folder: Path, flag: Flag) -> bool:
    if flag.option in _FOLDER_OPTIONS:
        return not flag.value.startswith("=")
    # Any other file is looked for on the include path. But `-include -pch` must not join up, and
    # `@name` must not pass for a response file.
    return flag.option in FILE_OPTIONS and (
        flag.value.startswith(("-", "@")) or os.path.isfile(folder / flag.value)
    )


def _meaningful(flags: Iterable[Flag]) -> list[Flag]:
    """The kept flags, without the optimisation levels."""
    kept = [flag for flag in flags if flag.is_kept]
    levels = [flag.option for flag in kept if flag.option.startswith("-O")]
    # -Ofast counts only as the last level, and as in gcc it yields to -fno-fast-math anywhere.
    implied = [Flag("-ffast-math")] if levels[-1:] == ["-Ofast"] else []
    return implied + [flag for flag in kept if flag.option not in levels]


def _split(given: Sequence[str]) -> Iterator[Flag]:
    words = _unwrapped(given)
    for word in words:
        flag = _SYNONYMS.get(word, re.sub(r"^--std=", "-std=", word))
        if flag.startswith("-Wp,"):
            yield from _split(flag.split(",")[1:])
        elif _DROPPED_WITH_VALUE.fullmatch(flag):
            yield Flag(flag, f" {next(words, '')}".rstrip(), is_kept=False)
        elif option := next(filter(flag.startswith, _KEPT_WITH_VALUE), None):
            value = flag.removeprefix(option).lstrip() or next(words, "")
            if not value:
                raise ScoplensError(f"The compiler flag '{word}' needs a value.")
            yield Flag(option, value, is_kept=not _DROPPED_FOR_VALUE.match(option + value))
        else:
            is_kept = _KEPT.fullmatch(flag) or _DESCRIBES_THE_BUILD.fullmatch(flag)
            yield Flag(flag, is_kept=bool(is_kept))


def _unwrapped(words: Sequence[str]) -> Iterator[str]:
    """CMake writes `-Xclang -include -Xclang FILE`, and `-Xclang -fopenmp` for Apple's clang."""
    index = 0
    while index < len(words):
        if tuple(words[index : index + 3]) == ("-Xclang", "-include", "-Xclang"):
            yield "-include"
            index += 3
        elif _WRAPPED.fullmatch(" ".join(words[index : index + 2])):
            index += 1
        else:
            yield words[index]
            index += 1
