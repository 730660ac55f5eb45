import os
import shutil
import subprocess

import pytest

from tests.cli.command import SCOPLENS, scoplens


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("doc", "doctor"),
        ("check --format sa", "sarif"),
        ("check --ignore scop,data", "scop,data-race"),
    ],
)
def test_bash_completes(typed, expected):
    program = (
        f'eval "$(scoplens completion bash)"; COMP_WORDS=(scoplens {typed}); '
        f'COMP_CWORD={len(typed.split())}; _scoplens_completion scoplens; echo "${{COMPREPLY[@]}}"'
    )
    environment = {**os.environ, "PATH": f"{SCOPLENS.parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", program], env=environment, text=True).split() == [
        expected
    ]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_their_own_script(shell):
    assert f"_SCOPLENS_COMPLETE={shell}_complete" in scoplens("completion", shell).stdout
