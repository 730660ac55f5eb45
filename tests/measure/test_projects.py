"""Callees in other files give the inputs their sizes, and are linked."""

import pytest

from scoplens.measure.driver import measure
from scoplens.results.changes import Action
from scoplens.results.inputs import ScoplensError
from scoplens.results.measurements import MeasureRequest
from tests.points_to.projects import project

FILES = {
    "grid.c": """#include "row.h"
void smooth(int rows, int width, float *grid) {
  note(rows);
  for (int r = 0; r < rows; r++)
    blend(grid + (long)r * width, width);
}""",
    "row.h": "extern float bias; void blend(float *, int), note(int);",
    "row.c": """#include "row.h"
extern const float weights[2];
static float half(float x) { return x * weights[1]; }
void blend(float *row, int width) {
  for (int x = 1; x < width; x++) row[x] = half(row[x - 1] + row[x]) + bias;
}""",
    "note.c": "static int half;\nvoid note(int n) { half = n / 2; }\nfloat bias;",
    "weights.c": "const float weights[2] = {1, 0.5f};\nint main(void) {}",
}
SIZES = (("rows", 50), ("width", 2000))


def measured(folder, files):
    request = MeasureRequest(4, action=Action.PARALLELIZE, min_work=0, parameters=SIZES)
    return measure(project(folder, FILES | files), request)


def test_a_function_is_measured_with_its_callees(tmp_path):
    measurement = measured(tmp_path, {})
    assert measurement.differing == ()
    assert 400_000 <= measurement.data_bytes < 401_000


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"quiet.c": "void note(int n) {}"}, "uses 'note', and both note.c and quiet.c define it"),
        ({"note.c": "static int *log; void note(int n) { *log = n; }"}, "pointer 'note.c::log'"),
    ],
)
def test_what_keeps_a_callee_from_running_is_named(tmp_path, files, reason):
    with pytest.raises(ScoplensError, match=reason):
        measured(tmp_path, files)
