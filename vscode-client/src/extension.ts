/** The entry point: wires commands and events to the session. */

import path from "node:path";
import { commands, type ExtensionContext, Uri, window, workspace } from "vscode";
import { Environment } from "./environment";
import { APPLY, applyIfUnchanged } from "./fixes";
import { HotLoops } from "./hotLoops";
import { Panel } from "./panel/panel";
import { Session } from "./session";
import { StatusBar } from "./statusBar";

let current: Session | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("scoplens", { log: true });
  const environment = new Environment(
    path.join(context.globalStorageUri.fsPath, "venv"),
    context.asAbsolutePath("dist/wheel"),
  );
  const statusBar = new StatusBar();
  const hotLoops = new HotLoops(log);
  const session = new Session(environment, log, [statusBar, hotLoops]);
  const page = Uri.joinPath(context.extensionUri, "dist/webview");
  const panel = new Panel(page, () => session.client, log);
  context.subscriptions.push(
    log,
    statusBar,
    hotLoops,
    panel,
    commands.registerCommand("scoplens.showPanel", () => {
      panel.open();
    }),
    commands.registerCommand(APPLY, applyIfUnchanged),
    commands.registerCommand("scoplens.restart", () => session.restart()),
    commands.registerCommand("scoplens.install", () => session.install()),
    commands.registerCommand("scoplens.measure", () => session.measure()),
    commands.registerCommand("scoplens.showLog", () => {
      log.show();
    }),
    workspace.onDidGrantWorkspaceTrust(() => session.restart()),
    workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("scoplens.serverPath")) {
        void session.restart();
      } else if (event.affectsConfiguration("scoplens")) {
        void session.updateSettings().then(() => {
          hotLoops.refresh();
        });
      }
    }),
  );
  current = session;
  void session.restart();
}

export async function deactivate(): Promise<void> {
  await current?.stop();
}
