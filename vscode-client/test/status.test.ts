import assert from "node:assert/strict";
import { test } from "node:test";
import { type Status, wordStatus } from "../src/status";

const READY: Status = {
  uri: "file:///a.c",
  state: "ready",
  verdicts: { parallel: 2, conditional: 1, sequential: 0, unknown: 1 },
  races: 0,
};

void test("an analysed file gives its share of parallel loops, after any races", () => {
  assert.deepEqual(wordStatus(READY), {
    text: "$(check) 3/4 parallel",
    tooltip: "scoplens found 4 loops: 2 parallel, 1 conditional, 1 unknown.",
  });
  assert.equal(wordStatus({ ...READY, races: 1 }).text, "$(warning) 1 race, 3/4 parallel");
  const stale = wordStatus({ ...READY, staleFixes: 2 });
  assert.equal(stale.text, "$(warning) 2 stale fixes, 3/4 parallel");
});

void test("clang's message goes only into the tooltip", () => {
  const error = { line: 3, message: "'$(bug).h' file not found" };
  const { text, tooltip } = wordStatus({ ...READY, state: "broken", error });
  assert.equal(text, "$(debug-pause) scoplens");
  assert.ok(tooltip.endsWith("Line 3: '$(bug).h' file not found"));
});

void test("a failure does not look like a file without loops", () => {
  const verdicts = { parallel: 0, conditional: 0, sequential: 0, unknown: 0 };
  assert.match(wordStatus({ ...READY, verdicts }).tooltip, /no loops/);
  assert.match(wordStatus({ ...READY, verdicts, state: "failed" }).tooltip, /not analysed/);
});
