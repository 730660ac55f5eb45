"""Splits C text into tokens, and expands macros, enumerators and typedefs."""

import re
from typing import NamedTuple


class Unreadable(Exception):
    """The text is not in the subset of C that the interpreter knows."""


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int
    line: int


_TOKEN = re.compile(
    r"""(?P<newline>\n)
      | (?P<skip>[ \t]+ | //[^\n]* | /\*[\s\S]*?\*/ | \#include[^\n]* | extern\b[^\n]*)
      | (?P<define>(?:\#define|enum|typedef)\b[^\n]*)
      | (?P<conditional>\#(?:ifn?def|else|endif)[^\n]*)
      | (?P<pragma>\#[ ]*pragma(?:\\\n|[^\n])*)
      | (?P<real>\d+\.\d*f?)
      | (?P<integer>(?:0x[0-9a-fA-F]+|\d+)[uUlL]*)
      | (?P<word>[A-Za-z_]\w*)
      | (?P<mark><<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=?|[~?:;,.(){}\[\]])
      | (?P<other>.)""",
    re.VERBOSE,
)


_DEFINITIONS = (
    r"#define (?P<name>\w+)(?:\((?P<parameters>.*?)\))?(?P<body>.*)",
    r"enum \{ (?P<name>\w+) =(?P<body>.*)\};",
    r"typedef (?P<body>.*) (?P<name>\w+);",
)


def tokenize(text, macros):
    """The text's definitions are added to `macros`. No name is defined twice."""
    tokens = _expand(list(_scan(text, macros)), macros)
    return [*tokens, Token("end", "", len(text), len(text), 0)]


def _scan(text, macros):
    line, is_selected = 1, True
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup
        if kind == "newline":
            line += 1
        elif kind == "conditional":
            word, *name = match[0].split()
            if name:
                is_selected = (name[0] in macros) == (word == "#ifdef")
            else:
                is_selected = word == "#endif" or not is_selected
        elif not is_selected:
            continue
        elif kind == "define":
            parts = next(filter(None, (re.match(form, match[0]) for form in _DEFINITIONS)))
            listed = parts.groupdict().get("parameters")
            parameters = None if listed is None else re.findall(r"\w+", listed)
            macros[parts["name"]] = (parameters, list(_scan(parts["body"], macros)))
        elif kind == "other":
            raise Unreadable(f"line {line}: {match[0]!r}")
        else:
            if kind != "skip":
                yield Token(kind, match[0], match.start(), match.end(), line)
            line += match[0].count("\n")


def _expand(tokens, macros):
    expanded = []
    at = 0
    while at < len(tokens):
        token = tokens[at]
        if token.text not in macros:
            expanded.append(token)
            at += 1
            continue
        parameters, body = macros[token.text]
        arguments, at = ([], at + 1) if parameters is None else _arguments(tokens, at + 2)
        bound = dict(zip(parameters, arguments, strict=True)) if parameters else {}
        replacement = []
        for part in body:
            placed = Token(part.kind, part.text, token.start, tokens[at - 1].end, token.line)
            replacement += bound.get(part.text, [placed])
        expanded += _expand(replacement, macros)
    return expanded


def _arguments(tokens, at):
    arguments = [[]]
    depth = 0
    while depth or tokens[at].text != ")":
        token = tokens[at]
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(token)
        at += 1
    return arguments, at + 1
