"""Inputs for a kernel: sizes on the edges of its conditions, and pointers that barely overlap."""

from tests.oracle.generator.kernel import POOL_LENGTH
from tests.oracle.interpreter.types import BY_NAME
from tests.oracle.program import Input

ORIGIN = POOL_LENGTH // 4
"""Where a pointer starts in its pool, so that negative subscripts are defined."""
_LARGEST = {1: 10, 2: 5, 3: 4, 4: 3}


def sizes(kernel, mood, constants=None):
    """A value for each number. The mood is `roomy`, `empty`, `tight` or `any`."""
    rng, largest = kernel.rng, _LARGEST[kernel.depth]
    values = {}
    for name, number in kernel.numbers.items():
        if number.role == "size":
            low = {"roomy": largest - 1, "tight": 2}.get(mood, 1)
            values[name] = rng.randint(low, largest)
    if mood == "empty" and values:
        values[kernel.pick(next(iter(values)), *values)] = kernel.pick(0, 0, 0, -1)
    for name, constant in kernel.constants.items():
        if name in values:
            values[name] = (constants or kernel.names.values)[constant]
    known = list(values.values()) or [4]
    for name, number in kernel.numbers.items():
        if number.role != "size":
            values[name] = _dependent(kernel, number, known, mood)
    return values


def _dependent(kernel, number, known, mood):
    size, most = kernel.pick(*known), max(*known, 2)
    if number.role == "top":
        room = max(0, kernel.pick(0, 1, size - 1, size, most))
        return kernel.pick(BY_NAME[number.type].high - room, 3)
    if number.role == "width":
        return most + kernel.pick(2, 3) if mood == "roomy" else most + kernel.pick(0, 1, 2)
    if mood == "roomy":
        return most + kernel.pick(1, 2) if number.role != "offset" else kernel.pick(most + 1, 1, 2)
    near = (size - 1, size, size, size + 1)
    if number.role == "offset":
        return kernel.pick(*near, -size, 1 - size, 0, 1, -1, 2)
    return kernel.pick(*near, *near, 1, 0, -size if number.role == "leading" else 2)


def apart(kernel):
    """For each pointer, its pool and its distance in bytes from the pool's start."""
    return {
        name: (buffer.pool, ORIGIN * element_size(buffer.element))
        for name, buffer in kernel.buffers.items()
    }


def element_size(element):
    return 16 if element == "struct point" else BY_NAME[element].size


def may_share(pointer, pool):
    """Whether C lets a pointer to the first type reach objects of the second."""
    return pointer in (pool, "unsigned char") or {pointer, pool} == {"int", "unsigned"}


def overlapping(kernel, shifts):
    """Moves one pointer near another, or onto a named object. None if no two may share."""
    buffers, places = kernel.buffers, apart(kernel)
    moves = [
        (name, (other.pool, places[host][1] + shift * element_size(buffer.element)))
        for name, buffer in buffers.items()
        for host, other in buffers.items()
        for shift in [kernel.pick(*shifts)]
        if name != host and may_share(buffer.element, other.element)
    ]
    moves += [
        (name, address)
        for name, buffer in buffers.items()
        for kind, address in kernel.targets
        if may_share(buffer.element, kind)
    ]
    return places | dict([kernel.pick(*moves)]) if moves else None


def grazing(kernel, machine):
    """Moves one pointer so that, in one run of a loop, it shares just an end with another."""
    runs = [run for run in machine.runs if len(run.starts) > 2]
    if not runs:
        return None
    run = kernel.pick(runs[0], kernel.pick(*runs))
    owners = {buffer.pool: name for name, buffer in kernel.buffers.items()}
    reach, written = {}, set()
    for access in machine.trace[run.starts[0] : run.end]:
        if name := owners.get(access.object.name):
            reach.setdefault(name, []).extend((access.offset, access.offset + access.size))
            written.update([name] * access.writes)
    pairs = [
        (name, host)
        for name in reach
        for host in reach
        if name != host and (name in written or host in written)
        if may_share(kernel.buffers[name].element, kernel.buffers[host].element)
    ]
    if not pairs:
        return None
    name, host = kernel.pick(*pairs)
    places = apart(kernel)
    size = element_size(kernel.buffers[name].element)
    shared = size * kernel.pick(1, 1, 1, 0)
    shift = kernel.pick(
        max(reach[host]) - min(reach[name]) - shared, min(reach[host]) - max(reach[name]) + shared
    )
    return places | {name: (kernel.buffers[host].pool, places[name][1] + shift - shift % size)}


def written_out(kernel, values, places, nulls=()):
    """The input as C. The parameters in `nulls` are null pointers."""
    texts = {name: _address(kernel, place) for name, place in places.items()}
    for name, value in values.items():
        kind = BY_NAME[kernel.numbers[name].type]
        texts[name] = f"{kind.wrap(value)}{'' if kind.signed else 'u'}"
    statements = []
    for name, text in texts.items():
        if name in kernel.numbers and (through := kernel.numbers[name].through):
            statements.append(f"((int *){texts[through[0]]})[{through[1]}] = {text};")
        elif name not in kernel.parameters | kernel.constants:
            statements.append(f"{name} = {text};")
    texts |= kernel.arguments | dict.fromkeys(nulls, "0")
    arguments = ", ".join(texts[name] for name in ordered_parameters(kernel))
    statements.append(f"result_{kernel.seed} = kernel_{kernel.seed}({arguments});")
    return Input(" ".join(statements), disjoint=places == apart(kernel))


def ordered_parameters(kernel):
    """Numbers come first, since they size variable-length arrays."""
    return sorted(kernel.parameters, key=lambda name: name not in kernel.numbers)


def _address(kernel, place):
    if isinstance(place, str):
        return f"(void *){place}"
    pool, offset = place
    element = next(buffer.element for buffer in kernel.buffers.values() if buffer.pool == pool)
    index, rest = divmod(offset, element_size(element))
    return f"((unsigned char *){pool} + {offset})" if rest else f"(void *)&{pool}[{index}]"
