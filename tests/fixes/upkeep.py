"""Makes, edits and maintains fixes through the public functions."""

from pathlib import Path

from scoplens.results.changes import Action, FixRequest
from scoplens.results.inputs import Options, Source
from scoplens.results.places import Position, Span
from scoplens.syntax.edits import apply_edits
from tests import engine
from tests.fixes.checking import source_of


def change(action, text, *, flags=(), path=None, promise=False, **request):
    source = Source(Path(path or "case.c"), source_of(text).text)
    options = Options(flags=tuple(flags), assume_no_overlap=promise)
    made = engine.fix(source, options, FixRequest(Action(action), **request))
    assert apply_edits(source.text, made.edits) == made.text
    return made


def made(actions, text, *, min_work=0, **request):
    """The bytes after each of the actions in turn."""
    for action in actions.split():
        result = change(action, text, min_work=min_work, **request)
        assert result.edits, (action, result.notes)
        text = result.text
    return text


def stale(text, *, flags=(), path=None):
    """The messages of the warnings."""
    source = Source(Path(path or "case.c"), source_of(text).text)
    report = engine.analyze(source, Options(flags=tuple(flags)))
    assert report.compiles, report.remarks
    return [each.message for each in report.stale_fixes]


def edit(text, old, new, *, copy="every"):
    """In the `first` place that has the old text, in the `last`, or in `every` one."""
    old, new = old.encode(), new.encode()
    assert old in text, text.decode(errors="replace")
    if copy == "last":
        return new.join(text.rsplit(old, 1))
    return text.replace(old, new, 1 if copy == "first" else -1)


def line_of(text, part):
    return text[: text.index(part.encode())].count(b"\n") + 1


def titles(text, part):
    place = Span.at(Position(line_of(text, part), 1))
    return [each.title for each in engine.offers(source_of(text), Options(), place)]
