"""Builds versions of some programs' text, and runs their inputs."""

from pathlib import Path

from tests.oracle import native

RUNTIME = Path(__file__).with_name("runtime.c").read_text()

_MAIN = """
int main(void) {
  for (int number; scanf("%d", &number) == 1;)
    run(inputs[number]);
}
"""


class Runner:
    """The inputs of a batch, compiled once and linked with each version of its text."""

    def __init__(self, batch, folder):
        self.folder = folder
        entries = [entry for program in batch.programs for entry in program.entries]
        self.numbers = {entry: number for number, entry in enumerate(entries)}
        harnesses = "".join(program.harness for program in batch.programs)
        # A version of the text may leave some kernels out.
        harnesses += "".join(f"#pragma weak kernel_{seed}\n" for seed in batch.lines)
        table = f"static void (*inputs[])(void) = {{{', '.join(entries)}}};"
        (folder / "driver.c").write_text(RUNTIME + harnesses + table + _MAIN)
        native.compile_in(folder, [*native.REFERENCE.command, "-c", "driver.c"])

    def run(self, text, build, entries):
        """For each entry, the hash of each array, or the words with which it crashed."""
        native.link(self.folder, text, build)
        outcomes = {}
        while pending := [entry for entry in entries if entry not in outcomes]:
            requests = " ".join(str(self.numbers[entry]) for entry in pending)
            output, complaint = native.execute(self.folder, requests.encode(), build, 60)
            lines = output.decode().split("\n")[:-1]
            found = [dict(pair.split("=") for pair in line.split()) for line in lines]
            outcomes.update(zip(pending, [*found, complaint], strict=False))
        return outcomes
