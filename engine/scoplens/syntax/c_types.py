"""C types, as clang spells them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

_QUALIFIER = re.compile(r"\b(?:const|volatile|restrict|__restrict)\b ?")
_ANONYMOUS = re.compile(r"\((?:unnamed|anonymous)[^()]* at .*?:\d+:\d+\)")
_INTEGER = re.compile(
    r"(?:(?:signed|unsigned|char|short|int|long|_Bool|bool|__int128|_BitInt\(\d+\)) ?)+|enum .*"
)
_FLOATING = re.compile(r"(?:_Complex )?(?:float|double|long double|_Float\d+|__float128|__fp16)")
# What precedes the place of a declaration's name: `float (*const` in `float (*const)[4]`.
_BEFORE_NAME = re.compile(r"(?:[\w$\s*]|[^\x00-\x7f]|\((?=\*)|(?<=_Atomic|_BitInt)\([^()]*\))*")


@dataclass(frozen=True)
class Type:
    spelling: str
    """With the user's typedef names."""
    resolved: str
    """With the outermost typedef replaced by what it stands for."""

    @cached_property
    def is_array(self) -> bool:
        return self._halves[1].startswith("[")

    @cached_property
    def is_function(self) -> bool:
        return self._halves[1].startswith("(")

    @cached_property
    def is_pointer(self) -> bool:
        return "*" in self._halves[0] and not self.is_array and not self.is_function

    @cached_property
    def is_integer(self) -> bool:
        derived = self.is_pointer or self.is_array
        return not derived and bool(_INTEGER.fullmatch(self.unqualified))

    @cached_property
    def is_floating(self) -> bool:
        return bool(_FLOATING.fullmatch(self.unqualified))

    @cached_property
    def is_arithmetic(self) -> bool:
        return self.is_integer or self.is_floating

    @cached_property
    def leads_only_to_numbers(self) -> bool:
        """Whether it is plainly a number, an array of numbers, or a pointer to either."""
        before, after = self._halves
        element = re.sub(r"[*(]", "", before)
        direct = before.count("*") + (self.is_array and "*" in before) <= 1 and "(" not in after
        return direct and Type(element, element).is_arithmetic

    @cached_property
    def unqualified(self) -> str:
        """The resolved type without any qualifier, at any level."""
        return _QUALIFIER.sub("", self.resolved).strip()

    @cached_property
    def qualifiers(self) -> frozenset[str]:
        """Those of the object itself: `const`, `volatile` and `restrict`."""
        outermost = self._halves[0].rpartition("*")[2]
        return frozenset(word.strip("_ ") for word in _QUALIFIER.findall(outermost))

    @cached_property
    def points_to_const(self) -> bool:
        levels = self._halves[0].split("*")
        return self.is_pointer and bool(re.search(r"\bconst\b", levels[-2]))

    @cached_property
    def can_be_written(self) -> bool:
        """Whether `spelling` is valid C that means this type wherever its names are visible."""
        return not re.search(r"\((unnamed|anonymous)|typeof|__attribute__", self.spelling)

    @cached_property
    def base(self) -> str:
        """What its spelling derives from: `unsigned long` for `const unsigned long (*)[4]`."""
        return _QUALIFIER.sub("", re.split(r"[*(\[]", self.spelling)[0]).strip()

    @cached_property
    def around_base(self) -> tuple[str, str]:
        before, _, after = self.spelling.partition(self.base)
        return before, after

    @cached_property
    def hides_qualifiers(self) -> bool:
        """Whether a typedef name holds one of the object's qualifiers."""
        return not self.qualifiers <= Type(self.spelling, self.spelling).qualifiers

    def is_spelled_like(self, other: Type) -> bool:
        """But for qualifiers."""
        spellings = (_QUALIFIER.sub("", each.spelling).strip() for each in (self, other))
        return len(set(spellings)) == 1

    def declare(self, name: str, *, const: bool = False) -> str:
        """A declaration of `name` for a value of this type, so without the object's qualifiers."""
        before, after = _halves(self.spelling)
        if "restrict" in self.qualifiers and "*" not in before:
            # With the typedef's name, the copy would make a promise of its own.
            before, after = _halves(self.resolved)
        pointee, star, outermost = before.rpartition("*")
        qualifier = "const " if const else ""
        if star:
            return f"{pointee}*{qualifier}{name}{after}"
        return f"{qualifier}{_QUALIFIER.sub('', outermost).strip()} {name}{after}"

    @cached_property
    def _halves(self) -> tuple[str, str]:
        return _halves(self.resolved)


def _halves(spelling: str) -> tuple[str, str]:
    spelling = _ANONYMOUS.sub("unnamed", spelling).replace("::", "_")
    match = _BEFORE_NAME.match(spelling)
    at = match.end() if match else 0
    return spelling[:at], spelling[at:]
