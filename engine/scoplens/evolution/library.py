"""What is known of a callee by its name: from the C library's table, and of LLVM's intrinsics."""

from __future__ import annotations

from scoplens.ir.module import Signature
from scoplens.toolchain.c_functions import FUNCTIONS, Behaviour

_COMPLEX_ARITHMETIC = frozenset(f"__{verb}{kind}c3" for verb in ("mul", "div") for kind in "sdx")

ERRNO = ("__errno_location", "__error", "_errno", "__errno")
PER_THREAD = (*ERRNO, "pthread_self", "__h_errno_location", "omp_get_thread_num")
"""Declared `const`, but with another result in each thread."""
STARTING_THREADS = ("pthread_create", "thrd_create")
WITHOUT_EFFECT = ("stacksave", "stackrestore", "lifetime", "prefetch", "donothing", "dbg")
"""Intrinsics, by the word after `llvm.`."""
SAME_AS = {"minnum": "fmin", "maxnum": "fmax"} | {
    name + suffix: name for name in ("fmin", "fmax", "fma") for suffix in "fl"
}


def provides(callee: str, signature: Signature | None) -> bool:
    """Whether the library or the compiler does. Nothing here is true of a user's function."""
    if signature is None or signature.body is not None:
        return False
    return signature.in_library or callee.startswith(("llvm.", "__"))


def behaviour_of(name: str) -> Behaviour | None:
    return FUNCTIONS[name].behaviour if name in FUNCTIONS else None


def does_input_or_output(name: str) -> bool:
    return behaviour_of(name) in (Behaviour.PRINTS, Behaviour.TRANSFERS)


def may_synchronise(name: str) -> bool:
    """Whether the library's function might order the accesses around it, as a lock does."""
    return name not in FUNCTIONS


def is_math(name: str) -> bool:
    return behaviour_of(name) is Behaviour.MATH or name in _COMPLEX_ARITHMETIC or name in SAME_AS


def may_set_errno(name: str) -> bool:
    return name in FUNCTIONS and FUNCTIONS[name].sets_errno


def cost(name: str) -> int:
    """In simple operations."""
    return 20 if may_set_errno(name) else 1
