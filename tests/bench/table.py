"""Prints results as a Markdown table of speed-ups."""

from statistics import geometric_mean

_RATIOS = {
    "gcc / clang": ("gcc", "clang"),
    "Polly / clang": ("polly", "clang"),
    "ours / clang": ("ours-clang", "clang"),
    "ours / gcc": ("ours-gcc", "gcc"),
    "ours / Polly": ("ours-clang", "polly"),
    "other / clang": ("other-clang", "clang"),
    "other / gcc": ("other-gcc", "gcc"),
}
_NAME_WIDTH = 20


class Table:
    """`a / b` is how many times as fast `a` is. Ours is built by the compiler it is held to."""

    def __init__(self, columns):
        self.ratios = {title: pair for title, pair in _RATIOS.items() if set(pair) <= set(columns)}
        self.titles = ["clang, ms", *self.ratios]

    def head(self, title):
        rules = ["-" * (len(title) - 1) + ":" for title in self.titles]
        return f"{self._line(title, self.titles)}\n{self._line('-' * _NAME_WIDTH, rules)}"

    def row(self, result):
        plain = result.best("clang")
        ratios = [_shown(_ratio(result, *pair)) for pair in self.ratios.values()]
        name = result.kernel + ("" if result.changed else " *")
        return self._line(name, [f"{plain * 1000:.0f}" if plain else "-", *ratios])

    def summary(self, results):
        columns = [
            [ratio for result in results if (ratio := _ratio(result, *pair))]
            for pair in self.ratios.values()
        ]
        return "\n".join(
            self._line(name, ["", *(_shown(fold(each) if each else None) for each in columns)])
            for name, fold in (("**geometric mean**", geometric_mean), ("**lowest**", min))
        )

    def foot(self, results):
        lines = []
        if not all(result.changed for result in results):
            lines += ["", "\\* `optimize` leaves it as it is."]
        notes = [
            f"- {'' if variant.optional else 'FAILED: '}{result.kernel}, {variant.name}: {problem}"
            for result in results
            for variant, problem in result.problems.items()
        ]
        return "\n".join([*lines, "", *notes] if notes else lines)

    def _line(self, name, cells):
        padded = [cell.rjust(len(title)) for cell, title in zip(cells, self.titles, strict=True)]
        return f"| {' | '.join([name.ljust(_NAME_WIDTH), *padded])} |"


def _ratio(result, column, baseline):
    time, base = result.best(column), result.best(baseline)
    return base / time if time and base else None


def _shown(ratio):
    return f"{ratio:.2f}" if ratio else "-"
