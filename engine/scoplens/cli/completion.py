"""`scoplens completion`: the script that makes a shell complete the command's arguments."""

from __future__ import annotations

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from scoplens.cli.output import ExitStatus, write

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> ExitStatus:
    """Print a shell's completion script.

    For bash or zsh, put eval "$(scoplens completion SHELL)" into its start-up file.
    """
    script = _SHELLS[shell](context.find_root().command, {}, "scoplens", "_SCOPLENS_COMPLETE")
    write(f"{script.source()}\n")
    return ExitStatus.SUCCESS
