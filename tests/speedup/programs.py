"""Small projects, and requests to speed them up."""

from contextlib import contextmanager
from pathlib import Path

from scoplens.measure.scratch import open_scratch
from scoplens.results.speedups import SpeedupRequest
from scoplens.speedup.budget import TimeBudget
from scoplens.speedup.copying import check_commands, copy_project
from scoplens.speedup.workload import ProgramWorkload
from tests.cli.command import write

BUILD = "gcc -O2 -g -fopenmp *.c -o program"
HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }\n'


def request(build=BUILD, run="./program", **others):
    settings = {"folder": Path.cwd(), "root": Path.cwd(), "budget": 600, "time_limit": 600}
    return SpeedupRequest(build, run, **settings | others)


@contextmanager
def workload(asked):
    check_commands(asked)
    with open_scratch(asked.time_limit) as scratch:
        copy = copy_project(asked, scratch.folder)
        yield ProgramWorkload(asked, scratch, copy, TimeBudget(asked.budget, lambda _: None))


def contents(folder):
    """All that a change of the project would show in."""
    return {
        each: (each.lstat().st_mtime_ns, each.is_file() and each.read_bytes())
        for each in Path(folder).rglob("*")
    }


def write_columns():
    """A walk down columns, which `optimize` makes some ten times as fast on one thread."""
    write(
        "Makefile",
        "CFLAGS = -O2 -g -fopenmp -ffp-contract=off -Iinclude -DBYTE='unsigned char'\n"
        "program: main.o src/sums.o\n\t$(CC) -fopenmp $^ -o $@\n",
    )
    write("include/sums.h", "void sums(int n, int m, const BYTE *a, BYTE *sum);\n")
    write(
        "src/sums.c",
        """\
#include "sums.h"
void sums(int n, int m, const BYTE *a, BYTE *sum) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++)
      sum[j] ^= a[i * m + j];
}
""",
    )
    write(
        "main.c",
        """\
#include <stdio.h>
#include <time.h>
#include "sums.h"
static BYTE a[1024 * 1024], sum[1024];
int main(void) {
  for (int i = 0; i < 1024; i++)
    a[i * 1024 + i * i % 1024] = i;
  for (int step = 0; step < 75; step++)
    sums(1024, 1024, a, sum);
  printf("took %ld\\n", (long)clock());
  FILE *out = fopen("sum.bin", "ab");
  fwrite(sum, 1, sizeof sum, out);
  return fclose(out);
}
""",
    )
