"""Holds a block as it is written against the one that its fix would write now.

The written one may test more, and may have another threshold, schedule or tile size. All else must
be the same, but for the names of the variables that the fix declares.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from scoplens.fixes.editing.sizes import WrittenSizes
from scoplens.fixes.upkeep.originals import StandaloneBlock, spelling
from scoplens.results.changes import Action
from scoplens.syntax.clauses import Clause, parse_pragma
from scoplens.syntax.extents import statements, tested_by, up_to_loops
from scoplens.syntax.generated import is_openmp
from scoplens.syntax.outcomes import unwrapped
from scoplens.syntax.outline import plain_names
from scoplens.syntax.text import Range
from scoplens.syntax.tokens import Token, TokenKind, encode, joined, matching, split, words

_SHARING = ("private", "firstprivate", "lastprivate", "reduction", "linear")
_FREE = ("if", "schedule", "num_threads", "proc_bind", "simdlen", "shared", "default")
"""What the user may add to a directive, or change. Two of them are checked apart."""
_AT_LEAST = re.compile(r"(.*) (>=|>) (\d+)")


@dataclass(slots=True)
class GuardShape:
    """Each test is its tokens, with one space between them."""

    guard: dict[str, str] = field(default_factory=dict)
    """The tests that choose between the copies, each with its text."""
    entry: dict[str, str] = field(default_factory=dict)
    """Those without which the only copy does not run."""
    teams: dict[str, str] = field(default_factory=dict)
    """Those of the directive's `if` clause."""
    builds: set[str] = field(default_factory=set)
    """The `#if` lines around the loop."""
    construct: tuple[str, ...] = ()
    clauses: list[Clause] = field(default_factory=list)
    code: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class VariableUses:
    """What the loop, as it now reads, does with the function's variables."""

    idle: frozenset[str]
    """Those that it has no use for."""
    unchanged: frozenset[str]
    """Those that it at most reads, and that no pointer reaches."""
    types: frozenset[str]
    """The words in the types of the function's expressions, with typedefs resolved."""


def shape_of(written: StandaloneBlock, like: StandaloneBlock | None = None) -> GuardShape:
    """A draft cannot give the user's loop back, so `like` is then a block that has the same."""
    return _UseFinder(written, _own_names(written, like or written)).shape


def shortfall(have: GuardShape, need: GuardShape, uses: VariableUses) -> str | None:
    """What the written block lacks, as a clause in lower case; None if it is right."""
    if have.code != need.code or have.construct != need.construct:
        return "the fix would now write other code"
    if not have.builds >= need.builds:
        return "the fix would now be limited to some builds"
    if extra := [text for test, text in have.entry.items() if test not in need.entry]:
        return f"the loop may now have work to do where '{extra[0]}' fails"
    return guard_shortfall(have, need) or clause_shortfall(have, need, uses)


def guard_shortfall(have: GuardShape, need: GuardShape) -> str | None:
    entered = [*have.guard, *have.entry]
    needs = ((need.guard | need.entry, entered), (need.teams, [*entered, *have.teams]))
    missing = [
        text
        for tests, known in needs
        for test, text in tests.items()
        if not ("( double )" in test and _AT_LEAST.fullmatch(test))  # a threshold
        if not any(_implies(each, test) for each in known)
    ]
    # The tests before one for overlap may only make that safe to evaluate.
    told = next((each for each in missing if "DISJOINT" in each), missing[0] if missing else None)
    return told and f"the fix would now have to test '{told}'"


def clause_shortfall(have: GuardShape, need: GuardShape, uses: VariableUses) -> str | None:
    written, needed = _items(have), _items(need)
    for name, modifier, item in sorted(needed - written):
        is_private = name == "private" and any(e[2] == item and "private" in e[0] for e in written)
        if not is_private and not (name == "firstprivate" and item in uses.unchanged):
            return f"the directive would now need '{Clause(name, modifier, (item,)).spelled()}'"
    for name, modifier, item in sorted(written - needed):
        is_idle = name == "private" and item in uses.idle
        is_copy = item in uses.unchanged or ("private", "", item) in needed
        if not is_idle and not (name == "firstprivate" and is_copy):
            return f"'{Clause(name, modifier, (item,)).spelled()}' is no longer right for the loop"
    return _other_shortfall(have, need)


