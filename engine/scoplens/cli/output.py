"""What the commands give back: standard output, messages and exit statuses."""

from __future__ import annotations

import faulthandler
import logging
import os
import signal
import sys
import traceback
from enum import IntEnum
from pathlib import Path

import click

from scoplens.remarks.formats.terminal import printable
from scoplens.results.inputs import ScoplensError


class ExitStatus(IntEnum):
    SUCCESS = 0
    NEGATIVE = 1
    """A race for `check`, no loop for `show`, nothing to apply for `fix`."""
    FAILURE = 2
    INTERRUPTED = 130
    OUTPUT_CLOSED = 141


def write(rendered: str | bytes) -> None:
    """Prints a renderer's text. Bytes stay exact, unless a terminal would act on them."""
    if isinstance(rendered, bytes) and sys.stdout.isatty():
        text = rendered.decode(errors="surrogateescape").replace("\r\n", "\n")
        rendered = printable(text, keep="\t\n")
    try:
        click.echo(rendered, nl=False, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        # click would exit with 1, which here means a race. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(ExitStatus.OUTPUT_CLOSED) from None


def exit_on_termination() -> None:
    """Has SIGTERM and SIGHUP unwind the stack, so that programs and scratch folders end first."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def tell(message: str) -> None:
    click.echo(f"scoplens: {printable(message)}", err=True)


def shortened(path: Path) -> Path:
    """An absolute path as the user would type it: from the current folder, if it lies there."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def failure_message(error: Exception, path: Path | None = None) -> str:
    """What went wrong, while working on `path` if there is one."""
    if isinstance(error, ScoplensError | OSError):
        return f"error: {error}"
    where = f" on '{path}'" if path else ""
    if os.environ.get("SCOPLENS_TRACEBACK"):
        return f"internal error{where}:\n{''.join(traceback.format_exception(error)).rstrip()}"
    return f"internal error{where}: {error!r}. Set SCOPLENS_TRACEBACK=1 to see where."


def show_tracebacks() -> None:
    """Of crashes, and of the internal errors that cost only a loop. Forked workers inherit this."""
    faulthandler.enable()
    logger = logging.getLogger("scoplens")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(_Teller())


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell_failure(self.format(record))


def tell_failure(message: str) -> None:
    click.echo("scoplens: " + printable(message, keep="\n"), err=True)
