"""Resolves files of a project that a test has written into the current folder."""

import json
from pathlib import Path

import pytest

from scoplens.project.disk import Disk
from scoplens.project.resolution import Given, resolve
from scoplens.results.inputs import Options, ScoplensError, Source
from scoplens.toolchain.compiling import emit_ir
from scoplens.workspace import Workspace
from tests.cli.command import write
from tests.engine import unit_of


def source_at(name):
    path = Path(name)
    return Source(path, path.read_bytes() if path.exists() else b"")


def resolved(name, *given, build=None):
    return resolve(
        source_at(name), Given("the test", Options(flags=given), build), Disk(Workspace())
    )


def flags(name, *given, **keywords):
    """In one text, with `.` for the current folder."""
    words = resolved(name, *given, **keywords).options.flags
    return " ".join(words).replace(str(Path.cwd()), ".")


def compile_errors(name, *given):
    compiled = emit_ir(unit_of(source_at(name), resolved(name, *given).options))
    return [error.message for error in compiled.errors]


def complaint(name="a.c", *given, **keywords):
    with pytest.raises(ScoplensError) as raised:
        resolved(name, *given, **keywords)
    return str(raised.value).replace(f"{Path.cwd()}/", "")


def database(folder, commands):
    """Writes one into `folder`, with a command line or a list of arguments for each file."""
    entries = [
        {
            "directory": str(Path(folder).absolute()),
            "file": str(Path(file).absolute()),
            "command" if isinstance(command, str) else "arguments": command,
        }
        for file, command in commands.items()
    ]
    return write(Path(folder, "compile_commands.json"), json.dumps(entries, indent=1))


def as_on_windows(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
