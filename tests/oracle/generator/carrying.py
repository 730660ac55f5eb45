"""Dependences that only a trial run shows, and look-alikes that have none."""

from tests.oracle.generator import arrays, values
from tests.oracle.generator.arrays import group

ALL_CARRYING = range(10_000_000, 11_000_000)
"""Every program of these seeds has such statements."""


def has_carrying(seed):
    return seed % 16 == 2 or seed in ALL_CARRYING


def statement(scene):
    return scene.kernel.pick(_running_exit, _kept_elements, _spare, _workspace, _draw)(scene)


def _running_exit(scene):
    kernel = scene.kernel
    total = scene.temporary("int", "total", initial="0", is_result=True)
    update = f"{total} {kernel.pick('+=', '+=', '=')} {values.operand(scene, 'int')};"
    action = "break;" if scene.may_break else f"{total} = 0;"
    return [update, f"if ({total} > {kernel.pick(3, 6)})", f"  {action}"]


def _kept_elements(scene):
    kernel, base = scene.kernel, arrays.base(scene)
    count = scene.temporary("int", "count", initial="0", is_result=True)
    at = kernel.pick(f"{count}++", f"{count}++", scene.index)
    return [
        f"if ({values.data_test(scene)})",
        f"  {base.text}[{at}] = {values.operand(scene, base.element)};",
    ]


def _spare(scene):
    """A callee that keeps a value for its next call, or only adds up."""
    kernel = scene.kernel
    kept, has = kernel.global_scalar("int", "kept"), kernel.global_scalar("int", "has")
    body = kernel.pick(
        [f"  {has} = !{has};", f"  if (!{has})", f"    return {kept};", f"  {kept} = x;"],
        ["  if (x > 0)", f"    {kept} = x;", f"  x += {kept};"],
        ["  if (x > 0)", f"    {kept} += x;"],
    )
    name = kernel.helper("spare", "static int NAME(int x) {", *body, "  return x;", "}")
    target, _ = arrays.element(scene, writes=True)
    return [f"{target} = {name}({values.operand(scene, 'int')});"]


def _workspace(scene):
    """A callee fills a grid that all iterations share, or that each has a part of."""
    kernel, base = scene.kernel, arrays.base(scene)
    index = kernel.pick("x * y", "x * x + y", "(x * y) % s")
    name = kernel.helper(
        "spread",
        f"static void NAME({base.element} *w, int side, int s) {{",
        "  for (int x = 0; x < side; x++)",
        "    for (int y = 0; y < side; y++)",
        f"      w[{index}] {kernel.pick('=', '=', '+=')} x;",
        "}",
    )
    shift = kernel.pick("", "", f" + {group(scene.index)} * {kernel.leading()}")
    return [f"{name}({base.text}{shift}, {kernel.number('w', 'width', 'int')}, 3);"]


def _draw(scene):
    target, _ = arrays.element(scene, writes=True)
    return [f"if ({values.data_test(scene)})", f"  {target} = rand();"]
