/** The SCoP panel: follows the cursor, and carries out what its buttons ask for. */

import { isDeepStrictEqual } from "node:util";
import {
  CancellationTokenSource,
  Disposable,
  languages,
  type LogOutputChannel,
  Selection,
  type TextDocument,
  type TextEditor,
  type Uri,
  ViewColumn,
  type WebviewPanel,
  window,
  workspace,
} from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { showFailure } from "../dialogs";
import { applyFix } from "../fixes";
import { measureFix } from "../measure";
import { find, type Finding, startOf } from "./findings";
import type { Request, State } from "./messages";
import { shell } from "./shell";

const SETTLING_MILLISECONDS = 120;

const NO_LOOP = "Put the cursor on a loop in a C file.";

const FAILURES = {
  ready: "The panel was not filled.",
  visit: "The loop was not shown.",
  apply: "The fix was not applied.",
  measure: "Nothing was measured.",
};

export class Panel {
  private panel: WebviewPanel | undefined;
  /** The last one with C in it, while it is in view. None is active while the panel has the focus. */
  private editor: TextEditor | undefined;
  private finding: Finding | undefined;
  private serial = 0;
  private timer: NodeJS.Timeout | undefined;
  private asking = new CancellationTokenSource();

  constructor(
    private readonly folder: Uri,
    private readonly client: () => LanguageClient | undefined,
    private readonly log: LogOutputChannel,
  ) {}

  open(): void {
    this.follow(window.activeTextEditor);
    if (this.panel) {
      this.panel.reveal(undefined, true);
      return;
    }
    const panel = window.createWebviewPanel(
      "scoplens.panel",
      "SCoP",
      { viewColumn: ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, localResourceRoots: [this.folder] },
    );
    const listeners = this.listen(panel);
    panel.onDidDispose(() => {
      listeners.dispose();
      this.asking.cancel();
      this.panel = this.editor = this.finding = undefined;
    });
    panel.webview.html = shell(panel.webview, this.folder);
    this.panel = panel;
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private listen(panel: WebviewPanel): Disposable {
    const changed = (document: TextDocument) => {
      if (document === this.editor?.document) {
        this.refreshSoon();
      }
    };
    return Disposable.from(
      panel.webview.onDidReceiveMessage((request: Request) =>
        this.serve(request).catch((error: unknown) => {
          void showFailure(FAILURES[request.kind], error, this.log);
        }),
      ),
      window.onDidChangeActiveTextEditor((editor) => {
        this.follow(editor);
      }),
      window.onDidChangeVisibleTextEditors((editors) => {
        const { document, viewColumn } = this.editor ?? {};
        // A file that the panel itself covers is still the one that the user looks at.
        if (!editors.some((each) => each.document === document) && viewColumn !== panel.viewColumn) {
          this.turnTo(undefined);
        }
      }),
      window.onDidChangeTextEditorSelection(({ textEditor }) => {
        this.follow(textEditor);
      }),
      workspace.onDidChangeTextDocument(({ document }) => {
        changed(document);
      }),
      workspace.onDidCloseTextDocument(changed),
      // New diagnostics also follow the server's start, and a change to a setting or a header.
      languages.onDidChangeDiagnostics(({ uris }) => {
        if (uris.some((uri) => uri.toString() === this.editor?.document.uri.toString())) {
          this.refreshSoon();
        }
      }),
    );
  }

  private follow(editor: TextEditor | undefined): void {
    if (editor?.document.languageId === "c") {
      this.turnTo(editor);
    }
  }

  /** Another file's answer may take long, and until then no button may act on the last one. */
  private turnTo(editor: TextEditor | undefined): void {
    if (editor?.document !== this.editor?.document) {
      void this.show(undefined, editor ? "Analysing…" : NO_LOOP);
    }
    this.editor = editor;
    this.refreshSoon();
  }

  private async show(finding: Finding | undefined, notice: string | undefined): Promise<void> {
    this.serial += Number(!isDeepStrictEqual(finding?.view, this.finding?.view));
    this.finding = finding;
    const state: State = { serial: this.serial, view: finding?.view, notice };
    await this.panel?.webview.postMessage(state);
  }

  private refreshSoon(): void {
    this.asking.cancel();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), SETTLING_MILLISECONDS);
  }

  /** A hidden page is dropped, and says "ready" when it is shown again. */
  private async refresh(): Promise<void> {
    if (!this.panel?.visible) {
      return;
    }
    const [client, editor] = [this.client(), this.editor];
    const { token } = (this.asking = new CancellationTokenSource());
    let finding: Finding | undefined;
    let notice: string | undefined;
    try {
      if (!client?.isRunning()) {
        throw new Error("The scoplens server is not running.");
      }
      finding = editor?.document.isClosed === false ? await find(client, editor, token) : undefined;
      notice = finding ? undefined : NO_LOOP;
    } catch (error) {
      // The last view stays while a line is half typed.
      finding = this.finding?.editor === editor ? this.finding : undefined;
      notice = error instanceof Error ? error.message : String(error);
    }
    if (!token.isCancellationRequested) {
      await this.show(finding, notice);
    }
  }

  private async serve(request: Request): Promise<void> {
    const [client, finding] = [this.client(), this.finding];
    if (request.kind === "ready") {
      this.refreshSoon();
      return;
    }
    if (!client || !finding || request.serial !== this.serial) {
      return;
    }
    const { document, viewColumn } = finding.editor;
    const [fix, place] = [finding.fixes[request.index], finding.view.loop.nest[request.index]];
    if (request.kind === "visit" && place) {
      const selection = new Selection(startOf(place), startOf(place));
      await window.showTextDocument(document, { viewColumn, selection });
    } else if (request.kind === "apply" && fix) {
      await window.showTextDocument(document, viewColumn);
      await applyFix(client, fix);
    } else if (request.kind === "measure" && fix) {
      await measureFix(client, document, finding.view.loop.version, fix.data.request);
    }
  }
}
