"""The index of a project's files."""

import json

import pytest

from scoplens.project.disk import Disk
from scoplens.project.index import index_of, units_of
from scoplens.project.resolution import Given, resolve
from scoplens.project.symbols import FileKind, read_symbols
from scoplens.results.inputs import Options, Source
from scoplens.workspace import Workspace


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def unit_of(path, *flags, workspace=None, revision=0):
    workspace = workspace or Workspace()
    source, given = Source(path, path.read_bytes(), revision), Given("", Options(flags=flags))
    return workspace.unit(source, resolve(source, given, Disk(workspace)).options)


@pytest.mark.parametrize(
    ("text", "linkages"),
    [
        ("int f(int x) { return x; }", ["external"]),
        ("int f(int x); int g(void) { if (f(1)) { return f(2); } }", []),
        ("int f(size) NOTHROW;\nint g(void) {}", []),
        ('/* int f(void) {} */ char *s = "int f(void) {}";', []),
        ("static inline int\nf(void) {}", ["static"]),
        ("static int g; inline int f(void) {}", ["inline"]),
        ("__attribute__((weak)) int f(void) {}", ["weak"]),
        ("#pragma weak f\nint f(void) {}", ["external", "weak"]),
        ("#if A\nint f(void) { if (a) {\n#else\nint f(void) {\n#endif\n}", ["external"] * 2),
        ("int f(a, b) int a; char *b; { return a; }", ["external"]),
        ("GLOBAL(void)\nf(int (*g)(int), int a[]) {}", ["external"]),
        ("int (*f(int n))[4] {}", ["external"]),
        ("int NAME(f)(void) {}", ["external"]),
        ("DEFINE_HOOK(f, 3)", ["indirect"]),
        ("#define MAKE(T) \\\n T f(T x) \\\n { return x; }", ["indirect"]),
        ('int f(int) __attribute__((alias("g")));', ["indirect"]),
    ],
)
def test_definitions_are_found_with_their_linkage(text, linkages):
    found = read_symbols(text.encode(), FileKind.SOURCE).definitions
    assert [linkage for name, linkage, _ in found if name == "f"] == linkages


def test_the_index_knows_who_defines_and_who_mentions(tmp_path):
    files = {
        "Makefile": "",
        "main.c": "int f(void);\nint main(void) { return f(); }",
        "lib/f.c": "\nint f(void) { return 1; }\n#ifdef TEST\nint main(void) {}\n#endif\n",
        "lib/fast.S": ".globl _f\n_f: ret",
        "other.c": "// f\nint ff;",
    }
    write(tmp_path, files)
    index = index_of(unit_of(tmp_path / "main.c"))
    defined = [(each.path.name, each.line, each.linkage) for each in index.definitions("f")]
    assert defined == [("f.c", 2, "external"), ("fast.S", 0, "indirect")]
    assert [each.name for each in index.mentioning("f")] == ["f.c", "main.c"]
    assert [each.name for each in index.files if index.is_program(each)] == ["main.c"]


def test_files_that_merely_share_a_folder_are_no_project(tmp_path):
    (tmp_path / ".git").rmdir()
    write(tmp_path, {"a.c": "", "b.c": "int f(void) {}"})
    unit = unit_of(tmp_path / "a.c")
    assert unit.options.project is None
    assert not index_of(unit).files


def test_a_repository_of_dotfiles_does_not_make_a_project_of_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path, {".git/HEAD": "", "a.c": "", "code/b.c": ""})
    assert unit_of(tmp_path / "a.c").options.project is None


def test_another_file_has_the_flags_of_each_of_its_builds(tmp_path):
    commands = [("a.c", "-DA"), ("b.c", "-DB=1"), ("b.c", "-DB=2")]
    entries = [{"directory": ".", "file": f, "arguments": ["cc", e, f]} for f, e in commands]
    write(tmp_path, {"a.c": "", "b.c": "", "compile_commands.json": json.dumps(entries)})
    units = units_of(unit_of(tmp_path / "a.c", "-DGIVEN"), tmp_path / "b.c")
    macros = [[flag for flag in e.options.flags if flag.startswith("-D")] for e in units]
    assert macros == [["-DB=1", "-DGIVEN"], ["-DB=2", "-DGIVEN"]]


def test_no_cache_hides_a_change(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    root, kept = tmp_path / "project", Workspace(disk_cache=True)
    write(root, {"Makefile": "", "a.c": ""})
    for revision, name in enumerate(("f", "other", "f")):
        write(root, {"b.c": f"int {name}(void) {{}}"})
        for workspace in (kept, Workspace(disk_cache=True)):
            index = index_of(unit_of(root / "a.c", workspace=workspace, revision=revision))
            assert len(index.definitions("f")) == (name == "f")
