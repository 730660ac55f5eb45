"""The arguments of every command that reads C: which clang, its flags, and what may be assumed."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from scoplens.project.resolution import Given
from scoplens.results.inputs import Options
from scoplens.workspace import Workspace


class EngineCommand(click.Command):
    """A command whose callback gets those arguments as `given`, and a `workspace`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += [
            click.Option(
                ["-p", "build"],
                type=click.Path(readable=False, path_type=Path),
                metavar="BUILD_DIR",
                help="The folder with compile_commands.json. [default: the nearest to each file]",
            ),
            click.Option(
                ["--clang"],
                metavar="EXE",
                help="The clang to run. [default: $SCOPLENS_CLANG, else the newest on the PATH]",
            ),
            click.Option(
                ["--assume-no-overlap"],
                is_flag=True,
                help="Promise that distinct pointers never overlap.",
            ),
            click.Option(
                ["--whole-program"],
                is_flag=True,
                help="Promise that the project's files hold every caller.",
            ),
            click.Option(
                ["--no-cache"], is_flag=True, help="Neither read nor write the cache of reports."
            ),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click would take what follows `--` for more file names.
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        if not ctx.resilient_parsing:
            options = Options(
                clang=ctx.params.pop("clang"),
                flags=tuple(args[split + 1 :]),
                assume_no_overlap=ctx.params.pop("assume_no_overlap"),
                whole_program=ctx.params.pop("whole_program"),
            )
            ctx.params["given"] = Given("the command line", options, ctx.params.pop("build"))
            ctx.params["workspace"] = Workspace(disk_cache=not ctx.params.pop("no_cache"))
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- CLANG_FLAGS]"]