def _other_shortfall(have: GuardShape, need: GuardShape) -> str | None:
    written, needed = (
        {e.name: e.items for e in each.clauses if e.name not in (*_SHARING, *_FREE)}
        for each in (have, need)
    )
    lengths = ["".join(each.pop("safelen", ())) for each in (written, needed)]
    is_shorter = all(map(str.isdecimal, lengths)) and int(lengths[0]) <= int(lengths[1])
    if lengths[1] and lengths[0] != lengths[1] and not is_shorter:
        return f"the directive would now need 'safelen({lengths[1]})'"
    if differing := sorted(name for name, _ in written.items() ^ needed.items()):
        return f"the '{differing[0]}' clause is no longer right for the loop"
    # A dynamic schedule lets clang assume independence even where the `if` clause is false.
    kinds = [" ".join((e.modifier or "", *e.items)) for e in have.clauses if e.name == "schedule"]
    is_tested = any("DISJOINT" in test or not _AT_LEAST.fullmatch(test) for test in need.teams)
    if "critical" in need.code and not all("static" in each for each in kinds):
        return "its threads must take their iterations in order, as with 'schedule(static)'"
    if is_tested and not all("static" in each for each in kinds):
        return "a guard in the 'if' clause needs 'schedule(static)'"
    return None


def _items(shape: GuardShape) -> set[tuple[str, str, str]]:
    sharing = (each for each in shape.clauses if each.name in _SHARING)
    return {
        (each.name, each.modifier or "", ":".join(filter(None, (item, each.step))).replace(" ", ""))
        for each in sharing
        for item in each.items
    }


def _implies(known: str, test: str) -> bool:
    if known == test or test == "1":
        return True
    if "DISJOINT" in test:
        (name, *operands), (wanted, *others) = _call(known), _call(test)
        is_same = operands in (others, others[2:] + others[:2])
        return is_same and bool(others) and name in (wanted, "BYTES_DISJOINT")
    first, second = _AT_LEAST.fullmatch(known), _AT_LEAST.fullmatch(test)
    if not first or not second or first[1] != second[1]:
        return False
    return int(first[3]) + (first[2] == ">") >= int(second[3]) + (second[2] == ">")


def _call(test: str) -> list[str]:
    """The name and the operands, if the test is one call."""
    tokens = words(encode(test))
    if len(tokens) < 3 or tokens[1].text != "(" or matching(tokens, 1) != len(tokens) - 1:
        return [test]
    return [tokens[0].text, *map(joined, split(tokens[2:-1], ","))]


