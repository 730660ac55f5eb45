"""Reads the YAML of `.scoplens.yaml`, and holds it against `schema.json`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from jsonschema import Draft202012Validator, ValidationError

from scoplens.results.inputs import ScoplensError

SCHEMA = Path(__file__).with_name("schema.json")

_KINDS = {
    "array": "a list, such as [a, b]",
    "boolean": "true or false",
    "object": "a set of 'key: value' lines",
    "string": "text",
}


class _Mistake(NamedTuple):
    line: int
    message: str


def read_valid(path: Path, text: str) -> dict[str, Any]:
    """The file's data. The error has one line for each fault."""
    try:
        faults = list(_aliases(text))
        if not faults:
            data, root = yaml.safe_load(text), yaml.compose(text, yaml.SafeLoader)
            data = {} if data is None else data
            faults = [*_repeated_keys(root), *_violations(data, root)]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = (
            " Put a pattern that starts with * in quotes." if "alias" in str(error.context) else ""
        )
        faults = [_Mistake(line, f"This is not YAML: {error.problem}.{hint}")]
    except yaml.YAMLError:
        faults = [_Mistake(1, "This is not text in UTF-8.")]
    except (ValueError, RecursionError) as error:
        faults = [_Mistake(1, f"This cannot be read: {error}.")]
    if faults:
        raise ScoplensError("\n".join(f"{path}:{line}: {say}" for line, say in sorted(faults)))
    return dict(data)


def _aliases(text: str) -> Iterator[_Mistake]:
    # A few lines of aliases can stand for gigabytes, which a message would then spell out.
    for token in yaml.scan(text, yaml.SafeLoader):
        if isinstance(token, yaml.AliasToken):
            yield _Mistake(_line(token), "Aliases are not supported. Put a * in quotes.")


def _repeated_keys(node: yaml.Node | None) -> Iterator[_Mistake]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _repeated_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                yield _Mistake(_line(key), f"The key '{key.value}' is given twice.")
            seen.add(key.value)
            yield from _repeated_keys(value)


def _violations(data: object, root: yaml.Node | None) -> Iterator[_Mistake]:
    validator = Draft202012Validator(json.loads(SCHEMA.read_bytes()))
    errors = list(validator.iter_errors(data))
    # The rest of a file in a later format may well be right.
    for error in [each for each in errors if list(each.path) == ["version"]] or errors:
        if error.validator == "additionalProperties" and isinstance(error.schema, dict):
            valid = error.schema["properties"]
            for key in (key for key in error.instance if key not in valid):
                message = f"There is no key '{key}'. Did you mean '{_nearest(key, valid)}'?"
                yield _Mistake(_line_of(root, [*error.path, key]), message)
        else:
            yield _Mistake(_line_of(root, error.path), _explained(error))


def _explained(error: ValidationError) -> str:
    key = next((part for part in reversed(error.path) if isinstance(part, str)), None)
    subject = "The file" if key is None else f"'{key}'"
    if error.path and isinstance(error.path[-1], int):
        subject = f"An item of {subject}"
    match error.validator, error.validator_value:
        case _ if error.instance is None:
            return f"{subject} has no value. Give it one, or remove it."
        case "required", ["version"]:
            return "The file must state its format, with the line 'version: 1'."
        case "required", [missing]:
            return f"{subject} needs the key '{missing}'."
        case "enum", _ if key == "version" and not isinstance(error.instance, int):
            return "'version' must be the number 1, without quotes."
        case "enum", _ if key == "version":
            return f"This scoplens reads version 1 of the format, not {error.instance!r}."
        case "enum", [*valid]:
            nearest = _nearest(error.instance, valid)
            return f"{subject} cannot be '{error.instance}'. Did you mean '{nearest}'?"
        case "type", str(kind):
            return f"{subject} must be {_KINDS[kind]}."
        case "not", _:
            return f"'{error.instance}' holds several flags. Give each as an item of its own."
        case "minLength", _:
            return f"{subject} must not be empty."
    return f"{subject}: {error.message}."


def _nearest(word: object, valid: Iterable[str]) -> str:
    return get_close_matches(str(word).lower(), list(valid), 1, 0)[0]


def _line_of(node: yaml.Node | None, path: Iterable[object]) -> int:
    """The line of the last key or item on the path."""
    line = 1
    for part in path:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            line = _line(node := node.value[part])
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == str(part):
                    line, node = _line(key), value
    return line


def _line(marked: yaml.Node | yaml.AliasToken) -> int:
    return int(marked.start_mark.line) + 1
