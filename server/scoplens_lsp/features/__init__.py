"""One module for each LSP feature. Each has a `register` that adds its handlers to the server."""

from scoplens_lsp.features import (
    actions,
    commands,
    configuration,
    hints,
    hot_loops,
    hover,
    lenses,
    lifecycle,
    measure,
    panel,
    synchronization,
)
from scoplens_lsp.server import Server


def create_server(time_limit: float, *, disk_cache: bool) -> Server:
    server = Server(time_limit, disk_cache=disk_cache)
    for feature in (
        lifecycle,
        configuration,
        synchronization,
        hover,
        lenses,
        hints,
        actions,
        commands,
        measure,
        panel,
        hot_loops,
    ):
        feature.register(server)
    return server