class _UseFinder:
    def __init__(self, written: StandaloneBlock, names: dict[str, str]) -> None:
        self._written, self._text, self.shape = written, written.text, GuardShape()
        text, block = written.text, written.block
        self._names = names
        found = statements(text, Range(block.start, block.range.end))
        parts = [each for statement in found for each in up_to_loops(text, statement)]
        copy = block.copy if block.copy and not block.is_remainder else Range(0, 0)
        parts = [each for each in parts if not copy.covers(each.range)]
        choices = (each for each in parts if each.word == "if" and copy.end)
        either = (copy, written.loop.range)
        fork = next((each for each in choices if any(map(each.range.covers, either))), None)
        self._flags: dict[str, dict[str, str]] = {}
        """The tests for which each of the fix's variables stands."""
        for flag, each in pairwise(list(parts)):
            declared, sizes = text.code_in(flag.range), WrittenSizes.read(text, each)
            if sizes and [e.text for e in declared[:3]] == ["int", sizes.flag, "="]:
                self._flags[sizes.flag] = self._tests(declared[3:-1]) | self._tests(sizes.tests)
                is_scanned = parts[parts.index(each) + 1].word == "scan"
                parts = [e for e in parts if e != each and (is_scanned or e != flag)]
        for flag, scan in pairwise(list(parts)):
            if scan.word == "scan":
                declared = text.code_in(flag.range)
                self.shape.guard = self._flags.pop(
                    joined(declared[1:2]), self._tests(declared[3:-1])
                )
                self.shape.code += self._scan_code(scan.range)
                parts = [each for each in parts if each not in (flag, scan)]
        if block.action is Action.OPTIMIZE and fork:
            self.shape.guard |= self._tests(tested_by(text, fork))
            self.shape.code += list(self._code(fork.branches[0].inside))
            self._read_lines(Range(block.start, fork.branches[0].range.start))
            return
        for each in parts:
            if each.word == "if":
                tests = self.shape.guard if each is fork else self.shape.entry
                tests.update(self._tests(tested_by(text, each)))
            elif each.word != "{" and not _is_silencer(text.code_in(each.range)):
                self.shape.code += self._code(each.range)
        self._read_lines(Range(block.start, written.loop.range.start))
        for token in filter(is_openmp, text.tokens_in(block.derived or block.range)):
            line = [each.text for each in self._renamed(text.directive_words(token))]
            if token.start not in written.loop.range and line[2:3] in (["declare"], ["critical"]):
                self.shape.code += line

    def _read_lines(self, part: Range) -> None:
        text, shape = self._text, self.shape
        for token in text.tokens_in(part):
            if is_openmp(token):
                tokens = text.directive_words(token)[2:]
                pragma = parse_pragma(self._renamed(tokens))
                shape.construct += pragma.words
                shape.clauses += (each.clause for each in pragma.clauses)
                shape.teams |= self._tests(tokens[_if_clause(tokens)][2:-1])
            elif token.kind is TokenKind.DIRECTIVE and not _is_minor(spelling(text, token)):
                shape.builds.add(" ".join(spelling(text, token)))

    def _tests(self, tokens: Sequence[Token]) -> dict[str, str]:
        is_choice = len(split(tokens, "||")) + len(split(tokens, "?")) > 2
        found: dict[str, str] = {}
        for test in filter(None, [list(tokens)] if is_choice else split(tokens, "&&")):
            is_grouped = test[0].text == "(" and matching(test, 0) == len(test) - 1
            bare = test[1:-1] if is_grouped else test
            own = {" ".join(each.text for each in self._renamed(bare)): joined(bare)}
            found |= self._flags.get(joined(bare), own)
        return found

    def _scan_code(self, part: Range) -> list[str]:
        """Its estimates of the work are right at any value. How often it runs is checked apart."""
        tokens = self._renamed(self._text.code_in(part))
        estimates = {
            token
            for at, each in enumerate(tokens)
            if each.text == "scan_writes"
            for token in split(tokens[at + 2 : matching(tokens, at + 1)], ",")[-1]
        }
        return unwrapped([each.text for each in tokens if each not in estimates])[1]

    def _code(self, part: Range) -> Iterator[str]:
        """The thresholds of `optimize` and its tile sizes are right at any value."""
        is_scheduled, in_sizes = self._written.block.action is Action.OPTIMIZE, False
        for token in self._text.tokens_in(part):
            tokens = [] if token.kind is TokenKind.COMMENT else [token]
            if token.kind is TokenKind.DIRECTIVE:
                tokens = words(self._text.data, token.start, token.end)
                if _is_minor([each.text for each in tokens]):
                    continue
                if is_scheduled and is_openmp(token):
                    del tokens[_if_clause(tokens)]
                yield " ".join(each.text for each in self._renamed(tokens))
                continue
            in_sizes = is_scheduled and token.text != "}" and (in_sizes or token.text == "enum")
            if not (in_sizes and token.text.isdecimal() and int(token.text)):
                yield from (each.text for each in self._renamed(tokens))

    def _renamed(self, tokens: Sequence[Token]) -> list[Token]:
        def renamed(token: Token) -> Token:
            if self._text.data[: token.start].rstrip().endswith((b".", b"->")):
                return token
            return token._replace(text=self._names.get(token.text, token.text))

        return list(map(renamed, tokens))


def _own_names(written: StandaloneBlock, like: StandaloneBlock) -> dict[str, str]:
    """The variables that the fix declares, by their order. Their names depend on what was free."""
    block = written.block
    users = plain_names(words(encode(like.original())))
    sizes = filter(None, (WrittenSizes.read(written.text, each) for each in block.beside))
    skipped = {name for each in sizes for name in (each.flag, *each.values)}
    tokens = written.text.code_in(Range(block.start, block.range.end))
    declared = dict.fromkeys(
        name.text
        for before, name, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if name.is_identifier
        and name.text not in users
        and name.text not in skipped
        and (before.kind is TokenKind.NAME or before.text in "*)")
        and after.text == "="
    )
    return {name: f"local{number}" for number, name in enumerate(declared)}


def _is_silencer(tokens: Sequence[Token]) -> bool:
    """Whether a fix writes `(void)step;` depends on what else in the function reads `step`."""
    return len(tokens) == 5 and [each.text for each in tokens[:3]] == ["(", "void", ")"]


def _if_clause(tokens: Sequence[Token]) -> slice:
    at = next((at for at, each in enumerate(tokens[:-1]) if each.text == "if"), None)
    closing = None if at is None else matching(tokens, at + 1)
    return slice(0, 0) if closing is None else slice(at, closing + 1)


def _is_minor(line: Sequence[str]) -> bool:
    """The lines that only hide a directive from a build without OpenMP."""
    return line[1:] in (["ifdef", "_OPENMP"], ["endif"])
