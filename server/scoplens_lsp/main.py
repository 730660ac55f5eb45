"""The `scoplens-lsp` command."""

import logging

import click


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--stdio",
    is_flag=True,
    expose_value=False,
    help="Talk over standard input and output, which is the default.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="Give up on an analysis or a fix that takes longer.",
)
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache of reports.")
@click.version_option(package_name="scoplens", message="scoplens-lsp %(version)s")
def main(time_limit: float, no_cache: bool) -> None:
    """Serve scoplens to an editor over the Language Server Protocol."""
    # These are slow to import, and `--version` does not need them.
    import asyncio

    from scoplens_lsp.features import create_server, lifecycle

    logging.basicConfig(format="%(levelname)s %(name)s: %(message)s")
    asyncio.run(lifecycle.serve(create_server(time_limit, disk_cache=not no_cache)))
