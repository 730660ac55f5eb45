import pytest

from scoplens.results.inputs import Options, Source
from scoplens.results.places import Position, Span
from scoplens.results.reports import Code, Severity
from scoplens.toolchain.compiling import emit_ir
from tests.engine import unit_of


@pytest.fixture
def errors_of(each_clang, tmp_path):
    def compile_text(text, *flags):
        compiled = emit_ir(unit_of(Source(tmp_path / "file.c", text), Options(each_clang, flags)))
        assert compiled.ir is None
        assert {(e.code, e.severity) for e in compiled.errors} == {
            (Code.COMPILE_ERROR, Severity.ERROR)
        }
        return compiled.errors

    return compile_text


def span(line, first, last):
    return Span(Position(line, first), Position(line, last))


def test_an_error_covers_its_token_in_bytes(errors_of):
    (error,) = errors_of("int f(void) {\r\n\t/* é */ return missing + 1;\r\n}".encode())
    assert error.message == "use of undeclared identifier 'missing'"
    assert error.span == span(2, 18, 25)


def test_an_error_reaches_to_the_end_of_clangs_range(errors_of):
    (error,) = errors_of(b"int f(int *p) { return p * (p + 1); }")
    assert error.span == span(1, 26, 35)


def test_notes_are_related_locations(errors_of):
    (error,) = errors_of(b"int twice = 1;\nint twice = 2;")
    assert error.span == span(2, 5, 10)
    assert [(note.span, note.path) for note in error.related] == [(span(1, 5, 10), None)]


def test_errors_in_headers_stand_at_the_include(errors_of, tmp_path):
    (tmp_path / "outer.h").write_text('\n\n\n#include "inner.h"\n#error third')
    (tmp_path / "inner.h").write_text("#error first\n#error second")
    (tmp_path / "other.h").write_text("#error fourth")
    errors = errors_of(b'\n  #include "outer.h"\n#include "other.h"\n')
    assert [(e.span, e.related[0].path, e.related[0].span.start.line) for e in errors] == [
        (span(2, 3, 21), str(tmp_path / "inner.h"), 1),
        (span(2, 3, 21), str(tmp_path / "inner.h"), 2),
        (span(2, 3, 21), str(tmp_path / "outer.h"), 5),
        (span(3, 1, 19), str(tmp_path / "other.h"), 1),
    ]
    assert errors[0].message == "in an included file: first"


def test_a_missing_header(errors_of):
    (error,) = errors_of(b'#include "absent.h"\n')
    assert (error.message, error.span) == ("'absent.h' file not found", span(1, 10, 20))


@pytest.mark.parametrize("ending", [b"void g(void) {", b"const", b"/* open", b"#if 1"])
def test_a_half_written_end_is_reported_within_the_buffer(errors_of, ending):
    errors = errors_of(b"static void f(void) {}\n" + ending)
    assert {error.span.start.line for error in errors} == {2}


def test_a_bad_flag_stands_at_the_start(errors_of):
    (error,) = errors_of(b"int x;", "-std=c5")
    assert "'-std=c5'" in error.message
    assert error.span == span(1, 1, 1)


def test_a_message_that_looks_like_a_place(errors_of):
    (error,) = errors_of(b"\n#error a.c:9:9: note: b")
    assert (error.message, error.span.start.line) == ("a.c:9:9: note: b", 2)


def test_messages_name_the_file(errors_of):
    (error,) = errors_of(b"struct { int a; } s; int f(void) { return s.b; }")
    assert "file.c:1:1" in error.message


def test_text_that_is_not_c_gives_messages_that_can_be_encoded(errors_of):
    assert "UTF-16" in errors_of("int x;".encode("utf-16"))[0].message
    for error in errors_of(b'#include "caf\xe9.h"\n') + errors_of(bytes(range(256)) * 4):
        assert error.message.encode()
