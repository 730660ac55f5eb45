"""A kernel's tables of rows and of indices, which are declared as they are first needed."""

from dataclasses import dataclass

from tests.oracle.generator.kernel import POOL_LENGTH, Kernel, Number, braced, declaration

SLOTS = {2: 10, 3: 6}
"""The entries in each table, by the number of subscripts that an element has."""


@dataclass(frozen=True)
class Rows:
    name: str
    """As the kernel writes the table."""
    element: str
    levels: int = 2
    member: str = ""
    """What follows the last table's subscript, if that holds structures."""
    tables: tuple[str, ...] = ()
    """The globals that hold it, from the first level on. None, if the kernel fills it itself."""
    pool: str = ""

    def row(self, keys):
        return self.name + "".join(f"[{key}]" for key in keys) + self.member


class TableKernel(Kernel):
    def __init__(self, rng, seed):
        super().__init__(rng, seed)
        self.levels = self.weighted({2: 4, 3: 1})
        self.depth = self.levels + (self.levels == 3)
        self.size_type = self.weighted({"int": 68, "size_t": 14, "unsigned": 10, "long": 8})
        self.elements = [self.weighted({"double": 9, "float": 1, "int": 7, "unsigned char": 3})]
        self.restrict_share = self.pick(0, 0, 0.5, 1, 1)
        self.rows = []
        self.indices = {}
        """For each role, such as `count`, the parameter that has it."""
        self.links = []
        """Statements with which each input sets up its structures and global pointers."""
        self.preamble = []
        self.claims = []
        """What might be promised, rightly or not."""
        self.operands = []
        """The pointers that `disjoint` might name."""
        self._flats = {}
        self._sizes = {}

    def size(self, name):
        """A parameter, or at times a member of a structure that holds a table."""
        if name not in self._sizes:
            in_memory = self.bounds_in_memory and self.chance(0.5)
            self._sizes[name] = (
                self.bounds_in_memory.pop() if in_memory else self.number(name, "size")
            )
        return self._sizes[name]

    def flat(self, stem):
        if stem not in self._flats:
            self._flats[stem] = self.pointer(self.element(), stem=stem)
            self.operands.append(stem)
        return self._flats[stem]

    def index(self, role):
        if role not in self.indices:
            kind = self.weighted({"int": 8, "unsigned": 1, "long": 1, "unsigned char": 1})
            self.indices[role] = self.pointer("int" if role == "lag" else kind, stem=role)
            self.operands.append(role)
            self.claims += [f"distinct({role})"] if role in ("to", "start") else []
        return self.indices[role]

    def loop(self, counter, first, end, body):
        kind = self.size_type if self.chance(0.85) else "int"
        if self.declares_at_top:
            self.locals.setdefault(counter, f"{kind} {counter};")
        start = counter if self.declares_at_top else f"{kind} {counter}"
        forms = {
            f"{start} = {first}; {counter} < {end}; {counter}++": 84,
            f"{start} = {first}; {counter} <= {end}; {counter}++": 3,
            f"{start} = {first}; {counter} != {end}; {counter}++": 3,
            f"{start} = {first}; {counter} < {end}; {counter} += 2": 2,
            f"{start} = {end}; {counter}-- > {first};": 2,
        }
        if self.size_type in ("int", "long"):
            forms[f"{start} = {end} - 1; {counter} >= {first}; {counter}--"] = 6
        return braced(f"for ({self.weighted(forms)})", body)

    def table(self, levels=2):
        """A new table of rows that the inputs fill."""
        element, stem = self.element(), "uvw"[len(self.rows)]
        pool, member, slot = self.file_name("cells"), "", f"{element} *"
        self.storage.append(f"{element} {pool}[{POOL_LENGTH}];")
        if self.chance(0.12):
            slot, member = f"struct {self.file_name('line')}", ".at"
            self.globals.append(f"{slot} {{ int tag; {element} *at; }};")
        kinds = [slot] if levels == 2 else [declaration(slot, "*"), slot]
        tables = [self.file_name("table") for _ in kinds]
        # With a suffix, a length is not given a name, which might be that of a variable.
        lengths = (f"{SLOTS[levels] ** (level + 1)}u" for level in range(len(kinds)))
        lines = [
            f"{declaration(k, t)}[{n}];" for k, t, n in zip(kinds, tables, lengths, strict=True)
        ]
        how = self.weighted({"parameter": 10, "global": 2, "array": 2, "member": 5})
        (self.globals if how == "array" else self.storage).append(lines[0])
        self.storage += lines[1:]
        name = self._reached(how, stem, declaration(kinds[0], "*"), tables[0])
        return self.adopt(Rows(name, element, levels, member, tuple(tables), pool))

    def adopt(self, rows):
        self.rows.append(rows)
        self.operands.append(rows.name)
        self.claims.append(f"distinct({rows.name})")
        return rows

    def _reached(self, how, stem, kind, table):
        if how == "array":
            return table
        if how == "parameter":
            restrict = "restrict " if self.chance(self.restrict_share / 2) else ""
            self.parameters[stem] = declaration(kind, restrict + stem)
            self.arguments[stem] = f"(void *){table}"
            return stem
        if how == "global":
            name = self.global_variable(kind, stem)
            self.links.append(f"{name} = (void *){table};")
            return name
        holder, name = f"struct {self.file_name('grid')}", self.file_name("own")
        self.globals.append(f"{holder} {{ int len; {declaration(kind, 'cell')}; }};")
        self.storage.append(f"{holder} {name};")
        self.links.append(f"{name}.cell = (void *){table};")
        self.numbers[f"{name}.len"] = Number("size")
        self.targets.append(("int", f"&{name}.len"))
        is_pointer = self.chance(0.75)
        self.parameters[stem] = f"{holder} {'*' if is_pointer else ''}{stem}"
        self.arguments[stem] = f"&{name}" if is_pointer else name
        self.operands += [stem] if is_pointer else []
        prefix = f"{stem}->" if is_pointer else f"{stem}."
        self.bounds_in_memory.append(prefix + "len")
        return prefix + "cell"
