from scoplens.syntax.extents import function_ranges
from scoplens.syntax.text import Text


def test_functions_are_found_among_conditionals_literals_and_comments():
    first = "static int\nf(int a) {\n#if A\n if (a) {\n#else\n if (!a) {\n#endif\n } /* } */ }"
    second = "void g(void) { puts(\"{\"); putchar('}'); }"
    parts = ['#ifdef __cplusplus\nextern "C" {\n#endif', first, "int x; // {", second, "}"]
    text = Text("\n".join(parts).encode())
    assert [text[each] for each in function_ranges(text)] == [first, second]
