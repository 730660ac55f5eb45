"""The kernels build, and the runner tells a wrong output from a right one. No time is judged."""

import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from tests.bench import building, run
from tests.bench.variants import CLANG


def test_every_kernel_builds_with_its_driver(tmp_path):
    compiler = ["gcc", "-Wall", "-Werror", f"-I{building.KERNELS}"]
    harness = tmp_path / "harness.o"
    subprocess.run([*compiler, "-c", building.DRIVERS / "harness.c", "-o", harness], check=True)

    for name, kernel in building.SOURCES.items():
        # In one unit, a driver's prototype is held against the kernel's definition.
        unit = ["-include", kernel, building.DRIVERS / f"{name}.c"]
        command = [*compiler, *unit, harness, "-lm", "-o", tmp_path / name]
        built = subprocess.run(command, capture_output=True, text=True)

        assert built.returncode == 0, built.stderr


@pytest.mark.skipif(not shutil.which(CLANG), reason=f"the benchmark needs {CLANG}")
@pytest.mark.parametrize(
    ("loop", "wrong"), [("int p = 0; k > p; p++", False), ("int p = k - 1; p >= 0; p--", True)]
)
def test_a_reordered_sum_fails(monkeypatch, loop, wrong):
    def rewrite(kernel):
        text = kernel.read_text().replace("int p = 0; p < k; p++", loop)
        return SimpleNamespace(text=text.encode())

    monkeypatch.setattr(building, "optimize", rewrite)

    result = CliRunner().invoke(run.main, ["matmul", "--columns", "ours-gcc", "--repeats", "1"])

    assert result.exit_code == wrong
    assert "geometric mean" in result.output
    assert ("FAILED: matmul, ours-gcc: wrong output" in result.output) == wrong


@pytest.mark.skipif(not shutil.which(CLANG), reason=f"the benchmark needs {CLANG}")
def test_the_output_of_another_command_is_built_beside_ours(tmp_path):
    other = tmp_path / "other.py"
    other.write_text(
        "import pathlib, sys\n"
        "path = pathlib.Path(sys.argv[2])\n"
        "path.write_text(path.read_text().replace('+= dt', '-= dt'))\n"
    )
    options = ["--columns", "ours-gcc", "--repeats", "1", "--threads", "1"]

    result = CliRunner().invoke(
        run.main, ["drift", *options, "--against", f"{sys.executable} {other}"]
    )

    assert result.exit_code == 0
    assert "other / gcc" in result.output
    assert "- drift, other-gcc: wrong output" in result.output
