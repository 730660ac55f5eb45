"""The function being generated: its style, its names, and the means to add loops to it."""

from contextlib import ExitStack, contextmanager

from tests.oracle.generator.names import Names
from tests.oracle.generator.tables.programs import ALL_TABLES
from tests.oracle.nests.affine import affine
from tests.oracle.nests.tree import Access, Array, Layout, Loop, Statement

# Many of these are names that an optimizer would like for its own counters and temporaries.
_COUNTERS = (
    *["i j k l q r"] * 4,
    "t i j k l q",
    "ii jj kk i j k",
    "i ii j jj k kk",
    "c0 c1 c2 c3 c4 c5",
    "i i0 i1 it i_tile i_end",
    "row col k tile wave lane",
)
_SIZES = (*["n m p"] * 4, "ni nj nk", "rows cols depth", "tile_i i_max j_end", "width MAX max")
_ARRAYS = "A B C D E F G H P Q U V W X Y Z x y z u v w packed block A_tile B_packed sums"
_SCALARS = "acc sum s tmp MIN min acc0 acc1 total diagonal threads best last carry"
_LENGTHS = (1, 2, 3, 7, 8, 9, 12, 13, 16, 17, 19, 24, 33)
CAPACITIES = (19, 24, 37, 40)
_MACROS = ("N", "N", "LEN", "TILE", "TILE_I", "BLOCK")
_INTEGERS = (
    *[("int", "int")] * 9,
    *[("long", "long"), ("size_t", "size_t")] * 2,
    ("unsigned", "unsigned"),
    ("long", "int"),
    ("int", "long"),
    ("int", "size_t"),
    ("size_t", "int"),
)
_LAYOUTS = (*[Layout.FLAT] * 5, *[Layout.C99] * 3, Layout.FIXED, Layout.GLOBAL, *[Layout.ROWS] * 2)


