"""The entry point, which turns every failure into a message and an exit status."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys

import click

from scoplens.cli.check import check
from scoplens.cli.completion import completion
from scoplens.cli.doctor import doctor
from scoplens.cli.explain import explain
from scoplens.cli.fix import fix
from scoplens.cli.measure import measure
from scoplens.cli.output import ExitStatus, failure_message, show_tracebacks, tell_failure
from scoplens.cli.profile import profile
from scoplens.cli.show import show
from scoplens.cli.speedup import speedup
from scoplens.remarks.formats.terminal import printable


@click.group(
    commands=[check, show, fix, measure, profile, speedup, doctor, explain, completion],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="scoplens", message="%(prog)s %(version)s")
def scoplens() -> None:
    """Tell which loops of a C file are parallel, what blocks the others, and fix them."""


def main() -> int:
    gc.set_threshold(300_000, 5, 5)  # By default, collecting takes a tenth of the time.
    atexit.register(gc.freeze)  # The system frees it all at once.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if os.environ.get("SCOPLENS_TRACEBACK"):
        show_tracebacks()
    try:
        return scoplens.main(prog_name="scoplens", standalone_mode=False) or ExitStatus.SUCCESS
    except click.ClickException as error:
        # A usage error quotes the arguments, which may be file names from a stranger's folder.
        message = io.StringIO()
        error.show(message)
        click.echo(printable(message.getvalue(), keep="\n"), nl=False, err=True)
    except click.Abort:
        return ExitStatus.INTERRUPTED
    except Exception as error:
        tell_failure(failure_message(error))
    return ExitStatus.FAILURE
