"""A file gets the sizes, types and macros of its build's compiler, or is refused."""

import json

import pytest

from scoplens.api import analyze
from scoplens.toolchain.flags import STAND_IN_HEADERS
from tests.cli.command import AXPY, write
from tests.project.resolving import compile_errors, database, flags, resolved, source_at

FACTS = """\
#include <stdint.h>
enum e { A };
struct s { char c; short h; };
#define IS(a, b) __builtin_types_compatible_p(a, b)
_Static_assert(FACT, "");
"""


def errors(command, text, *given):
    database(".", {"a.c": f"{command} -c a.c"})
    write("a.c", text)
    return compile_errors("a.c", *given)


@pytest.mark.parametrize(
    ("command", "fact"),
    [
        ("arm-none-eabi-gcc -mcpu=cortex-m4", "sizeof(enum e) == 1 && IS(int32_t, long)"),
        ("arm-none-eabi-gcc", "IS(uint_fast8_t, unsigned) && UINT_FAST16_MAX == UINT32_MAX"),
        ("arm-none-eabi-gcc -fno-short-enums", "sizeof(enum e) == 4"),
        ("arm-none-eabi-gcc -mabi=aapcs-linux", "sizeof(enum e) == 4"),
        ("clang --target=arm-none-eabi", "sizeof(enum e) == 4 && IS(int32_t, int)"),
        ("arm-linux-gnueabihf-gcc -ffreestanding", "sizeof(enum e) == 4 && IS(int32_t, int)"),
        ("riscv64-unknown-elf-gcc", "IS(int32_t, int) && IS(int_fast8_t, int)"),
        (
            "riscv64-unknown-elf-gcc -march=rv32imc_xvendor",
            "sizeof(long) == 4 && IS(int32_t, long)",
        ),
        ("riscv-none-elf-gcc", "sizeof(void *) == 4"),
        ("avr-gcc -mmcu=atmega328p -ffreestanding -funsigned-bitfields", "sizeof(struct s) == 3"),
        ("x86_64-pc-linux-gnu-gcc -ffreestanding", "IS(int_fast16_t, long)"),
        (
            "x86_64-pc-linux-gnu-gcc -m32 -ffreestanding",
            "IS(int_fast16_t, int) && sizeof(long) == 4",
        ),
        ("musl-gcc", "sizeof(int) == 4"),
    ],
)
def test_what_is_modelled(command, fact):
    assert errors(command, FACTS, f"-DFACT={fact}") == []


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("xtensa-esp32-elf-gcc -mlongcalls", AXPY, "'xtensa-esp32-elf-gcc'"),
        ("ccache /opt/bin/tricore-gcc", AXPY, "'tricore-gcc'"),
        ("msp430-elf-gcc", AXPY, "'msp430-elf-gcc'"),
        ("m68k-linux-gnu-cc", AXPY, "'m68k-linux-gnu-cc'"),
        ("sdcc -mmcs51", AXPY, "'sdcc'"),
        ("avr-gcc -mint8", AXPY, "'-mint8'"),
        ("avr-gcc", "long double x;", "'long double'"),
        ("avr-gcc", "struct s { char c; _Alignas(2) char d; };", "a stated alignment"),
        ("gcc -m96bit-long-double", AXPY, "'-m96bit-long-double'"),
        ("gcc -fsso-struct=big-endian", AXPY, "'-fsso-struct=big-endian'"),
        ("gcc -funsigned-bitfields", "struct s { int k : 3; };", "'-funsigned-bitfields'"),
    ],
)
def test_what_is_refused(command, text, cause):
    (error,) = errors(command, text)
    assert cause in error
    assert "cannot be analysed" in error


def test_the_user_may_name_a_target_with_the_same_sizes():
    assert errors("xtensa-esp32-elf-gcc", AXPY, "--target=riscv32-unknown-elf") == []


@pytest.mark.parametrize(
    ("command", "date"),
    [
        ("gcc -fopenmp", 201511),
        ("gcc-16 -fopenmp", 202111),
        ("clang-14 -fopenmp", 201811),
        ("clang -Xclang -fopenmp", 202011),
        ("cc -Xpreprocessor -fopenmp", 202011),
        ("clang -fopenmp -fopenmp-version=45", 201511),
    ],
)
def test_the_version_of_openmp(command, date):
    text = f'#include <omp.h>\n_Static_assert(_OPENMP == {date}, "");'
    assert errors(command, text) == []


def test_the_stand_in_header_has_the_names_of_openmp_5():
    text = f"""\
    #include "{STAND_IN_HEADERS}/omp.h"
    omp_alloctrait_t traits[] = {{{{omp_atk_alignment, 64}}}};
    void *f(void) {{ return omp_alloc(8, omp_init_allocator(omp_high_bw_mem_space, 1, traits)); }}
    _Static_assert(sizeof(omp_allocator_handle_t) == sizeof(void *), "");
    omp_interop_t none = omp_interop_none;
    long g(void) {{ return omp_get_interop_int(none, omp_ipr_fr_id, 0) == omp_ifr_hip; }}
    int h(void) {{ return omp_control_tool(4, 0, 0) == omp_control_tool_notool; }}
    """
    assert errors("gcc -fopenmp", text) == []


def test_the_front_ends_own_command_counts_only_if_there_is_no_other():
    inner = "clang -cc1 -triple i386-pc-linux-gnu -target-feature +sse2 -relaxed-aliasing -DA"
    entries = [("a.c", inner), ("a.c", "cc -DA"), ("b.c", inner)]
    listed = [{"directory": ".", "file": file, "command": command} for file, command in entries]
    write("compile_commands.json", json.dumps(listed))
    assert flags("a.c") == "-DA"
    assert flags("b.c").endswith("--target=i386-pc-linux-gnu -msse2 -fno-strict-aliasing -DA")


@pytest.mark.parametrize(
    "statement",
    [
        '#pragma GCC optimize("O2", "no-strict-aliasing")',
        '#ifndef __clang__\n#pragma GCC optimize "-fno-strict-aliasing"\n#endif',
        '__attribute__((__optimize__("O3,no-strict-aliasing")))',
        '#include "loose.h"\nLOOSE',
    ],
)
def test_a_flag_that_the_text_states_counts(statement):
    write("loose.h", '#define LOOSE _Pragma("GCC optimize(\\"no-strict-aliasing\\")")\n')
    code = "void f(int n, float *a, int *b) { for (int i = 0; i < n; i++) a[i] = b[i + 1]; }\n"
    verdicts = []
    for text in (code, f"{statement}\n{code}"):
        write("a.c", text)
        verdicts += (e.verdict for e in analyze(source_at("a.c"), resolved("a.c").options).loops)
    assert verdicts == ["parallel", "conditional"]
