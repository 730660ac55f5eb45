"""Guards are compiled and run under UBSan, and held against Python's integers."""

import operator
import random
import shutil
import subprocess

import pytest

from scoplens.evolution.polynomials import integer_range
from scoplens.fixes.arithmetic.guards import Guard
from scoplens.fixes.arithmetic.helpers import Helper, definition
from scoplens.fixes.arithmetic.integers import Target, TooWide
from scoplens.results.conditions import (
    AllOf,
    AnyOf,
    Choice,
    Comparison,
    Converted,
    Disjoint,
    Division,
    Extent,
    Floor,
    Name,
    Sum,
    Term,
)

DECLARED = {
    "n": ("int", 32, True),
    "m": ("int", 32, True),
    "k": ("int", 32, True),
    "u": ("unsigned", 32, False),
    "c": ("unsigned char", 8, False),
    "s": ("short", 16, True),
    "w": ("long", 64, True),
    "z": ("size_t", 64, False),
    "y": ("size_t", 64, False),
    "a": ("float *", 64, False),
    "b": ("float *", 64, False),
}
NAMES = {
    text: Name(text, *integer_range(bits, signed), is_pointer="*" in type_)
    for text, (type_, bits, signed) in DECLARED.items()
}
n, m, k, u, z, y = (Sum.of(NAMES[text]) for text in "nmkuzy")
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
COMPILERS = [name for name in ("gcc", "clang", "clang-19") if shutil.which(name)][:2]


