"""Runs clang on a buffer, for its IR, its preprocessed text, its AST or its optimization record.

The text goes to clang's standard input and the result comes from its standard output, so nothing
is written to the project. clang runs in the file's folder, where it looks for quoted includes.
"""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scoplens.limits import LARGEST_AST, LARGEST_FILE, LARGEST_OUTPUT, MEGABYTE
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.reports import Remark
from scoplens.toolchain.adapting import adapted
from scoplens.toolchain.buffers import MAIN_FILE, as_the_file, without_line_directives
from scoplens.toolchain.diagnostics import DIAGNOSTIC_FLAGS, read_errors, unlocated_error
from scoplens.toolchain.discovery import clang_of
from scoplens.toolchain.externs import descriptions
from scoplens.toolchain.flags import STAND_IN_HEADERS, dialect, read_flags
from scoplens.toolchain.library import Library, declared_by_standard_headers, directive_lines
from scoplens.toolchain.refusals import refusal
from scoplens.toolchain.running import past_limit, run_limited
from scoplens.toolchain.surrounding import surroundings
from scoplens.toolchain.unused import FunctionLines, definitions, keeping
from scoplens.workspace import TranslationUnit, query

_TELLING_BYTES = 1024
_NOT_TEXT = (
    "this is a binary or UTF-16 file, as it holds NUL bytes; C source must be UTF-8 or ASCII"
)

_COMMON_FLAGS = (
    # -O0 has no type-based alias tags and no bodies of `inline` functions.
    "-O1",
    # Under these macros, libc's headers wrap its functions in macros and checking variants.
    "-U__OPTIMIZE__",
    "-U_FORTIFY_SOURCE",
    "-D_FORTIFY_SOURCE=0",
    "-ffp-contract=off",
    # One process, which the time limit ends, and no reproducer files if it crashes.
    "-fintegrated-cc1",
    "-fno-crash-diagnostics",
    *DIAGNOSTIC_FLAGS,
)
_NO_WARNINGS = ("-w", "-Wno-everything")
"""-w alone leaves the warnings that clang, unlike gcc 12, makes errors by default."""
_IR_FLAGS = (
    *("-S", "-emit-llvm", "-o", "-", "-g", "-gcolumn-info", "-fno-discard-value-names"),
    *("-fdebug-compilation-dir=.", "-fno-stack-protector"),
    *("-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers"),
)
_IR_FLAGS_SINCE = (
    # Later defaults are turned off, so that every version gives the same verdicts.
    (20, "-fno-pointer-tbaa"),
    (22, "-gno-key-instructions"),
)


TextFilter = Callable[[bytes], bytes]
"""Edits the buffer once its headers have been put into it, with line markers."""


@dataclass(frozen=True, slots=True)
class Compiled:
    ir: str | None
    """None if there are errors."""
    errors: tuple[Remark, ...]
    main_file: str
    """The `filename:` of the buffer's `DIFile`."""


def check_file_size(source: Source) -> None:
    if len(source.text) > LARGEST_FILE:
        raise past_limit(f"it is larger than {LARGEST_FILE // MEGABYTE} MB")


@query(keep=2)
def emit_ir(unit: TranslationUnit) -> Compiled:
    """The unoptimised IR of every function in the buffer, with debug information."""
    return emit_rewritten_ir(unit, None)


