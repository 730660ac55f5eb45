"""A small project with a callgrind file in which every cost is chosen."""

from pathlib import Path

from scoplens.profiling.recording import convert
from scoplens.profiling.stored import PROFILE, rendered_profile

KERNELS = """\
void clear(int n, double a[n][n]) {
  for (int c = 0; c < n; c++)
    for (int d = 0; d < n; d++)
      a[c][d] = 0;
}

void scale(int n, double a[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] *= 2;
}

void scatter(int n, double *restrict out, const int *to) {
  for (int s = 0; s < n; s++)
    out[to[s]] = s;
}

void prefix(int n, double *a) {
  for (int p = 1; p < n; p++)
    a[p] += a[p - 1];
}
"""
STEPS = """\
void scale(int n, double a[n][n]), scatter(int, double *, const int *), report(void);
void steps(int n, double a[n][n], const int *to) {
  for (int t = 0; t < 10; t++) {
    scale(n, a);
    scatter(n, a[0], to);
    report();
  }
}
"""
IDLE = """\
void count(int n, const int *a, int total) {
  #pragma omp parallel for
  for (int i = 0; i < n; i++)
    total += a[i];
}
void copy(int n, int *restrict a, const int *b) {
  for (int i = 0; i < n; i++)
    a[i] = b[i];
}
"""
CALLGRIND = """\
events: Ir
fl=(1) kernels.c
fn=(1) clear
4 5
fn=(2) scale
8 10
+2 590
fn=(3) scatter
15 300
fn=(4) prefix
20 90
fl=(2) steps.c
fn=(5) steps
3 5
cfi=(1)
cfn=(2)
calls=10 7
+1 600
cfi=(1)
cfn=(3)
calls=10 13
5 300
"""
FILES = {"kernels.c": KERNELS, "steps.c": STEPS, "idle.c": IDLE, "run.out": CALLGRIND}


def profile_of(folder, files=FILES):
    for name, text in files.items():
        Path(folder, name).write_text(text)
    return convert(folder / "run.out", folder).profile


def store(folder, files=FILES):
    """Puts the profile into its default place, in one step."""
    draft = folder / ".draft"
    draft.write_text(rendered_profile(profile_of(folder, files), folder / PROFILE))
    return draft.replace(folder / PROFILE)
