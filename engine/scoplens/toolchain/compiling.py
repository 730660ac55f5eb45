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
from functools import lru_cache
from pathlib import Path

from scoplens.limits import LARGEST_AST, LARGEST_FILE, LARGEST_OUTPUT, MEGABYTE
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.results.reports import Remark
from scoplens.toolchain.adapting import adapted
from scoplens.toolchain.buffers import MAIN_FILE, as_the_file, without_line_directives
from scoplens.toolchain.diagnostics import DIAGNOSTIC_FLAGS, read_errors, unlocated_error
from scoplens.toolchain.discovery import Clang, find_clang
from scoplens.toolchain.flags import STAND_IN_HEADERS, dialect, read_flags
from scoplens.toolchain.library import Library, declared_by_standard_headers, directive_lines
from scoplens.toolchain.refusals import refusal
from scoplens.toolchain.running import past_limit, run_limited
from scoplens.toolchain.surrounding import surroundings
from scoplens.toolchain.unused import FunctionLines, definitions, keeping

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


def emit_ir(source: Source, options: Options, rewrite: TextFilter | None = None) -> Compiled:
    """The unoptimised IR of every function in the buffer, with debug information."""
    check_file_size(source)
    if reason := refusal(source, options, preprocess):
        return Compiled(None, (unlocated_error(reason),), MAIN_FILE)
    clang = find_clang(options.clang)
    functions, library = definitions(source.text), library_of(source, options)
    mode = (*_IR_FLAGS, *(flag for since, flag in _IR_FLAGS_SINCE if clang.version >= since))
    mode += (*library.flags(each.name for each in functions),)

    def attempt(kept: Sequence[FunctionLines]) -> Compiled:
        result = _run(
            clang, mode, Source(source.path, keeping(kept, source.text)), options, rewrite=rewrite
        )
        if result.returncode == 0:
            ir = library.marked(result.stdout.decode(errors="replace"), source.text)
            return Compiled(ir, (), MAIN_FILE)
        output = result.stderr.decode(errors="replace")
        failure = f"clang failed with status {result.returncode}. {output[:200]}".strip()
        return Compiled(None, read_errors(output, source) or (unlocated_error(failure),), MAIN_FILE)

    whole = attempt(functions)
    if whole.errors and b"\0" in source.text[:_TELLING_BYTES]:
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


def library_of(source: Source, options: Options) -> Library:
    declared = declared_by_standard_headers(preprocessed_directives(source, options))
    return Library(declared, dialect(options.flags).has_c99)


def preprocessed_directives(source: Source, options: Options) -> bytes:
    """What the file includes, without its own code; empty if the preprocessor fails."""
    lines = directive_lines(source.text)
    if b"include" in lines or options.inclusions or any("-include" in e for e in options.flags):
        return preprocess(replace(source, text=lines), options) or b""
    return b""


@lru_cache(maxsize=8)
def preprocess(source: Source, options: Options) -> bytes | None:
    """The preprocessor's output, with line markers; None if it reports an error."""
    result = _run(find_clang(options.clang), ("-E",), source, options)
    return result.stdout if result.returncode == 0 else None


def macro_definitions(source: Source, options: Options) -> bytes:
    """A `#define` line for each macro that is in force at the end of the file."""
    return _run(find_clang(options.clang), ("-E", "-dM"), source, options, is_whole=False).stdout


def stands_alone(source: Source, options: Options) -> bool:
    """Whether it compiles, and declares all that it calls, as a part of another file may not."""
    errors = ("-Wno-everything", "-Werror=implicit-function-declaration", "-Werror=implicit-int")
    clang = find_clang(options.clang)
    return _run(clang, ("-fsyntax-only",), source, options, warnings=errors).returncode == 0


def diagnostics(
    source: Source, options: Options, warnings: Sequence[str], mode: Sequence[str]
) -> str:
    """What clang prints under those warning flags, each message with its flag's name."""
    mode = (*mode, "-fdiagnostics-show-option", "-ferror-limit=0")
    result = _run(find_clang(options.clang), mode, source, options, warnings=warnings)
    return os.fsdecode(result.stderr)


