"""Small projects on disk, for the tests of calls into other files."""

import json
from textwrap import dedent

from scoplens import api
from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, ProjectFiles, Source


class Folder:
    """`main.c` is the file in question. Each question is put as if all had just been saved."""

    def __init__(self, root, files, builds=None):
        """`builds` are pairs of a file and its flags, for a compilation database."""
        self.root, self._workspace, self._revision = root, api.Workspace(), 0
        self.write(files)
        database = root / "compile_commands.json" if builds else None
        if database:
            commands = [
                {"directory": str(root), "file": file, "command": f"cc {flags} -c {file}"}
                for file, flags in builds
            ]
            database.write_text(json.dumps(commands))
        self.options = Options(project=ProjectFiles(root, database))

    def write(self, files):
        self._revision += 1
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(dedent(text).lstrip("\n"))

    @property
    def source(self):
        return Source(self.root / "main.c", (self.root / "main.c").read_bytes(), self._revision)

    def report(self):
        report = api.analyze(self.source, self.options, workspace=self._workspace)
        assert report.compiles, report.remarks
        assert not any(each.is_fault for each in report.remarks), report.remarks
        return report

    def verdicts(self):
        return [loop.verdict for loop in self.report().loops]

    def change(self, action, options=None):
        request = FixRequest(Action(action), min_work=0)
        return api.fix(self.source, options or self.options, request, workspace=self._workspace)

    def fix(self, action, options=None):
        change = self.change(action, options)
        assert change.edits, change.notes
        self.write({"main.c": change.text.decode()})
        return change.text.decode()
