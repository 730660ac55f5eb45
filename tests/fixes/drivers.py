"""Writes a `main` that calls the functions that a fix has changed, going by their signatures.

It can supply numbers, arrays of numbers and arrays of row pointers. No two arrays overlap.
"""

from scoplens.syntax.c_types import Type
from scoplens.syntax.nodes import StorageClass
from scoplens.syntax.tree import read_function
from scoplens.toolchain.unused import definitions

# The first integer argument of each call, and what each further one adds.
_SIZES = ((33, 1), (40, 0), (2, 0))
_ELEMENTS, _ELEMENTS_OF_ROWS, _ROWS = 1 << 17, 1 << 21, 256

_PRELUDE = r"""
#undef main
static unsigned driver_seed = 1;

#define DRIVER_FILL(type, array) { \
    unsigned long driver_at; \
    for (driver_at = 0; driver_at < sizeof array / sizeof(type); driver_at++) { \
      driver_seed = driver_seed * 1103515245u + 12345u; \
      ((type *)array)[driver_at] = (type)(1 + (driver_seed >> 16) % 49 / DIVISOR); \
    } \
  }

__attribute__((no_sanitize("address", "undefined")))
static void driver_show(const volatile void *driver_data, unsigned long driver_size) {
  const unsigned char *driver_byte = (const unsigned char *)driver_data;
  unsigned long driver_hash = 0;
  while (driver_size--) driver_hash = driver_hash * 31 + *driver_byte++;
  __builtin_printf("%lx\n", driver_hash);
}
"""


def driver_for(unit, result, *, is_exact):
    """To follow a text whose own `main` is renamed. With `is_exact`, sums are not rounded."""
    names = dict.fromkeys(each.name.decode() for each in definitions(unit.source.text))
    functions = filter(None, (read_function(unit, name) for name in names))
    changed = [each for each in functions if _text_of(each) not in result]
    assert changed, "no function has changed: give `calls`"
    body = "".join(map(_calls, changed))
    prelude = _PRELUDE.replace("DIVISOR", "7" if is_exact else "7.0")
    return f"{prelude}\nint main(void) {{\n{body}  return 0;\n}}\n".encode()


def _text_of(function):
    where = function.definition.range
    return function.text.data[where.start : where.end] if where else b""


def _calls(function):
    """One block that fills the function's data, and calls it with each set of sizes."""
    declarations, filling, arguments, shown = [], [], [], []
    for number, parameter in enumerate(function.parameters):
        name, kind = f"driver_{number}", parameter.type
        if kind.is_integer:
            earlier = sum(each.type.is_integer for each in function.parameters[:number])
            arguments.append(f"driver_size + {earlier} * driver_step")
        elif kind.is_floating:
            arguments.append("1.5")
        else:
            assert kind.is_pointer, f"no value for '{parameter.name}': give `calls`"
            count = _ELEMENTS_OF_ROWS if "[" in kind.resolved else _ELEMENTS
            declarations.append(f"static {_element(kind)} {name}[{count}];")
            filling.append(f"DRIVER_FILL({_element(kind)}, {name})")
            shown.append(f"driver_show({name}, sizeof {name});")
            if kind.resolved.partition("[")[0].count("*") == 1:
                arguments.append(f"(void *){name}")
            else:
                rows = ", ".join(f"{name} + {row * count // _ROWS}" for row in range(_ROWS))
                declarations.append(f"static void *{name}_rows[] = {{{rows}}};")
                arguments.append(f"(void *){name}_rows")
    for variable in function.body.variables():
        name, kind = variable.name, variable.type
        if variable.storage is StorageClass.GLOBAL and kind.leads_only_to_numbers:
            assert not kind.is_pointer, f"no value for '{name}': give `calls`"
            if kind.is_array and "const" not in kind.resolved:
                filling.append(f"DRIVER_FILL({_element(kind)}, {name})")
            elif kind.is_integer and "const" not in kind.qualifiers:
                filling.append(f"if (!{name}) {name} = {_SIZES[0][0]};")  # It may be a bound.
            shown.append(f"driver_show(&{name}, sizeof {name});")
    callee = "own_main" if function.name == "main" else function.name
    call = f"{callee}({', '.join(arguments)})"
    returned = function.definition.type.spelling.partition("(")[0].strip()
    if returned != "void" and "*" not in returned:
        call = f'__builtin_printf("%La\\n", (long double){call})'
    calls = (
        f"{{ int driver_size = {size}, driver_step = {step}; {call}; }}" for size, step in _SIZES
    )
    lines = (*declarations, *filling, *calls, *shown)
    return "  {\n" + "".join(f"    {line}\n" for line in lines) + "  }\n"


def _element(kind):
    base = Type(kind.resolved, kind.resolved).base
    assert not base.startswith(("struct ", "union ")), f"no values for a '{base}': give `calls`"
    return "char" if base == "void" else base
