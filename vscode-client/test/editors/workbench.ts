/** A real VS Code with the packaged extension: code-server on this machine, shown in Chromium. */

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { type Browser, chromium, type FrameLocator, type Locator, type Page } from "playwright-core";
import { CHROMIUM, CODE_SERVER, NODE, PATIENCE } from "./installation";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "window.autoDetectColorScheme": true,
  "window.commandCenter": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

const SERVING = [
  "--bind-addr=127.0.0.1:0",
  "--auth=none",
  "--disable-proxy",
  "--disable-telemetry",
  "--disable-update-check",
  "--idle-timeout-seconds=300", // In case the test is killed.
];

const BROWSING = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

export class Workbench {
  /** What the pages have logged as errors, a breach of a content security policy included. */
  readonly errors: string[] = [];
  page!: Page;
  private readonly root = mkdtempSync(path.join(tmpdir(), "scoplens-"));
  readonly folder = path.join(this.root, "examples");
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  /** Opens a folder of these files in Restricted Mode, and the first of them. */
  async start(files: Record<string, string>, settings: object = {}): Promise<void> {
    for (const [name, text] of Object.entries(files)) {
      write(path.join(this.folder, name), text);
    }
    for (const scope of ["User", "Machine"]) {
      const file = path.join(this.root, "data", scope, "settings.json");
      write(file, JSON.stringify({ ...SETTINGS, ...settings }));
    }
    const host = await this.serve();
    this.browser = await chromium.launch({
      executablePath: CHROMIUM,
      args: BROWSING,
      timeout: PATIENCE,
    });
    this.page = await this.browser.newPage({ viewport: { width: 1280, height: 800 } });
    this.page.setDefaultTimeout(PATIENCE);
    this.page.on("console", (message) => {
      if (message.type() === "error") {
        this.errors.push(message.text());
      }
    });
    const first = `vscode-remote://${host}${this.folder}/${Object.keys(files)[0] ?? ""}`;
    const payload = JSON.stringify([["openFile", first]]);
    const query = new URLSearchParams({ folder: this.folder, payload });
    await this.page.goto(`http://${host}/?${query.toString()}`);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      // The whole group, which has the extension host and the language server.
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.root, { recursive: true, maxRetries: 10 });
  }

  get panel(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  /** The first of the editor's lines that holds `text`. */
  line(text: string): Locator {
    return this.page.locator(".editor-instance .view-line", { hasText: text }).first();
  }

  /** Puts the cursor at the start of that line. A code lens may move it from under the mouse. */
  async click(text: string, number: number): Promise<void> {
    const place = this.status(`Ln ${String(number)}, Col 1`);
    await until(place, () => this.line(text).click({ position: { x: 1, y: 8 } }));
  }

  /** Selects the last place that has this text. */
  async findLast(text: string): Promise<void> {
    await this.page.locator(".editor-instance .view-lines").first().click();
    await this.page.keyboard.press("Control+End");
    await this.page.keyboard.press("Control+f");
    await this.page.getByRole("textbox", { name: "Find" }).fill(text);
    await this.page.keyboard.press("Shift+Enter");
    // Escape would close a notification first.
    await this.page.locator(".find-widget").getByRole("button", { name: /^Close/ }).click();
  }

  status(text: string): Locator {
    return this.page.locator(".statusbar-item").getByText(text, { exact: true });
  }

  /** Opens a file of the folder in the first group of editors. */
  async open(name: string): Promise<void> {
    await this.page.locator(".editor-instance .view-lines").first().click();
    await this.page.getByRole("treeitem", { name }).dblclick();
    await this.page.getByRole("tab", { name, selected: true }).waitFor();
  }

  /** Opens a view of the Explorer, until `content` is there. */
  async expand(view: string, content: Locator): Promise<void> {
    const header = this.page.locator(".pane-header", { hasText: view });
    await header.waitFor();
    if ((await header.getAttribute("aria-expanded")) === "false") {
      await header.click();
    }
    await content.waitFor();
  }

  async openPanel(): Promise<void> {
    await this.page.getByRole("button", { name: "Show SCoP Panel" }).click();
  }

  /**
   * Presses a button of the panel that sends the focus to the editor. VS Code polls whether the
   * panel has the focus. If it heard so only after that, no click in the editor would end it.
   */
  async leavePanelBy(button: Locator): Promise<void> {
    const active = this.page.locator(".editor-group-container.active");
    await until(active.getByRole("tab", { name: "SCoP" }), () => button.focus());
    // By key, since a message may cover the button.
    await button.press("Enter");
  }

  async trust(): Promise<void> {
    const restricted = this.status("Restricted Mode");
    await restricted.click();
    await this.page.getByRole("button", { name: /^Trust(,|$)/ }).click();
    await restricted.waitFor({ state: "detached" });
    await this.page.getByRole("button", { name: "Close Modal Editor" }).click();
  }

  /** Rests the mouse on a word until a hover has that text. One that is up too early stays so. */
  async hover(line: string, word: string, text: string): Promise<Locator> {
    const hover = this.page.locator(".monaco-hover:visible", { hasText: text }).first();
    await until(hover, async () => {
      await this.page.mouse.move(0, 0);
      await this.page.keyboard.press("Escape");
      await this.line(line).getByText(word).first().hover({ force: true });
    });
    return hover;
  }

  /** Opens the quick-fixes at the cursor and goes to one, with keys: the menu swallows a click. */
  async offer(title: string): Promise<void> {
    const entries = this.page.locator(".action-widget .monaco-list-row", { hasText: title });
    await until(entries, async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("Control+.");
    });
    const focused = entries.and(this.page.locator(".focused"));
    await until(focused, () => this.page.keyboard.press("ArrowDown"));
  }

  private async serve(): Promise<string> {
    // Without VSCODE_CLI, extensions would get the PATH of a login shell.
    const env = { ...process.env, HOME: this.root, EXTENSIONS_GALLERY: "{}", VSCODE_CLI: "1" };
    const common = [
      CODE_SERVER,
      `--config=${this.root}/config.yaml`,
      `--user-data-dir=${this.root}/data`,
      `--extensions-dir=${this.root}/extensions`,
    ];
    const vsix = path.resolve("scoplens.vsix");
    await promisify(execFile)(NODE, [...common, "--install-extension", vsix], { env });
    const server = spawn(NODE, [...common, ...SERVING], { env, detached: true });
    this.server = server;
    return new Promise((resolve, reject) => {
      let log = "";
      for (const stream of [server.stdout, server.stderr]) {
        stream.on("data", (chunk: Buffer) => {
          log += chunk.toString();
          const host = /listening on http:\/\/([\d.:]+)\//.exec(log)?.[1];
          if (host) {
            resolve(host);
          }
        });
      }
      server.on("exit", () => {
        reject(new Error(`code-server ended:\n${log}`));
      });
    });
  }
}

/** Repeats a step, at growing intervals, until `goal` is there. */
async function until(goal: Locator, step: () => Promise<void>): Promise<void> {
  for (let timeout = 2000; !(await goal.isVisible()); timeout *= 2) {
    await step();
    await goal.waitFor({ timeout }).catch((error: unknown) => {
      if (timeout > PATIENCE / 2) {
        throw error;
      }
    });
  }
}

function write(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}
