import tempfile

import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current folder. Scratch folders go beside it, and must be gone afterwards."""
    folder, temporary = tmp_path.resolve() / "my project", tmp_path / "temporary"
    folder.mkdir()
    temporary.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for name in ("CC", "CFLAGS", "MAKEFLAGS"):
        monkeypatch.delenv(name, raising=False)
    yield folder
    assert not list(temporary.glob("scoplens-*"))