def evaluate(node, values):
    match node:
        case Name(text):
            return values[text]
        case Sum(terms):
            return sum(evaluate(term, values) for term in terms)
        case Term(result, factors):
            for factor in factors:
                result *= evaluate(factor, values)
            return result
        case Floor(dividend, divisor):
            return evaluate(dividend, values) // divisor
        case Division(kind, dividend, divisor):
            top, bottom = evaluate(dividend, values), evaluate(divisor, values)
            quotient = abs(top) // bottom * (-1 if top < 0 else 1)
            return quotient if kind == "/" else top - quotient * bottom
        case Converted(operand, bits, signed):
            low = integer_range(bits, signed)[0]
            return (evaluate(operand, values) - low) % (1 << bits) + low
        case Choice(test, if_true, if_false):
            return evaluate(if_true if evaluate(test, values) else if_false, values)
        case Comparison(left, relation, right):
            return RELATIONS[relation](evaluate(left, values), evaluate(right, values))
        case AllOf(tests):
            return all(evaluate(test, values) for test in tests)
        case AnyOf(tests):
            return any(evaluate(test, values) for test in tests)
        case Disjoint(first, second, or_identical):
            starts = [values[e.pointer] + evaluate(e.offset, values) for e in (first, second)]
            lengths = [evaluate(e.length, values) for e in (first, second)]
            gap = (starts[1] - starts[0]) % 2**64
            if min(lengths) <= 0 or (or_identical and gap == 0):
                return True
            return lengths[0] <= gap and lengths[1] <= 2**64 - gap


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.divisors = []

    def factor(self, depth):
        pick = self.random.randrange(12 if depth else 1)
        if pick == 8:
            return Floor(self.sum(depth - 1), self.random.choice([1, 2, 3, 8]))
        if pick == 9:
            self.divisors.append(divisor := Sum.of(self.factor(0)))
            return Division(self.random.choice("/%"), self.sum(depth - 1), divisor)
        if pick == 10:
            bits = self.random.choice([5, 8, 16, 32, 32, 40, 64])
            return Converted(self.sum(depth - 1), bits, self.random.random() < 0.5)
        if pick == 11:
            return Choice(self.comparison(depth - 1), self.sum(depth - 1), self.sum(depth - 1))
        return NAMES[self.random.choice("nnnmmmkkucswzya")]

    def sum(self, depth):
        terms = []
        for _ in range(self.random.choice([1, 1, 2, 2, 3])):
            factors = tuple(
                self.factor(depth) for _ in range(self.random.choice([0, 1, 1, 1, 2, 3]))
            )
            large = [] if factors else [2**31 - 1, -(2**31), 2**32, 2**63 - 1, 2**64 - 1]
            terms.append(Term(self.random.choice([1, 1, 1, -1, -1, 2, 4, -8, *large]), factors))
        return Sum(tuple(terms))

    def comparison(self, depth):
        return Comparison(self.sum(depth), self.random.choice(list(RELATIONS)), self.sum(depth))

    def extent(self, pointer):
        offset, length = (self.sum(1) * self.random.choice([1, 4]) for _ in range(2))
        return Extent(pointer, self.random.choice([Sum(), offset]), length, 4, pointer, sizes=(4,))

    def test(self, depth):
        pick = self.random.randrange(7 if depth else 5)
        if pick == 4:
            return Disjoint(self.extent("a"), self.extent("b"), self.random.random() < 0.5)
        if pick > 4:
            parts = tuple(self.test(depth - 1) for _ in range(self.random.randint(1, 3)))
            return AnyOf(parts) if pick == 5 else AllOf(parts)
        return self.comparison(self.random.randrange(2))

    def guarded(self):
        self.divisors = []
        test, value = self.test(2), self.sum(1)
        positive = (Comparison(divisor, ">", Sum()) for divisor in self.divisors)
        return AllOf((*positive, test)), value

    def values(self, small):
        chosen = {}
        for text, name in NAMES.items():
            edges = [name.low, name.low + 1, name.high - 1, name.high, name.high // 2 + 1]
            edges += [sign * 2**bits - less for bits in (10, 15, 20, 30, 31, 32, 60, 62)
                      for less in (0, 1) for sign in (1, -1)]  # fmt: skip
            near = self.random.randint(-4, 9) if name.low else self.random.randint(0, 9)
            edge = self.random.choice([e for e in edges if name.low <= e <= name.high])
            chosen[text] = near if small or self.random.random() < 0.5 else edge
        return chosen


_IN_GUARDS = [e for e in Helper if e not in (Helper.EXACT_MAX, Helper.EXACT_MIN, Helper.SCAN)]


def program(guards, inputs):
    lines = ["#include <stdio.h>", *(line for h in _IN_GUARDS for line in definition(h, "  "))]
    lines += [f"static {type_} {text};" for text, (type_, _, _) in DECLARED.items()]
    lines += ["static const unsigned long inputs[][11] = {"]
    lines += ["{" + ", ".join(f"{v % 2**64}ul" for v in row.values()) + "}," for row in inputs]
    lines += ["};", "static void run(void) {"]
    for guard, value in guards:
        shown = f'printf("%.0Lf\\n", (long double)({value.text}));'
        lines.append(f'  if ({guard.text}) {shown} else puts("no");')
    lines += ["}", "int main(void) {", "  unsigned t;", f"  for (t = 0; t < {len(inputs)}; t++) {{"]
    for at, (text, (type_, _, _)) in enumerate(DECLARED.items()):
        lines.append(f"    {text} = ({type_})inputs[t][{at}];")
    return "\n".join([*lines, "    run();", "  }", "  return 0;", "}", ""])


@pytest.mark.parametrize("seed", range(4))
def test_random_guards_are_sound_and_defined(seed, tmp_path):
    generator, target = Generator(seed), Target(has_c99=seed % 2 == 0)
    subjects, guards = [], []
    while len(guards) < 60:
        test, value = generator.guarded()
        guard = Guard(target)
        try:
            guard.require(test)
            printed = guard.value(value)
        except TooWide:
            continue
        subjects.append((test, value))
        guards.append((guard, printed))
    inputs = [generator.values(small=row < 30) for row in range(150)]
    source, binary = tmp_path / "guards.c", tmp_path / "guards"
    source.write_text(program(guards, inputs))
    strict = [
        "-std=c99" if target.has_c99 else "-std=c89",
        "-pedantic",
        "-Wall",
        "-Wextra",
        "-Werror",
    ]
    for compiler in COMPILERS:
        subprocess.run([compiler, *strict, "-fsyntax-only", source], check=True)
    sanitize = ["-fsanitize=undefined", "-fno-sanitize-recover=all"]
    subprocess.run(["gcc", *sanitize, source, "-o", binary], check=True)
    answers = iter(subprocess.run([binary], check=True, stdout=subprocess.PIPE).stdout.split())
    passed = possible = 0
    for row, values in enumerate(inputs):
        for (test, value), (guard, printed) in zip(subjects, guards, strict=True):
            answer, holds = next(answers), evaluate(test, values)
            if answer != b"no":
                assert holds, (guard.text, values)
                assert int(answer) == evaluate(value, values), (printed.text, values)
            if row < 30 and holds and "Disjoint" not in repr(test):
                possible += 1
                passed += answer != b"no"
    assert passed == possible > 200


def written(*tests, has_c99=True):
    guard = Guard(Target(has_c99))
    for test in tests:
        guard.require(test)
    return guard.text


def floats(pointer, count, first=None):
    return Extent(pointer, (first or Sum()) * 4, count * 4, 4, pointer, sizes=(4,))


def test_stays_as_written_where_nothing_overflows():
    assert written(Comparison(n, "<=", m)) == "n <= m"
    assert written(Comparison(n, ">", Sum()), Comparison(n - 3, "<=", m)) == ("n > 0 && n - 3 <= m")


def test_widens_in_the_standard_of_the_file():
    test = Comparison(n * m, "<=", k)
    assert written(test) == "(long long)n * m <= k"
    assert written(test, has_c99=False) == "(long)n * m <= k"


def test_tests_ranges_where_no_type_is_wide_enough():
    assert written(Comparison(z * y, "<=", u)) == (
        "z <= 2147483647 && y <= 2147483647 && z * y <= u"
    )


def test_leaves_out_what_is_known():
    positive = Comparison(n, ">", Sum())
    assert written(Comparison(u, ">=", Sum())) == "1"
    assert written(positive, Comparison(n, ">=", Sum()), positive) == "n > 0"
    assert written(positive, Comparison(n, "<", Sum())) == "0"


def test_writes_extents_in_elements():
    assert written(Disjoint(floats("a", n), floats("b", n + 1, k), False)) == (
        "BYTES_DISJOINT(a, n * sizeof *a, (size_t)b + k * sizeof *b, ((size_t)n + 1) * sizeof *b)"
    )


def test_rules_out_a_wrapped_length_once():
    volume = n * m * k
    pairs = (Disjoint(floats("a", volume), floats(other, volume), True) for other in "bc")
    assert written(*pairs).count("(double)n * m * k < 1e15") == 1