def emit_rewritten_ir(unit: TranslationUnit, rewrite: TextFilter | None) -> Compiled:
    check_file_size(unit.source)
    if reason := refusal(unit, preprocess):
        return Compiled(None, (unlocated_error(reason),), MAIN_FILE)
    clang = clang_of(unit)
    functions, library = definitions(unit.source.text), library_of(unit)
    mode = (*_IR_FLAGS, *(flag for since, flag in _IR_FLAGS_SINCE if clang.version >= since))
    mode += (*library.flags(each.name for each in functions),)

    def attempt(kept: Sequence[FunctionLines], tail: bytes = b"") -> Compiled:
        result = _run(mode, unit.with_text(keeping(kept, unit.source.text) + tail), rewrite=rewrite)
        if result.returncode == 0:
            ir = library.marked(result.stdout.decode(errors="replace"), unit.source.text)
            return Compiled(ir, (), MAIN_FILE)
        output = result.stderr.decode(errors="replace")
        failure = f"clang failed with status {result.returncode}. {output[:200]}".strip()
        return Compiled(
            None, read_errors(output, unit.source) or (unlocated_error(failure),), MAIN_FILE
        )

    # An included file may end inside a function.
    headers, text = preprocessed_directives(unit), unit.source.text
    types = b"" if unit.options.inclusions else descriptions(unit.workspace, headers, text)
    if types and (described := attempt(functions, b"\n" + types)).ir:
        return described
    whole = attempt(functions)
    if whole.errors and b"\0" in unit.source.text[:_TELLING_BYTES]:
        return Compiled(None, (unlocated_error(_NOT_TEXT),), MAIN_FILE)
    if not whole.errors or not functions:
        return whole
    # Only the text as written says whether it is wrong, and where.
    as_written = attempt(())
    if as_written.errors:
        return as_written
    # An unused function cannot be emitted, as with AVX intrinsics but no -mavx: keep the others.
    lines = [error.span.start.line for error in whole.errors]
    others = attempt([each for each in functions if not any(line in each.lines for line in lines)])
    return as_written if others.errors else others


def with_openmp(unit: TranslationUnit) -> TranslationUnit:
    return unit.with_options(replace(unit.options, flags=(*unit.options.flags, "-fopenmp")))


def library_of(unit: TranslationUnit) -> Library:
    declared = declared_by_standard_headers(preprocessed_directives(unit))
    return Library(declared, dialect(unit.options.flags).has_c99)


def preprocessed_directives(unit: TranslationUnit) -> bytes:
    """What the file includes, without its own code; empty if the preprocessor fails."""
    lines = directive_lines(unit.source.text)
    if (
        b"include" in lines
        or unit.options.inclusions
        or any("-include" in e for e in unit.options.flags)
    ):
        return preprocess(unit.with_text(lines)) or b""
    return b""


@query(keep=8)
def preprocess(unit: TranslationUnit) -> bytes | None:
    """The preprocessor's output, with line markers; None if it reports an error."""
    result = _run(("-E",), unit)
    return result.stdout if result.returncode == 0 else None


def macro_definitions(unit: TranslationUnit) -> bytes:
    """A `#define` line for each macro that is in force at the end of the file."""
    return _run(("-E", "-dM"), unit, is_whole=False).stdout


def expansion(unit: TranslationUnit) -> bytes | None:
    """As `preprocess`, with the definition of each macro, those that name clang's version too."""
    result = _run(("-E", "-dD"), unit)
    return result.stdout if result.returncode == 0 else None


def compiles(unit: TranslationUnit) -> bool:
    return not refusal(unit, preprocess) and _run(("-fsyntax-only",), unit).returncode == 0


def stands_alone(unit: TranslationUnit) -> bool:
    """Whether it compiles, and declares all that it calls, as a part of another file may not."""
    errors = ("-Wno-everything", "-Werror=implicit-function-declaration", "-Werror=implicit-int")
    return _run(("-fsyntax-only",), unit, warnings=errors).returncode == 0


def diagnostics(unit: TranslationUnit, warnings: Sequence[str], mode: Sequence[str]) -> str:
    """What clang prints under those warning flags, each message with its flag's name."""
    mode = (*mode, "-fdiagnostics-show-option", "-ferror-limit=0")
    result = _run(mode, unit, warnings=warnings)
    return os.fsdecode(result.stderr)


def compiles_with(unit: TranslationUnit, included: Source) -> bool:
    """Whether it compiles if a file that it includes has that text."""
    replaced = [(included.path.absolute(), included.text)]
    return _run(("-fsyntax-only",), unit, replaced=replaced).returncode == 0


