"""What the flags say about the build, beyond what reaches clang."""

import pytest

from scoplens.toolchain.flags import dialect


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", False),
        ("-march=native", True),
        ("-march=nehalem", False),
        ("-march=nehalem -mfma", True),
        ("-march=x86-64-v3 -std=c11", False),
        ("-march=x86-64-v3 -std=c11 -ffp-contract=fast", True),
        ("-march=x86-64-v3 -std=c11 -Ofast --compiler=gcc", True),
        ("-mfma -ffp-contract=off", False),
        ("-mfma -ffp-contract=on --compiler=gcc-14", False),
        ("-mfma --compiler=clang-19", False),
        ("-mfma --compiler=clang -ffast-math", True),
        ("-mfma --compiler=clang -ffast-math -ffp-contract=off", False),
        ("-mfma --compiler=clang -ffp-contract=fast", True),
        ("--target=aarch64-linux-gnu", True),
        ("--target=arm-none-eabi -mfloat-abi=soft", False),
    ],
)
def test_fusing_across_statements(flags, expected):
    assert dialect(["--target=x86_64-linux-gnu", *flags.split()]).contracts is expected


@pytest.mark.parametrize(
    ("flags", "name", "state"),
    [
        ("-Werror", "shadow", "off"),
        ("-Wall -Wextra -Werror", "shadow", "off"),
        ("-Wshadow", "shadow", "on"),
        ("-Werror -Wshadow=local", "shadow", "error"),
        ("-Werror=shadow", "shadow", "error"),
        ("-Werror=shadow -Wno-error", "shadow", "error"),
        ("-Werror=shadow -Wno-shadow", "shadow", "off"),
        ("-Wshadow -Wno-error=shadow -Werror", "shadow", "on"),
        ("-Wshadow -Werror -Wno-error", "shadow", "on"),
        ("-w -Werror=shadow", "shadow", "off"),
        ("-Weverything -Werror", "shadow", "error"),
        ("-Wall -Werror", "unknown-pragmas", "error"),
        ("-Werror=all", "unused-variable", "error"),
        ("-Wall -Wno-unused", "unused-variable", "off"),
        ("-Wall -Wno-unknown-pragmas -Werror", "unknown-pragmas", "off"),
        ("-Wno-unknown-pragmas -Wall --compiler=gcc", "unknown-pragmas", "off"),
        ("-Wno-unknown-pragmas -Wall --compiler=clang", "unknown-pragmas", "on"),
        ("-Wno-unknown-pragmas -Wall", "unknown-pragmas", "on"),
        ("-W", "sign-compare", "on"),
        ("-pedantic-errors", "pedantic", "error"),
        ("-Werror", "discarded-qualifiers", "error"),
    ],
)
def test_warnings(flags, name, state):
    warnings = dialect(flags.split()).warnings
    assert (warnings.is_on(name), warnings.is_error(name)) == (state != "off", state == "error")


def test_simd_alone_is_not_openmp():
    language = dialect(["-fopenmp-simd", "-ffp-contract=on"])
    assert (language.openmp, language.openmp_simd, language.fp_contract) == (False, True, "on")
