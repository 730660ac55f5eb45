"""Fixtures that any test may use."""

import pytest
from hypothesis import HealthCheck, settings

from tests import compilers, engine

# By default hypothesis fails an example that is slow, as any may be on a busy machine.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")


@pytest.fixture(autouse=True)
def _nothing_remembered(tmp_path_factory, monkeypatch):
    engine.forget()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(params=[*compilers.INSTALLED_CLANGS, "extra"])
def each_clang(request, monkeypatch):
    """A value for `Options.clang`, once for each clang here. The extra's needs an empty PATH."""
    if request.param != "extra":
        return request.param
    pytest.importorskip("ziglang", reason="the 'clang' extra is not installed")
    monkeypatch.delenv("SCOPLENS_CLANG", raising=False)
    monkeypatch.setenv("PATH", "")
    return None


@pytest.fixture
def race_detector():
    """The clang with which to build under ThreadSanitizer; without one the test is skipped."""
    return compilers.race_detector()
