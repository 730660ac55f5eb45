"""The command that lists a project's hot loops, for a view in the editor."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from scoplens.profiling.attribution import source_text
from scoplens.profiling.placing import place
from scoplens.profiling.stored import default_profile, read_profile
from scoplens.project.disk import Disk, real
from scoplens.remarks.formats.terminal import printable
from scoplens.results.inputs import ScoplensError, Source
from scoplens.results.places import Span
from scoplens.results.profiles import HOT_SHARE, Profile
from scoplens.workspace import Workspace
from scoplens_lsp.documents import Document, path_of
from scoplens_lsp.positions import LineIndex
from scoplens_lsp.server import Server

COMMAND = "scoplens.hotLoops"

_Object = dict[str, object]


def register(server: Server) -> None:
    workspace = Workspace()

    @server.command(COMMAND)
    async def hot_loops(params: types.ExecuteCommandParams) -> _Object:
        uris = [each for each in params.arguments or () if isinstance(each, str)]
        if len(uris) < len(params.arguments or ()):
            raise JsonRpcInvalidParams(f"'{COMMAND}' takes the URIs of folders.")
        if not server.settings.profile:
            return {"loops": [], "errors": []}
        documents = {real(e.document.source.path): e.document for e in server.analyses.values()}
        folders = [*map(path_of, uris), *(each.source.path.parent for each in documents.values())]
        profiles, errors = _profiles(folders, Disk(workspace))
        encoding = server.workspace.position_encoding or types.PositionEncodingKind.Utf16
        found = (each for profile in profiles for each in _loops(profile, documents, encoding))
        loops = await asyncio.to_thread(sorted, found, key=lambda each: -each[0])
        return {"loops": [loop for _, loop in loops], "errors": errors}


def _profiles(folders: Iterable[Path], disk: Disk) -> tuple[list[Profile], list[str]]:
    profiles, errors = [], []
    paths = filter(None, (default_profile(each, disk) for each in folders))
    for path in dict.fromkeys(map(real, paths)):
        try:
            profiles.append(read_profile(path, disk))
        except ScoplensError as error:
            errors.append(printable(str(error)))
    return profiles, errors


def _loops(
    profile: Profile, documents: Mapping[Path, Document], encoding: str
) -> Iterator[tuple[float, _Object]]:
    """The outermost ones, each with its share."""
    for path in dict.fromkeys(each.path for each in profile.loops if each.share >= HOT_SHARE):
        document = documents.get(path)
        text = document.source.text if document else source_text(path) or b""
        lines = LineIndex(text, encoding)
        inner: dict[int | None, list[_Object]] = {}
        placed = place(profile, Source(path, text)).loops
        for loop in sorted(placed, key=lambda each: (-each.share, each.position)):
            if loop.share < HOT_SHARE:
                break
            inner[loop.number] = []
            found: _Object = {
                "uri": document.uri if document else path.as_uri(),
                "range": lines.range_of(Span.at(loop.position)),
                "function": printable(loop.function),
                "header": printable(loop.header),
                "share": loop.share,
                "outdated": loop.is_outdated,
                "inner": inner[loop.number],
            }
            if loop.parent in inner and loop.parent != loop.number:
                inner[loop.parent].append(found)
            else:
                yield loop.share, found