def compiles_with(source: Source, options: Options, included: Source) -> bool:
    """Whether it compiles if a file that it includes has that text."""
    replaced = [(included.path.absolute(), included.text)]
    clang = find_clang(options.clang)
    return _run(clang, ("-fsyntax-only",), source, options, replaced=replaced).returncode == 0


def openmp_errors(source: Source, options: Options) -> tuple[Remark, ...]:
    """The errors of a build with `-fopenmp`, the only run in which clang checks directives."""
    result = _run(find_clang(options.clang), ("-fsyntax-only", "-fopenmp"), source, options)
    return read_errors(os.fsdecode(result.stderr), source)


def optimization_record(source: Source, options: Options, level: str, passes: Sequence[str]) -> str:
    """The remarks of the named passes at a level such as `-O3`, as YAML; empty on errors."""
    mode = (
        *(level, "-S", "-emit-llvm", "-o", os.devnull, "-gline-tables-only", "-gcolumn-info"),
        *("-fsave-optimization-record", "-foptimization-record-file=-"),
        f"-foptimization-record-passes={'|'.join(passes)}",
        *(["-fopenmp"] if dialect(options.flags).openmp else []),
    )
    for kept in (definitions(source.text), []):
        whole = Source(source.path, keeping(kept, source.text))
        result = _run(find_clang(options.clang), mode, whole, options)
        if result.returncode == 0:
            return result.stdout.decode(errors="replace")
    return ""


def dump_ast(source: Source, options: Options, name_filter: str | None) -> str:
    """The AST as JSON, with offsets into `source.text`; as far as clang got, if there are errors.

    With a filter, there is one JSON document for each declaration whose name contains it.
    """
    mode = ["-fsyntax-only", "-Xclang", "-ast-dump=json"]
    if name_filter:
        mode += ["-Xclang", f"-ast-dump-filter={name_filter}"]
    result = _run(find_clang(options.clang), mode, source, options, LARGEST_AST)
    return result.stdout.decode(errors="replace")


def _run(
    clang: Clang,
    mode: Sequence[str],
    source: Source,
    options: Options,
    most_output: int = LARGEST_OUTPUT,
    replaced: Sequence[tuple[Path, bytes]] = (),
    is_whole: bool = True,
    warnings: Sequence[str] = _NO_WARNINGS,
    rewrite: TextFilter | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Unless `is_whole`, it stops at the end of the buffer, even if other files include that."""
    if rewrite:
        # clang counts the columns of a byte-order mark, but would not copy it.
        blanked = replace(source, text=re.sub(rb"\A\xef\xbb\xbf", b"   ", source.text))
        text = rewrite(_run(clang, ("-E", "-frewrite-includes"), blanked, options).stdout)
        options = _without_includes(options)
    else:
        text = without_line_directives(source.text)
    own = (*clang.command, *adapted(clang, options.flags), *as_the_file(source))
    # A buffer that was never saved may have no folder, and so no neighbours to include.
    folder = source.path.parent if os.path.isdir(source.path.parent) else STAND_IN_HEADERS
    try:
        # The kernel or the user may kill it for reasons that have nothing to do with the file.
        for _ in range(2):
            with surroundings(options.inclusions, replaced) as around:
                command = (*own, *around.flags, *_COMMON_FLAGS, *warnings, *mode, "-x", "c", "-")
                whole = text + around.ending if is_whole else text
                result = run_limited(command, whole, folder, most_output, around.descriptors)
            if -result.returncode not in (signal.SIGKILL, signal.SIGTERM):
                return result
    except (OSError, ValueError) as error:
        raise ScoplensError(f"Could not run '{clang.command[0]}': {error}") from error
    raise ScoplensError(f"clang was killed while it compiled '{source.path}'. Is memory short?")


def _without_includes(options: Options) -> Options:
    """For a text that already has all that these would put around it."""
    flags = (each for each in read_flags(options.flags, Path()) if each.option != "-include")
    return replace(options, flags=tuple(each.word for each in flags if each.is_kept), inclusions=())
