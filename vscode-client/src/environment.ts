/** The virtual environment that the server is installed into. Knows nothing of VS Code. */

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import { checkServer, SERVER } from "./programs";

export interface Watcher {
  /** Takes each line that the installation prints. */
  log: (line: string) => void;
  signal?: AbortSignal;
}

/** Holds the digest of the installed wheel. */
const RECEIPT = "wheel.sha256";

export class Environment {
  constructor(
    private readonly root: string,
    private readonly wheelFolder: string,
  ) {}

  /** The server, if it was installed from this extension's wheel and its Python is still there. */
  async findServer(): Promise<string | undefined> {
    const [server, receipt] = [program(this.root, SERVER), path.join(this.root, RECEIPT)];
    const usable =
      [receipt, server, program(this.root, "python")].every((file) => existsSync(file)) &&
      (await readFile(receipt, "utf8")) === (await digest(await this.wheel()));
    return usable ? server : undefined;
  }

  /** Builds a new environment beside the present one, which stays until the new server runs. */
  async install(python: string, watcher: Watcher): Promise<void> {
    // By path, never by name: a package index may hold somebody else's "scoplens".
    const wheel = await this.wheel();
    const draft = await this.newDraft();
    try {
      await runModule(python, "venv", [draft], draft, watcher);
      const options = ["--no-input", "--disable-pip-version-check", "--progress-bar=off"];
      const args = ["install", ...options, `${wheel}[clang]`];
      await runModule(program(draft, "python"), "pip", args, draft, watcher);
      await checkNewServer(program(draft, SERVER));
      await writeFile(path.join(draft, RECEIPT), await digest(wheel));
      await this.retargetScripts(draft);
      watcher.signal?.throwIfAborted();
      await this.replaceWith(draft);
    } finally {
      await remove(draft);
    }
  }

  /** Also removes those that an editor left when it was closed during an installation. */
  private async newDraft(): Promise<string> {
    const [folder, prefix] = [path.dirname(this.root), `${path.basename(this.root)}-`];
    await mkdir(folder, { recursive: true });
    for (const name of (await readdir(folder)).filter((each) => each.startsWith(prefix))) {
      await remove(path.join(folder, name));
    }
    return mkdtemp(path.join(folder, prefix));
  }

  /** pip writes the path of the environment's Python into each script. */
  private async retargetScripts(draft: string): Promise<void> {
    const from = program(path.basename(draft), "python");
    const to = program(path.basename(this.root), "python");
    for (const entry of await readdir(path.join(draft, "bin"), { withFileTypes: true })) {
      const file = program(draft, entry.name);
      const text = entry.isFile() ? await readFile(file, "utf8") : "";
      if (text.startsWith("#!")) {
        await writeFile(file, text.replaceAll(from, to));
      }
    }
  }

  private async replaceWith(draft: string): Promise<void> {
    if (!existsSync(this.root)) {
      await rename(draft, this.root);
      return;
    }
    const old = `${draft}-old`;
    await rename(this.root, old);
    await rename(draft, this.root).catch(async (error: unknown) => {
      await rename(old, this.root);
      throw error;
    });
    await remove(old);
  }

  private async wheel(): Promise<string> {
    const names = await readdir(this.wheelFolder).catch(() => []);
    const name = names.find((candidate) => candidate.endsWith(".whl"));
    if (!name) {
      throw new Error("This build of the extension holds no server; 'npm run package' adds it.");
    }
    return path.join(this.wheelFolder, name);
  }
}

function program(environment: string, name: string): string {
  return path.join(environment, "bin", name);
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** No setting is to blame for this one. */
function checkNewServer(server: string): Promise<void> {
  return checkServer(server).catch(() => {
    throw new Error("The new server does not run.");
  });
}

async function runModule(
  python: string,
  module: string,
  args: string[],
  cwd: string,
  watcher: Watcher,
): Promise<void> {
  const child = spawn(python, ["-I", "-u", "-m", module, ...args], {
    cwd,
    signal: watcher.signal,
    stdio: ["ignore", "pipe", "pipe"],
  });
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", watcher.log);
  }
  // Also when it is cancelled, so that it cannot write into a folder that is being removed.
  const closed = new Promise((resolve) => child.on("close", resolve));
  await once(child, "close").finally(() => closed);
  if (child.exitCode !== 0) {
    throw new Error(`'python -m ${module}' failed.`);
  }
}

async function digest(file: string): Promise<string> {
  return createHash("sha256")
    .update(await readFile(file))
    .digest("hex");
}
