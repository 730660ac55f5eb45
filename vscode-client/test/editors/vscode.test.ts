/** One session in VS Code. Each step starts where the one before has ended. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { writeProgram } from "../scratch";
import { CHROMIUM, CODE_SERVER, lacking } from "./installation";
import { Workbench } from "./workbench";

const MARKUP = "<img src=x onerror=alert(1)>";

const PROGRAM = `\
void total(int n, const int *a, int *out) {
  int sum = 0;
  #pragma omp parallel for
  for (int k = 0; k < n; k++)
    sum += a[k];
  *out = sum;
}

void relax(int n, double a[n][n]) {
  for (int i = 1; i < n; i++) // ${MARKUP}
    for (int j = 1; j < n; j++)
      a[i][j] = (a[i - 1][j] + a[i][j - 1]) / 2;
}

void twice(int n, float *x) {
  for (int m = 0; m < n; m++)
    x[m] *= 2;
}

#ifdef FOLDERS_FLAG
void clear(int n, int *a) { while (n-- > 0) a[n] = 0; }
#endif
`;

const CALLGRIND = `\
events: Ir
fl=other.c
fn=other
2 75
fl=loops.c
fn=total
5 25
`;

const FOLDERS_SETTINGS = JSON.stringify({
  "scoplens.serverPath": "./server",
  "scoplens.flags": ["-DFOLDERS_FLAG"],
});

test("the packaged extension in VS Code", { skip: lacking(CODE_SERVER, CHROMIUM) }, async (t) => {
  const code = new Workbench();
  t.after(() => code.stop());
  const server = writeProgram(code.folder, "server", 'echo $$ > "$0.ran"; exec scoplens-lsp "$@"');
  await code.start({
    "loops.c": PROGRAM,
    "other.c": "void other(int n, int *a) {\n  for (int q = 0; q < n; q++) a[q] = 0;\n}\n",
    "notes.txt": "Not C.\n",
    ".vscode/settings.json": FOLDERS_SETTINGS,
  });
  const { page, panel } = code;
  const race = page.locator(".squiggly-warning, .squiggly-error");
  const current = panel.locator("nav [aria-current=true]");
  const fix = (title: RegExp) => panel.locator(".fix:not(.refused)", { hasText: title }).first();
  const measure = fix(/^Vectorize/).getByRole("button", { name: "Measure" });

  let failed = false;
  const step = (name: string, body: () => Promise<void>) =>
    t.test(name, { skip: failed && "an earlier step failed" }, async () => {
      failed = true;
      await body().catch(async (error: unknown) => {
        await page.screenshot({ path: "dist/failure.png" });
        throw error;
      });
      failed = false;
    });

  await step("a race is a diagnostic", async () => {
    await race.first().waitFor();
    const hover = await code.hover("#pragma", "pragma", "data-race");
    assert.match(await hover.innerText(), /'sum'/);
  });

  await step("a hover has the verdict and the model", async () => {
    const hover = await code.hover("int i = 1", "for", "Sequential.");
    assert.match((await hover.textContent()) ?? "", /flow dependence/);
    await hover.getByText("S0[i, j]").first().waitFor({ state: "attached" });
  });

  await step("a quick-fix ends the race", async () => {
    await page.mouse.move(0, 0);
    await code.click("#pragma", 3);
    await page.keyboard.press("End");
    await code.offer("reduction");
    await page.keyboard.press("Enter");
    await code.line("#pragma omp parallel for reduction(+:").waitFor();
    await race.first().waitFor({ state: "detached" });
  });

  await step("the panel draws the loop at the cursor", async () => {
    await code.click("int i = 1", 10);
    await code.openPanel();
    await current.filter({ hasText: "int i = 1" }).getByText("sequential").waitFor();
    const witness = await panel.locator("svg .witness > title").textContent();
    assert.equal(witness, "i = 1, j = 1 → i = 2, j = 1: flow on 'a'");
    assert.ok((await panel.locator("svg .tile").count()) > 1);
    const [before = "", after = ""] = await panel.locator("pre").allTextContents();
    assert.match(before, /S0\(i, j\)/);
    assert.match(after, /threaded/);
  });

  await step("the file's text stays text, under a policy that the page keeps", async () => {
    assert.ok((await current.innerText()).includes(MARKUP));
    assert.equal(await panel.locator("img").count(), 0);
    const policy = await panel.locator("meta[http-equiv]").getAttribute("content");
    assert.match(policy ?? "", /^default-src 'none';(?!.*unsafe)/);
    const breaches = code.errors.filter((error) => error.includes("Content Security Policy"));
    assert.deepEqual(breaches, []);
  });

  await step("the picture follows the theme", async () => {
    const brightness = async (colorScheme: "dark" | "light") => {
      await page.emulateMedia({ colorScheme });
      const dot = panel.locator(`body.vscode-${colorScheme} .dot`).first();
      await dot.waitFor();
      const fill = await dot.evaluate((drawn) => getComputedStyle(drawn).fill);
      return Number(/\d+/.exec(fill));
    };
    assert.ok((await brightness("dark")) > 150);
    assert.ok((await brightness("light")) < 100);
  });

  await step("the panel moves the cursor, and follows it", async () => {
    await code.leavePanelBy(panel.getByRole("button", { name: "int j = 1" }));
    await code.status("Ln 11, Col 5").waitFor();
    await current.filter({ hasText: "int j = 1" }).waitFor();
    await code.click("void twice", 15);
    await panel.getByText("Put the cursor on a loop").waitFor();
    await code.click("int m = 0", 16);
    await current.filter({ hasText: "int m = 0" }).waitFor();
  });

  await step("the panel keeps its loop while the file does not compile", async () => {
    await page.keyboard.type("@");
    await panel.getByText("does not compile").waitFor();
    assert.equal(await panel.locator("main[inert] svg").count(), 1);
    await page.keyboard.press("Backspace");
    await panel.locator("main:not([inert]) svg").waitFor();
  });

  await step("so far the folder is untrusted: no program, no flag and no measuring", async () => {
    await code.status("Restricted Mode").waitFor();
    await code.status("2/4 parallel").waitFor();
    assert.ok(await measure.isDisabled());
    assert.ok(!existsSync(`${server}.ran`));
  });

  await step("once it is trusted, its settings count", async () => {
    await code.trust();
    await code.status("3/5 parallel").waitFor();
    assert.ok(existsSync(`${server}.ran`));
  });

  await step("the panel measures a fix", async () => {
    await measure.click();
    const values = page.getByPlaceholder("n=1000");
    await values.fill("n=1000");
    await values.press("Enter");
    await page.locator(".notification-list-item", { hasText: "identical" }).first().waitFor();
  });

  await step("the panel drops a file's loop before the next file's answer comes", async () => {
    const id = Number(readFileSync(`${server}.ran`, "utf8"));
    await measure.waitFor();
    // A stopped server stands in for one that takes long.
    process.kill(id, "SIGSTOP");
    try {
      await code.open("other.c");
      await panel.getByText("Analysing").waitFor();
      assert.equal(await panel.getByRole("button", { includeHidden: true }).count(), 0);
    } finally {
      process.kill(id, "SIGCONT");
    }
    await code.click("int q = 0", 2);
    await current.filter({ hasText: "int q = 0" }).waitFor();
  });

  await step("the panel drops the loop of a file that another tab hides", async () => {
    await code.open("notes.txt");
    await panel.getByText("Put the cursor on a loop").waitFor();
    assert.equal(await panel.getByRole("button", { includeHidden: true }).count(), 0);
    await code.open("loops.c");
  });

  await step("the panel applies a fix", async () => {
    await code.click("int i = 1", 10);
    await code.leavePanelBy(fix(/^Optimize/).getByRole("button", { name: "Apply" }));
    await code.line("scoplens:").waitFor();
  });

  await step("an edit of the user's copy makes the fix stale, and the panel reverts it", async () => {
    await code.findLast("a[i][j - 1]) / 2");
    await current.filter({ hasText: "int j = 1" }).waitFor();
    await page.keyboard.press("ArrowRight");
    await page.keyboard.type("0");
    await page.locator(".statusbar-item", { hasText: "1 stale fix" }).waitFor();
    await fix(/^Refresh/).waitFor();
    const buttons = fix(/^Revert/).getByRole("button");
    assert.deepEqual(await buttons.allInnerTexts(), ["Apply"]);
    await code.leavePanelBy(buttons);
    await code.status("3/5 parallel").waitFor();
    await code.findLast("/ 20");
    await code.line("/ 20").waitFor();
  });

  await step("a new profile fills the view of hot loops, and a click goes to one", async () => {
    writeFileSync(`${code.folder}/run.out`, CALLGRIND);
    execFileSync("scoplens", ["profile", "--from", "run.out"], { cwd: code.folder, stdio: "ignore" });
    const rows = page.getByRole("treeitem", { name: /^\d+% / });
    await code.expand("Hot loops", rows.first());
    assert.match((await rows.allInnerTexts()).join("|"), /^75% other[^|]*other\.c:2[^|]*\|25% total/);
    await rows.first().click();
    await code.status("Ln 2, Col 3").waitFor();
    await page.locator(".codelens-decoration", { hasText: "75% of the time" }).waitFor();
  });
});
