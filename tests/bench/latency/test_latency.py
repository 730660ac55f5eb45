"""The latency benchmark runs, on the file that it claims to. No time is judged."""

from pathlib import Path

from click.testing import CliRunner

from scoplens.checking.units import builds_of
from scoplens.results.inputs import Options, Source
from tests.bench.latency import run
from tests.bench.latency.mixed import mixed_file
from tests.engine import unit_of


def test_the_mixed_file_has_150_functions_and_300_loops():
    build = builds_of(unit_of(Source(Path("mixed.c"), mixed_file(5).encode()), Options())).plain
    own = [each for each in build.listing.functions.values() if build.listing.line(each)]
    assert (len(own), sum(map(len, build.loops.values()))) == (150, 300)


def rows(folder, *arguments):
    (folder / "a.c").write_text("void f(int n, int *a) {\n  while (n--) a[n] = 0;\n}\n")
    arguments = (str(folder / "a.c"), "--repeats", "1", *arguments)
    result = CliRunner().invoke(run.main, arguments, env={"XDG_CACHE_HOME": str(folder / "own")})
    assert result.exit_code == 0, result.output
    assert not (folder / "own").exists()
    return result.output


def test_each_step_gets_a_ratio(tmp_path):
    steps = ("cold", "second", "edit to", "edit of a small file", "hover", "code actions")
    output = rows(tmp_path)
    assert all(f"| {step}" in output for step in steps)


def test_a_fix_is_timed_on_request(tmp_path):
    output = rows(tmp_path, "--no-server", "--fix", "simd")
    assert "| `fix --action simd`" in output and "| edit" not in output
