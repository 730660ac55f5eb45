"""Small projects on disk, whose first file is the one in question."""

from scoplens.api import Workspace
from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, resolve
from scoplens.results.inputs import Options, Source


def project(folder, files, **options):
    for name, text in {**files, "Makefile": ""}.items():
        (folder / name).write_text(text)
    path, workspace = folder / next(iter(files)), Workspace()
    source, given = Source(path, path.read_bytes()), Given("the test", Options(**options))
    return workspace.unit(source, resolve(source, given, Disk(workspace)).options)
