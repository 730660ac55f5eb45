import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { Environment } from "../src/environment";
import { scratchFolder, writeProgram } from "./scratch";

/** An environment, and a Python that prints its arguments and makes the files that matter. */
function setUp(context: TestContext) {
  const folder = scratchFolder(context);
  const root = path.join(folder, "storage", "venv");
  const wheel = path.join(folder, "scoplens-1.0-py3-none-any.whl");
  writeFileSync(wheel, "first");
  const environment = new Environment(root, folder);
  const lines: string[] = [];
  /** Cancels when `afterPip` prints "cancel". */
  const install = (afterPip = "") => {
    const python = writeProgram(
      folder,
      "python",
      `echo "$@"
       case $4 in
         venv) mkdir "$5/bin" && cp "$0" "$5/bin/python" ;;
         pip) printf '#!/bin/sh\\nexec "%s" scoplens-lsp' "$0" > bin/scoplens-lsp
              chmod +x bin/scoplens-lsp; ${afterPip} ;;
       esac`,
    );
    const cancellation = new AbortController();
    const log = (line: string) => {
      lines.push(line);
      if (line === "cancel") {
        cancellation.abort();
      }
    };
    return environment.install(python, { log, signal: cancellation.signal });
  };
  const answer = async () =>
    execFileSync((await environment.findServer()) ?? "", { encoding: "utf8" }).trim();
  return { environment, install, answer, lines, root, wheel };
}

test("the server is installed from the bundled wheel, with clang", async (context) => {
  const { environment, install, lines, root, wheel } = setUp(context);
  assert.equal(await environment.findServer(), undefined);
  await install();
  assert.ok(lines.at(-1)?.endsWith(` ${wheel}[clang]`));
  assert.equal(await environment.findServer(), path.join(root, "bin", "scoplens-lsp"));
});

const MISHAPS = {
  fails: ["echo no network >&2; exit 1", /'python -m pip' failed/],
  "is cancelled": ["echo cancel; exec sleep 600", { name: "AbortError" }],
  "makes a broken server": ["echo 'exit 1' > bin/scoplens-lsp", /does not run/],
} as const;

for (const [name, [afterPip, error]] of Object.entries(MISHAPS)) {
  test(`an installation that ${name} is never used`, async (context) => {
    const { environment, install, root } = setUp(context);
    await assert.rejects(install(afterPip), error);
    assert.equal(await environment.findServer(), undefined);
    assert.deepEqual(readdirSync(path.dirname(root)), []);
  });

  test(`an installation that ${name} leaves the working server`, async (context) => {
    const { install, answer, root } = setUp(context);
    await install();
    await assert.rejects(install(afterPip), error);
    assert.equal(await answer(), "scoplens-lsp");
    assert.deepEqual(readdirSync(path.dirname(root)), ["venv"]);
  });
}

test("what a failed installation prints is logged", async (context) => {
  const { install, lines } = setUp(context);
  await assert.rejects(install(MISHAPS.fails[0]));
  assert.ok(lines.includes("no network"));
});

test("a new installation replaces the old one, and any that was left half made", async (context) => {
  const { install, answer, root } = setUp(context);
  await install("touch bin/old");
  mkdirSync(`${root}-abc123`);
  await install();
  assert.equal(await answer(), "scoplens-lsp");
  assert.deepEqual(readdirSync(path.dirname(root)), ["venv"]);
  assert.ok(!readdirSync(path.join(root, "bin")).includes("old"));
});

test("a server from another release of the extension is not used", async (context) => {
  const { environment, install, wheel } = setUp(context);
  await install();
  writeFileSync(wheel, "second");
  assert.equal(await environment.findServer(), undefined);
  await install();
  assert.notEqual(await environment.findServer(), undefined);
});

test("a server whose Python has gone is not used", async (context) => {
  const { environment, install, root } = setUp(context);
  await install();
  rmSync(path.join(root, "bin", "python"));
  assert.equal(await environment.findServer(), undefined);
});

test("without a wheel nothing is run", async (context) => {
  const { install, lines, wheel } = setUp(context);
  rmSync(wheel);
  await assert.rejects(install(), /holds no server/);
  assert.deepEqual(lines, []);
});