def openmp_errors(unit: TranslationUnit) -> tuple[Remark, ...]:
    """The errors of a build with `-fopenmp`, the only run in which clang checks directives."""
    result = _run(("-fsyntax-only", "-fopenmp"), unit)
    return read_errors(os.fsdecode(result.stderr), unit.source)


def optimization_record(unit: TranslationUnit, level: str, passes: Sequence[str]) -> str:
    """The remarks of the named passes at a level such as `-O3`, as YAML; empty on errors."""
    mode = (
        *(level, "-S", "-emit-llvm", "-o", os.devnull, "-gline-tables-only", "-gcolumn-info"),
        *("-fsave-optimization-record", "-foptimization-record-file=-"),
        f"-foptimization-record-passes={'|'.join(passes)}",
        *(["-fopenmp"] if dialect(unit.options.flags).openmp else []),
    )
    for kept in (definitions(unit.source.text), []):
        result = _run(mode, unit.with_text(keeping(kept, unit.source.text)))
        if result.returncode == 0:
            return result.stdout.decode(errors="replace")
    return ""


def dump_ast(unit: TranslationUnit, name_filter: str | None) -> str:
    """The AST as JSON, with offsets into `source.text`; as far as clang got, if there are errors.

    With a filter, there is one JSON document for each declaration whose name contains it.
    """
    mode = ["-fsyntax-only", "-Xclang", "-ast-dump=json"]
    if name_filter:
        mode += ["-Xclang", f"-ast-dump-filter={name_filter}"]
    result = _run(mode, unit, LARGEST_AST if name_filter else LARGEST_OUTPUT)
    return result.stdout.decode(errors="replace")


def _run(
    mode: Sequence[str],
    unit: TranslationUnit,
    most_output: int = LARGEST_OUTPUT,
    replaced: Sequence[tuple[Path, bytes]] = (),
    is_whole: bool = True,
    warnings: Sequence[str] = _NO_WARNINGS,
    rewrite: TextFilter | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Unless `is_whole`, it stops at the end of the buffer, even if other files include that."""
    if rewrite:
        # clang counts the columns of a byte-order mark, but would not copy it.
        blanked = unit.with_text(re.sub(rb"\A\xef\xbb\xbf", b"   ", unit.source.text))
        text = rewrite(_run(("-E", "-frewrite-includes"), blanked).stdout)
        unit = unit.with_options(_without_includes(unit.options))
    else:
        text = without_line_directives(unit.source.text)
    clang = clang_of(unit)
    own = (
        *clang.command,
        *adapted(unit.workspace, clang, unit.options.flags),
        *as_the_file(unit.source),
    )
    # A buffer that was never saved may have no folder, and so no neighbours to include.
    folder = unit.source.path.parent if os.path.isdir(unit.source.path.parent) else STAND_IN_HEADERS
    try:
        # The kernel or the user may kill it for reasons that have nothing to do with the file.
        for _ in range(2):
            with surroundings(unit.options.inclusions, replaced) as around:
                command = (*own, *around.flags, *_COMMON_FLAGS, *warnings, *mode, "-x", "c", "-")
                whole = text + around.ending if is_whole else text
                result = run_limited(command, whole, folder, most_output, around.descriptors)
            if -result.returncode not in (signal.SIGKILL, signal.SIGTERM):
                return result
    except (OSError, ValueError) as error:
        raise ScoplensError(f"Could not run '{clang.command[0]}': {error}") from error
    raise ScoplensError(
        f"clang was killed while it compiled '{unit.source.path}'. Is memory short?"
    )


def _without_includes(options: Options) -> Options:
    """For a text that already has all that these would put around it."""
    flags = (each for each in read_flags(options.flags, Path()) if each.option != "-include")
    return replace(options, flags=tuple(each.word for each in flags if each.is_kept), inclusions=())
