from pathlib import Path

import pytest

from scoplens.results.inputs import Options, Source
from scoplens.toolchain.flags import dialect
from scoplens.toolchain.ways import ways_of
from tests.engine import unit_of


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ('#pragma GCC optimize ("wrapv")', "wraps", True),
        ('#pragma GCC optimize ("no-wrapv")', "wraps", False),
        ('[[gnu::optimize("-fno-strict-overflow")]] void f(void);', "wraps", True),
        ('#pragma GCC optimize ("O3")', "reassociates", True),
        ('#pragma GCC optimize ("no-fast-math")', "reassociates", False),
        ("#pragma clang fp reassociate(off)", "reassociates", False),
        ('#pragma GCC target ("sse4.2")', "contracts", False),
        ('__attribute__((target("avx2,fma"))) void f(void);', "contracts", True),
    ],
)
def test_what_the_text_says_about_its_flags(text, field, expected):
    options = Options(flags=("--target=x86_64-linux-gnu", "-ffast-math"))
    (way,) = ways_of(unit_of(Source(Path("a.c"), text.encode()), options)).options
    assert getattr(dialect(way.flags), field) is expected


def test_a_header_whose_name_clang_escapes_is_read(tmp_path):
    folder = tmp_path / "back\\slash"
    folder.mkdir()
    (folder / "flags.h").write_text('#pragma GCC optimize ("wrapv")\n')
    source = Source(tmp_path / "a.c", b'#include "flags.h"\n')
    (way,) = ways_of(unit_of(source, Options(flags=(f"-I{folder}",)))).options
    assert dialect(way.flags).wraps
