"""How large a file, a function and a loop may be, as docs/limits.md states it."""

from __future__ import annotations

from scoplens.results.inputs import ScoplensError

MEGABYTE = 1 << 20

LARGEST_FILE = 16 * MEGABYTE
CLANG_SECONDS = 60
CLANG_MEMORY = 2048 * MEGABYTE
LARGEST_OUTPUT = 128 * MEGABYTE
"""Of IR, or of preprocessed text."""
LARGEST_AST = 512 * MEGABYTE
LARGEST_CACHE = 256 * MEGABYTE
"""On disk. Past it, the reports that were used longest ago are dropped."""

MOST_INSTRUCTIONS = 200_000
MOST_LOOPS = 500
MOST_SPENT_LOOPS = 8
"""All in one function."""

DEEPEST_LOOP = 24
"""Counted from the outermost loop of its function."""
MOST_STATEMENTS = 2_000
MOST_PARAMETERS = 400
MOST_TERMS = 100
"""In one subscript or one test."""
MOST_QUOTIENTS = 9
"""Divisions, remainders, right shifts and masks by constants, in one subscript."""

MOST_SUMMARY_RANGES = 96
"""That the summary of one function has."""

MOST_INCLUSIONS = 64
"""Of one `.c` file, each of which is compiled and analysed apart."""

MOST_INDEXED_FILES = 20_000
"""Under a project's root. Those of its compilation database come on top."""

MOST_LINKED_FILES = 24
"""Those that are compiled for the callees of one file's loops."""

MOST_STEPS = 2_000_000
"""To follow one function, and again for each job on one loop."""

MOST_TRIAL_STEPS = 160_000
TRIAL_STEPS_AN_INSTRUCTION = 48
"""What a function's trial runs may execute: together, and each for an instruction it reaches."""


class TooComplexError(Exception):
    """A limit on a function or a loop was reached. The message, a clause, names it."""


class SpentError(TooComplexError):
    """The steps or the isl operations for one job are used up, which takes about a second."""


class FileLimitError(ScoplensError):
    """A limit on a whole file, or on a run of clang, was reached. The message names it."""


class OutputLimitError(FileLimitError):
    """clang wrote too much. Unlike its time, that is the same on every run."""
