"""What is known of the C library's functions and LLVM's intrinsics."""

from __future__ import annotations

from scoplens.ir.module import Signature
from scoplens.toolchain.library import MATH

_COMPLEX_ARITHMETIC = frozenset(f"__{verb}{kind}c3" for verb in ("mul", "div") for kind in "sdx")
_CHEAP = ("fabs", "fmin", "fmax", "floor", "ceil", "copysign", "trunc")

ERRNO = ("__errno_location", "__error", "_errno", "__errno")
PER_THREAD = (*ERRNO, "pthread_self", "__h_errno_location", "omp_get_thread_num")
"""Declared `const`, but with another result in each thread."""
WITHOUT_EFFECT = ("stacksave", "stackrestore", "lifetime", "prefetch", "donothing", "dbg")
"""Intrinsics, by the word after `llvm.`."""
ALLOCATORS = ("malloc", "calloc", "aligned_alloc")
ABSOLUTE = ("abs", "labs", "llabs")
SAME_AS = {"minnum": "fmin", "maxnum": "fmax"} | {
    name + suffix: name for name in ("fmin", "fmax", "fma") for suffix in "fl"
}


_STREAMS = """
    printf fprintf sprintf snprintf puts fputs putchar fputc putc fflush scanf fscanf sscanf getchar
    fgetc getc fgets fread fwrite fopen fclose fseek feof perror
"""
_NEVER_LOCKING = "rand random drand48 malloc calloc realloc free exit abort __assert_fail"


def provides(callee: str, signature: Signature | None) -> bool:
    """Whether the library or the compiler does. Nothing here is true of a user's function."""
    if signature is None or signature.body is not None:
        return False
    return signature.in_library or callee.startswith(("llvm.", "__"))


def does_input_or_output(name: str) -> bool:
    return name.removeprefix("__isoc99_").removeprefix("__isoc23_") in _STREAMS.split()


def may_synchronise(name: str) -> bool:
    """Whether the library's function might order the accesses around it, as a lock does."""
    return not (does_input_or_output(name) or name in _NEVER_LOCKING.split())


def is_math(name: str) -> bool:
    return name in MATH or name in _COMPLEX_ARITHMETIC or name in SAME_AS


def may_set_errno(name: str) -> bool:
    return name in MATH and not name.startswith(_CHEAP)


def cost(name: str) -> int:
    """In simple operations."""
    return 20 if may_set_errno(name) else 1