class Kernel:
    def __init__(self, random, seed):
        self.random, self.seed = random, seed
        self.element = self.pick("double", "double", "double", "float", "float", "int")
        self.counter_type, self.size_type = self.pick(*_INTEGERS)
        self.counters = self.pick(*_COUNTERS).split()
        self.counters_outside = self.chance(0.35)
        self.layout = self.pick(*_LAYOUTS)
        if seed in ALL_TABLES:
            self.layout = Layout.ROWS
        self.restricts = self.pick(0, 0, 0, 0.5, 1)
        self.macro, self.capacity = self.pick(*_MACROS), self.pick(*CAPACITIES)
        self.mutations = self.pick(0, 0, 0, 1, 1, 1, 2, 3)
        self.sizes = [affine(name) for name in self.pick(*_SIZES).split()[: self.pick(1, 2, 3, 3)]]
        if self.chance(0.12):
            self.sizes[-1] = affine(self.pick(4, 8, 13, 16, 17))
        self.names = Names(random, seed, is_traced=False)
        share = self.pick(0, 0, 0.5, 1)
        for at in range(len(self.sizes)):
            if self.chance(share):
                value = self.pick(*_LENGTHS[3:-2])
                self.sizes[at] = affine(self.names.constant("SIZE", value, _LENGTHS))
        self.parts = {}
        """For an array that is a local pointer: the one that it points into, and its offset."""
        self.helpers = []
        self.has_unset_elements = False
        self.strides = {}
        """For each parameter such as `ldA`, the length of the rows that it keeps apart."""
        self.arrays, self.accesses, self.body = [], [], []
        self.locals, self.kept = [], []
        """Declarations before the nests, and the values that are read after them."""
        self.loops, self.in_this_nest = [], []
        self._array_names, self._scalar_names = self._names(_ARRAYS), self._names(_SCALARS)
        self._shared_scalars = []

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def _names(self, words):
        names = self.shuffled(words.split())
        yield from names
        yield from (f"{name}_{number}" for number in range(2, 9) for name in names)

    @property
    def is_unsigned(self):
        return bool({self.counter_type, self.size_type} & {"size_t", "unsigned"})

    def size(self):
        return self.pick(*self.sizes)

    def array(self, *shape):
        """A function from subscripts to an element's text. An earlier nest may have the array."""
        shape = tuple(map(affine, shape))
        old = [a for a in self.arrays if a.shape == shape and a.layout is not Layout.LOCAL]
        old = [array for array in old if array not in self.in_this_nest]
        array = self.pick(*old) if old and self.chance(0.75) else self._new_array(shape)
        self.in_this_nest.append(array)
        return lambda *subscripts, edges=None: self._access(array, subscripts, edges)

    def _new_array(self, shape):
        name = next(self._array_names)
        layout = self.pick(*_LAYOUTS) if self.chance(0.06) else self.layout
        element, extents = self.element, shape
        if element != "int" and self.chance(0.04):
            element = self.pick("float", "double")
        if layout is Layout.ROWS:
            layout = layout if len(shape) > 1 else Layout.FLAT
        elif layout in (Layout.FIXED, Layout.GLOBAL):
            extents = tuple(map(self._fixed_extent, shape))
            name += f"_{self.seed}" * (layout is Layout.GLOBAL)
        elif len(shape) == 2 and layout is Layout.FLAT and self.chance(0.08):
            stride = self.names.constant("STRIDE", self.pick(16, 20, 40), _LENGTHS)
            extents = (shape[0], affine(stride))
        elif len(shape) == 2 and self.chance(0.15):
            self.strides[f"ld{name}"] = shape[1]
            extents = (shape[0], affine(f"ld{name}"))
        self.arrays.append(
            Array(name, element, layout, shape, extents, self.chance(self.restricts))
        )
        return self.arrays[-1]

    def _fixed_extent(self, size):
        is_constant = all(name in self.names.values for name, _ in size.terms)
        return size if is_constant else affine(self.macro)

    def local_array(self, size):
        """Declared here or before the nests. The caller writes its first `size` elements."""
        size = affine(size)
        extent = self._fixed_extent(size)
        array = Array(next(self._array_names), self.element, Layout.LOCAL, (size,), (extent,))
        self.arrays.append(array)
        is_inside = self.chance(0.5)
        is_kept = not is_inside and self.chance(0.4)
        zeros = " = {0}" if self.mutations or is_kept or self.chance(0.2) else ""
        self.has_unset_elements |= not zeros
        declaration = f"{self.element} {array.name}[{extent}]{zeros};"
        if is_inside:
            self._add(Statement(declaration, declares=True))
        else:
            self.locals.append(declaration)
        self.kept += [f"{array.name}[0]", f"{array.name}[{extent - 1}]"] * is_kept
        return lambda *subscripts: self._access(array, subscripts)

    def _access(self, array, subscripts, edges=None):
        self.accesses.append(Access(array, list(map(affine, subscripts)), tuple(self.loops), edges))
        return f"@{len(self.accesses) - 1}@"

    def scalar(self, value):
        """A variable that is set here. It may outlive the nest, and be wider than an element."""
        wide = "long" if self.element == "int" else "double"
        kind = wide if self.chance(0.15) else self.element
        if self.loops and self.chance(0.55):
            name = next(self._scalar_names)
            self._add(Statement(f"{kind} {name} = {value};", declares=True))
            return name
        old = [name for name in self._shared_scalars if name not in self.in_this_nest]
        if old and self.chance(0.5):
            name = self.pick(*old)
        else:
            name, is_kept = next(self._scalar_names), self.chance(0.4)
            self.locals.append(f"{kind} {name}{' = 1' * bool(is_kept or self.mutations)};")
            self.kept += [name] * is_kept
            self._shared_scalars.append(name)
        self.in_this_nest.append(name)
        self.do(f"{name} = {value};")
        return name

    @contextmanager
    def loop(self, first, end, step=1):
        loop = Loop(self.counters[len(self.loops)], affine(first), affine(end), step)
        self._add(loop)
        self.loops.append(loop)
        yield affine(loop.counter)
        self.loops.pop()

    @contextmanager
    def box(self, *ends, margin=0, any_order=False):
        """A perfect nest. The counters come in the order of the ends."""
        order = self.shuffled(range(len(ends))) if any_order else range(len(ends))
        with ExitStack() as stack:
            counters = {
                at: stack.enter_context(self.loop(margin, affine(ends[at]) - margin))
                for at in order
            }
            yield [counters[at] for at in range(len(ends))]

    def do(self, text, condition=None, otherwise=None):
        self._add(Statement(text, condition, otherwise))

    def _add(self, node):
        (self.loops[-1].body if self.loops else self.body).append(node)

    def weight(self):
        """A factor. With floating point, it is below 1 and makes a product round."""
        if self.chance(0.1):
            return self._weight_from_helper()
        if self.element == "int":
            return self.pick("2", "3", "alpha")
        return self.pick("alpha", "0.3" + "f" * (self.element == "float" and self.chance(0.8)))

    def _weight_from_helper(self):
        name = f"weight_{self.seed}"
        if not self.helpers:
            parts = self.names.constant("PARTS", 3, (2, 5))
            value = f"7 / {parts}" if self.element == "int" else f"1.0f / {parts}"
            self.helpers = [f"static {self.element} {name}(void) {{", f"  return {value};", "}"]
        return f"{name}()"

    def bounded(self, value):
        """For a value that feeds back, which would soon overflow an integer."""
        return f"({value}) % 101" if self.element == "int" else value

    def update(self, target, sign, value):
        if self.element != "int" and self.chance(0.7):
            self.do(f"{target} {sign}= {value};")
        else:
            self.do(f"{target} = {self.bounded(f'{target} {sign} {value}')};")

    def quotient(self, dividend, divisor):
        if self.element == "int":
            return f"{dividend} / ({divisor} % 2 + 2)"
        return f"{dividend} / {divisor}"

    def root(self, value):
        if self.element == "int":
            return f"{value} / 2"
        return f"sqrtf(fabsf({value}))" if self.element == "float" else f"sqrt(fabs({value}))"
