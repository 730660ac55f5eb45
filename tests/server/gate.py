"""A wrapper around the real clang, with which a test stops the engine in the middle of a job."""

import shlex

from scoplens.toolchain.discovery import find_clang
from tests.server.editor import until


class Gate:
    """Stops only the run that makes the IR, since a job may start others beside it.

    clang runs in its file's folder, and a gate can be closed to one folder alone.
    """

    def __init__(self, folder):
        clang = find_clang(None)
        self._closed, self._waiting = folder / "closed", folder / "waiting"
        self._signs = []
        self._seen = 0
        self._waiting.touch()
        script = folder / f"clang-{clang.version}"
        script.write_text(
            f"""#!/bin/sh
            here=$(dirname "$0")
            case "$*" in *-emit-llvm*)
                stops() {{ [ -e "$here/closed" ] || [ -e .closed ]; }}
                stops && echo $PPID $$ >> "$here/waiting"
                while stops; do sleep 0.05; done
            esac
            exec {shlex.join(clang.command)} "$@"
            """
        )
        script.chmod(0o755)
        self.settings = {"clang": str(script), "clangRemarks": False}

    @property
    def arrivals(self):
        """The worker's process id and clang's, for each clang that has stood at the gate."""
        return [tuple(map(int, line.split())) for line in self._waiting.read_text().splitlines()]

    def close(self, folder=None):
        self._seen = len(self.arrivals)
        self._signs.append(folder / ".closed" if folder else self._closed)
        self._signs[-1].parent.mkdir(exist_ok=True)
        self._signs[-1].touch()

    def open(self):
        while self._signs:
            self._signs.pop().unlink()

    async def arrival(self):
        """Waits until one more clang stands at the gate, and gives its entry in `arrivals`."""
        new = await until(lambda: self.arrivals[self._seen :])
        self._seen += 1
        return new[0]
