"""`scoplens explain`: the page of a remark code."""

from __future__ import annotations

import sys

import click

from scoplens.cli.codes import CodeName
from scoplens.cli.output import ExitStatus, write
from scoplens.remarks.catalogue import page, summary
from scoplens.results.reports import Code


@click.command()
@click.argument("code", type=CodeName(), required=False)
def explain(code: Code | None) -> ExitStatus:
    """Say what a remark code means, and what to do about it.

    Without a CODE, it lists them all.
    """
    if code is None:
        width = max(map(len, Code))
        write("".join(f"{each:{width}}  {summary(each)}\n" for each in Code))
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(page(code), code_theme="ansi_dark"), width=100)
    else:
        write(page(code))
    return ExitStatus.SUCCESS
