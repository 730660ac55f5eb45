from hypothesis import given
from hypothesis import strategies as st

from scoplens.results.changes import Edit, edits_between

TEXT = st.lists(st.sampled_from([b"a", b"b", b"\n", b"\r\n", b"\r", b"\f"])).map(b"".join)


@given(TEXT, TEXT)
def test_the_edits_lead_from_one_text_to_the_other(before, after):
    text = before
    for edit in reversed(edits_between(before, after)):
        text = text[: edit.start] + edit.text + text[edit.end :]
    assert text == after


def test_unchanged_lines_are_left_alone():
    assert edits_between(b"a\nb\nc\n", b"a\nx\nb\nc\n") == (Edit(2, 2, b"x\n"),)
