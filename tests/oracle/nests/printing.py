"""Writes a kernel as C, in one of several styles."""

import re

from tests.oracle.generator.kernel import braced, indented
from tests.oracle.nests.affine import affine
from tests.oracle.nests.tree import Layout, Loop, walk


def _inside(subscript, size, edges):
    if not subscript.constant:
        return subscript
    below, above = (0, size - 1) if edges == "clamped" else (size - 1, 0)
    return affine(f"({subscript} < 0 ? {below} : {subscript} >= {size} ? {above} : {subscript})")


class Printer:
    def __init__(self, kernel):
        self.kernel = k = kernel
        self.always_braces = k.chance(0.3)
        self.increment = k.pick("{}++", "{}++", "++{}")
        self.prefers_inclusive = k.chance(0.3)
        self.expands_products = k.chance(0.4)
        self.subtracts_from_end = not k.is_unsigned or k.chance(0.3)
        """Whether `i < n - 1` is written, which wraps for an unsigned 0, or `i + 1 < n`."""
        self.macros = {} if k.chance(0.25) else None
        """If flat arrays are indexed through macros, the name of the one for each row length."""
        self.body = self._body()
        self.arrays = [a for a in k.arrays if a.layout is not Layout.LOCAL and self._uses(a.name)]
        declared = {a: self._declaration(a) for a in self.arrays if a.is_parameter}
        declared = {array: text for array, text in declared.items() if array not in k.parts}
        names = [*(name for size in k.sizes for name, _ in size.terms), "steps", *k.strides]
        self.sizes = [
            name
            for name in names
            if name not in k.names.values and self._uses(name, *declared.values())
        ]
        self.has_alpha = self._uses("alpha")
        self.parameters = [
            *(f"{k.size_type} {name}" for name in self.sizes),
            *[f"{k.element} alpha"] * self.has_alpha,
            *declared.values(),
        ]

    @property
    def text(self):
        macros = [
            f"#define {name}(i, j) ((i) * {length.operand} + (j))"
            for length, name in (self.macros or {}).items()
        ]
        function = braced(self._signature, self.body)
        return self._file_scope("", [*macros, *self.kernel.helpers, *function])

    @property
    def declarations(self):
        """What a caller in another file needs."""
        return self._file_scope("extern ", [f"{self._signature};"])

    @property
    def _signature(self):
        return f"void kernel_{self.kernel.seed}({', '.join(self.parameters) or 'void'})"

    def _file_scope(self, storage, function):
        k = self.kernel
        lines = [f"{storage}{self._declaration(a)};" for a in self.arrays if not a.is_parameter]
        lines += ["void keep(double);"] * self._uses("keep") + function
        if self._uses(k.macro, *lines):
            lines = [f"#define {k.macro} {k.capacity}", *lines, f"#undef {k.macro}"]
        return "".join(line + "\n" for line in lines)

    def _uses(self, name, *more):
        lines = [*self.body, *map(str, self.macros or ()), *more]
        return bool(re.search(rf"\b{name}\b", "\n".join(lines)))

    def _declaration(self, array):
        qualifier = "restrict " * (array.is_restrict and array.is_parameter)
        if array.layout is Layout.FLAT:
            return f"{array.element} *{qualifier}{array.name}"
        if array.layout is Layout.ROWS:
            return f"{array.element} {'*' * len(array.shape)}{qualifier}{array.name}"
        first, *others = array.extents
        inner = "".join(f"[{extent}]" for extent in others)
        return f"{array.element} {array.name}[{qualifier}{first}]{inner}"

    def _body(self):
        k = self.kernel
        lines, kept = list(k.locals), list(dict.fromkeys(k.kept))
        if k.counters_outside:
            used = dict.fromkeys(n.counter for n, _, _ in walk(k.body) if isinstance(n, Loop))
            read = [name for name in used if k.chance(0.6)] if k.chance(0.6) else []
            declared = ", ".join(name + " = 77" * (name in read) for name in used)
            lines, kept = [f"{k.counter_type} {declared};", *lines], kept + read
        lines += [*self._nodes(k.body), *(f"keep({value});" for value in kept)]
        return [re.sub(r"@(\d+)@", self._access, line) for line in lines]

    def _access(self, match):
        access = self.kernel.accesses[int(match[1])]
        array, subscripts = access.array, access.subscripts
        if access.edges:
            subscripts = [
                _inside(subscript, size, access.edges)
                for subscript, size in zip(subscripts, array.shape, strict=True)
            ]
        if array.layout is not Layout.FLAT:
            return array.name + "".join(f"[{subscript}]" for subscript in subscripts)
        if self.macros is not None and len(subscripts) == 2:
            name = f"INDEX{len(self.macros)}_{self.kernel.seed}"
            name = self.macros.setdefault(array.extents[1], name)
            return f"{array.name}[{name}({subscripts[0]}, {subscripts[1]})]"
        terms = []
        for subscript, extent in zip(subscripts, array.extents, strict=True):
            if len(terms) > 1 and not self.expands_products:
                terms = [f"({' + '.join(terms)})"]
            terms = [f"{term} * {extent.operand}" for term in terms] + [subscript.operand]
        return f"{array.name}[{' + '.join([*terms[:-1], str(subscripts[-1])])}]"

    def _nodes(self, nodes):
        for node in nodes:
            if isinstance(node, Loop):
                header, body = self._header(node), list(self._nodes(node.body))
                if len(node.body) > 1 or self.always_braces:
                    yield from braced(header, body)
                else:
                    yield from (header, *indented(body))
            elif node.condition:
                yield from (f"if ({node.condition})", *indented([node.text]))
                yield from ("else", *indented([node.otherwise])) if node.otherwise else ()
            else:
                yield node.text

    def _header(self, loop):
        k, name = self.kernel, loop.counter
        start = f"for ({'' if k.counters_outside else k.counter_type + ' '}{name} ="
        if loop.step < 0 and k.is_unsigned:
            return f"{start} {loop.end}; {name}-- > {loop.first};)"
        if loop.step < 0:
            step = f"{name}--" if loop.step == -1 else f"{name} -= {-loop.step}"
            return f"{start} {loop.end - 1}; {name} >= {loop.first}; {step})"
        amount = loop.named_step or loop.step
        step = self.increment.format(name) if amount == 1 else f"{name} += {amount}"
        return f"{start} {loop.first}; {self._test(loop)}; {step})"

    def _test(self, loop):
        counter, end = affine(loop.counter), loop.end
        if not self.subtracts_from_end and end.constant < 0:
            counter, end = counter - end.constant, end - end.constant
        elif loop.cap and self.kernel.chance(0.6):
            return f"{counter} < MIN({end}, {loop.cap})"
        is_inclusive = self.prefers_inclusive and end.terms and end.constant > 0
        test = f"{counter} <= {end - 1}" if is_inclusive else f"{counter} < {end}"
        return f"{test} && {loop.counter} < {loop.cap}" if loop.cap else test
