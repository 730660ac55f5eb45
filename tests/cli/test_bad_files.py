"""Each file that is no C, or is a monster, gets a message that names the cause."""

import json
import os
import resource
import sys
from itertools import groupby

import pytest

from scoplens.limits import LARGEST_FILE
from tests.cli.command import AXPY, scoplens, write
from tests.faults import is_gone
from tests.toolchain.programs import script


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def reports(arguments, **options):
    result = scoplens("check", "--format=json", *arguments, preexec_fn=cap_memory, **options)
    return json.loads(result.stdout)["files"]


def said(file, code):
    return " ".join(each["message"] for each in file["remarks"] if each["code"] == code)


def test_files_that_cannot_be_compiled():
    causes = {
        write("binary.c", b"\x7fELF\2\1\1\0" + bytes(range(256)) * 8): "binary or UTF-16",
        write("marked.c", AXPY.encode("utf-16")): "binary or UTF-16",
        write("unmarked.c", AXPY.encode("utf-16-be")): "binary or UTF-16",
        write("missing.c", '#include "absent.h"\n'): "'absent.h' file not found",
        write("self.c", '#include "self.c"\n#include "self.c"\n'): "#include nested too deeply",
    }
    huge = write("huge.c", AXPY)
    os.truncate(huge, 400 * LARGEST_FILE)
    *bad, too_large, good = reports([*causes, huge, write("good.c", AXPY)], status=2)
    for file, cause in zip(bad, causes.values(), strict=True):
        assert cause in said(file, "compile-error")
    assert "larger than 16 MB" in said(too_large, "too-complex")
    assert good["loops"][0]["verdict"] == "conditional"
    assert "larger than 16 MB" in scoplens("fix", huge, "--action=simd", status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="the limit needs prlimit")
def test_a_file_for_which_clang_needs_too_much_memory():
    greedy = write("greedy.c", "int table[1 << 29] = {[(1 << 29) - 2] = 1};")
    bad, good = reports([greedy, write("good.c", AXPY)], status=2)
    assert "more than 2,048 MB of memory" in said(bad, "too-complex")
    assert good["loops"][0]["verdict"] == "conditional"


def test_a_file_on_which_clang_hangs(tmp_path):
    clang = script(tmp_path / "clang-19", "echo $$ >> started; exec sleep 600")
    started = write("started", "")
    impatient = "from scoplens import limits; limits.CLANG_SECONDS = 0.2"
    (file,) = reports([write("a.c", AXPY), "--clang", clang], status=2, after=impatient)
    assert "did not finish within 0.2 seconds" in said(file, "too-complex")
    assert all(map(is_gone, started.read_text().split()))


def test_monsters_leave_the_rest_of_the_file_standing():
    def repeated(count, text, between="\n"):
        return between.join(text.replace("#", str(number)) for number in range(count))

    bodies = {
        "more than 24 loops deep": repeated(39, "for (int j# = 0; j# < n; j#++)") + " a[i]++;",
        "more than 2,000 statements": repeated(3000, "a[3000 * i + #] = i;"),
        "more than 100 terms": f"a[{repeated(101, 'i / 1#', '+')}] = 0;",
        "more than 9 times": f"a[{repeated(10, 'i / 1#', '+')}] = 0;",
        "more than 400 parameters": repeated(401, "a[i + b[#]] = 0;"),
        "more than 1,500,000 operations": repeated(135, "a[10000 * i + i % 2#] = 0;"),
        "more than 500 loops": repeated(500, "while (*b);"),
        "more than 200,000 instructions": repeated(25_100, "n = ~~~~~~n;"),
    }
    text = "".join(
        f"void f{n}(int n, int *a, int *b) {{\nfor (int i = 0; i < n; i++) {{\n{body}\n}} }}\n"
        for n, body in enumerate([*bodies.values(), f"a[{repeated(3000, 'i', '+')}] = 0;"])
    )
    (file,) = reports([write("monsters.c", text + AXPY)], status=0)
    by_function = groupby(file["loops"], lambda loop: loop["function"])
    *monsters, long_sum, axpy = (next(loops) for _, loops in by_function)
    for loop, limit in zip(monsters, bodies, strict=True):
        assert (loop["verdict"], loop["cause"]) == ("unknown", "too-complex")
        assert limit in loop["summary"]
        assert limit in said(file, "too-complex")
    assert (long_sum["verdict"], axpy["verdict"]) == ("parallel", "conditional")
