"""`fixed` rejects a wrong fix even if it is given no calls."""

import pytest

from tests.fixes import checking


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("void f(int n, float *a) { for (int i = 0; i < n; i++) a[i] /= 2; }", "i = 0", "i = 1"),
        ("int n, a[99]; void f(void) { for (int i = 0; i < n; i++) a[i] = i; }", "<", "<="),
        ("int f(int n, int **a) { int s = 0; while (n--) s += a[n][0]; return s; }", "[0]", "[1]"),
    ],
    ids=["array", "globals", "value"],
)
def test_a_changed_result_is_noticed(monkeypatch, text, right, wrong):
    result = text.replace(right, wrong)
    monkeypatch.setattr(checking, "_changed", lambda *_, **__: result.encode())
    with pytest.raises(AssertionError) as failure:
        checking.fixed("simd", text)
    assert str(failure.value).startswith(result)
