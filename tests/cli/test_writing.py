import errno
import os
import signal
import stat
from pathlib import Path

import pytest

from scoplens.cli.reading import read_source
from scoplens.cli.writing import write_all, write_fixed
from scoplens.results.inputs import ScoplensError
from tests.cli.command import AXPY, scoplens, write
from tests.faults import fill_the_disk

FIX = ("fix", "a.c", "--action", "restrict")


def test_the_mode_and_a_link_are_kept():
    real = write("real/a.c", "old")
    real.chmod(0o751)
    link = Path("link.c")
    link.symlink_to(real)
    write_fixed(read_source(link), b"new", link)
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o751)


def test_a_file_that_changed_since_it_was_read_is_refused():
    path = write("a.c", "old")
    source = read_source(path)
    path.write_text("edited meanwhile")
    with pytest.raises(ScoplensError, match="changed while it was being analysed"):
        write_fixed(source, b"new", path.absolute())
    assert path.read_text() == "edited meanwhile"
    assert os.listdir() == ["a.c"]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_fix_that_is_ended_while_it_writes_leaves_the_file_whole(ending):
    path = write("a.c", AXPY)
    scoplens(*FIX, status=-ending, after=f"os.fsync = lambda _: os.kill(os.getpid(), {ending})")
    if ending == signal.SIGKILL:
        assert path.read_text() == AXPY
    else:
        assert path.read_text().replace("restrict ", "") == AXPY != path.read_text()
        assert os.listdir() == ["a.c"]


def test_a_fix_on_a_full_disk_leaves_the_file_whole():
    path = write("a.c", AXPY)
    assert "Cannot write 'a.c'" in scoplens(*FIX, status=2, preexec_fn=fill_the_disk).stderr
    assert (path.read_text(), os.listdir()) == (AXPY, ["a.c"])


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_fixed(read_source(write("a.c", "old")), b"new", Path("pipe"))
        assert reader.read() == b"new"


def test_several_files_are_fixed_together_or_not_at_all(monkeypatch):
    sources = [read_source(write(name, AXPY)) for name in ("a.c", "b.c")]
    rename = os.replace

    def fail_on_the_second(draft, target):
        if target.name == "b.c":
            raise OSError(errno.EIO, "Input/output error")
        rename(draft, target)

    with monkeypatch.context() as patched, pytest.raises(ScoplensError, match="No file was"):
        patched.setattr(os, "replace", fail_on_the_second)
        write_all([(each, b"new") for each in sources])
    assert [each.read_text() for each in Path().iterdir()] == [AXPY, AXPY]
    write_all([(each, b"new") for each in sources])
    assert [each.read_text() for each in Path().iterdir()] == ["new", "new"]
