"""Rules of docs/architecture.md that no linter holds."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def modules(package):
    return {path: ast.parse(path.read_text()) for path in (ROOT / package).rglob("*.py")}


def type_names(module):
    for node in module.body:
        match node:
            case ast.Assign(value=ast.Call(func=ast.Name("TypeVar"))):
                continue
            case ast.ClassDef(name) | ast.Assign(targets=[ast.Name(name)]):
                if name.lstrip("_")[:1].isupper() and not name.isupper():
                    yield name.lstrip("_")


def test_no_type_name_means_two_things():
    counts = Counter(name for each in modules("engine").values() for name in type_names(each))
    assert counts["Scop"] == 1
    assert [name for name, count in counts.items() if count > 1] == []


def keeps_state(module):
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    for node in (*module.body, *(member for each in classes for member in each.body)):
        decorators = map(ast.unparse, getattr(node, "decorator_list", ()))
        if any(each.split("(")[0].endswith("cache") for each in decorators):
            return True
    values = (node.value for node in module.body if isinstance(node, ast.Assign | ast.AnnAssign))
    is_empty = any(each and ast.unparse(each) in ("{}", "[]", "set()") for each in values)
    return is_empty or any(isinstance(node, ast.Global) for node in ast.walk(module))


def test_no_module_keeps_a_cache_or_other_state():
    assert keeps_state(ast.parse("@lru_cache(maxsize=1)\ndef f(): pass"))
    found = modules("engine") | modules("server")
    assert [path.name for path, module in found.items() if keeps_state(module)] == []
