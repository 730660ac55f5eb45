"""Finds the types in a generated text by their role: of an element, a counter or another scalar."""

import re

TYPE = r"\b(?:(?:un)?signed char|unsigned short|unsigned|short|int|long|size_t|float|double)\b"
_USE = re.compile(rf"(?P<asked>sizeof\(|KIND\()?(?P<type>{TYPE})(?=(?P<next> \*\)| \*| \w+\[?|\)))")


def declared(text, counters):
    """Each pair of a type and a role, elements first."""
    found = {(use["type"], role) for use in _USE.finditer(text) if (role := _role(use, counters))}
    return sorted(found, key=lambda pair: (pair[1] != "element", pair))


def retyped(text, spellings, counters):
    def spelled(use):
        kind = use["type"]
        return (use["asked"] or "") + spellings.get((kind, _role(use, counters)), kind)

    return _USE.sub(spelled, text)


def _role(use, counters):
    """None for a cast, and for what the oracle itself declares."""
    name = use["next"].strip()
    if re.match(r"kernel_|result_|events_|ROW_|char$|whole|exponent|[A-Z]+\d*_\d+$", name):
        return None
    if use["asked"] or name == "*" or name.endswith("["):
        return "element"
    if name.endswith(")"):
        return None
    return "counter" if re.fullmatch(counters, name) else "scalar"
