/** Asks which fix to time, and has the server time it under a notification that can cancel it. */

import { randomUUID } from "node:crypto";
import {
  ProgressLocation,
  type QuickPickItem,
  type TextDocument,
  type TextEditor,
  window,
  workspace,
} from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClient,
  WorkDoneProgress,
} from "vscode-languageclient/node";
import { parseAssignments } from "./assignments";
import { fixesAt, type FixRequest, isMeasurable } from "./fixes";

const TUNING_SECONDS = 30;

interface Choice extends QuickPickItem {
  fix: FixRequest;
}

/** The server itself shows the result, and offers to apply the fix. */
export async function measure(client: LanguageClient | undefined): Promise<void> {
  const editor = window.activeTextEditor;
  if (!workspace.isTrusted) {
    throw new Error("Measuring runs the file's code, so it needs a trusted workspace.");
  }
  if (!client?.isRunning()) {
    throw new Error("The scoplens server is not running.");
  }
  const choices = editor?.document.languageId === "c" ? await choicesAt(client, editor) : [];
  if (!editor || choices.length === 0) {
    void window.showInformationMessage("Put the cursor on a loop for which scoplens has a fix.");
    return;
  }
  const { version } = editor.document;
  const choice = await window.showQuickPick(choices, { placeHolder: "The fix to measure" });
  if (choice) {
    await measureFix(client, editor.document, version, choice.fix);
  }
}

/** `version` is the one for which the fix was offered. */
export async function measureFix(
  client: LanguageClient,
  document: TextDocument,
  version: number,
  fix: FixRequest,
): Promise<void> {
  const parameters = await askParameters();
  if (!parameters) {
    return;
  }
  if (document.version !== version) {
    throw new Error("The file has changed.");
  }
  await run(client, { ...fix, uri: client.code2ProtocolConverter.asUri(document.uri), parameters });
}

async function choicesAt(client: LanguageClient, editor: TextEditor): Promise<Choice[]> {
  return (await fixesAt(client, editor.document, editor.selection)).flatMap((action) => {
    if (action.disabled || !isMeasurable(action)) {
      return [];
    }
    const fix = action.data.request;
    const plain = { label: fix.action, detail: action.title, fix };
    const tuned = {
      label: "optimize, tuned",
      detail: `Try its variants for ${String(TUNING_SECONDS)} s, and measure the fastest`,
      fix: { ...fix, tuneSeconds: TUNING_SECONDS },
    };
    return fix.action === "optimize" ? [plain, tuned] : [plain];
  });
}

async function askParameters(): Promise<Record<string, number> | undefined> {
  const text = await window.showInputBox({
    prompt: "Values for the function's parameters. Those that you leave out are chosen for you.",
    placeHolder: "n=1000, image->width=1920",
    validateInput: (typed) => (parseAssignments(typed) ? undefined : "Write each as NAME=NUMBER."),
  });
  return text === undefined ? undefined : parseAssignments(text);
}

async function run(client: LanguageClient, argument: object): Promise<void> {
  await window.withProgress(
    { location: ProgressLocation.Notification, title: "Measuring", cancellable: true },
    async (progress, cancellation) => {
      const workDoneToken = randomUUID();
      let shown = 0;
      const listener = client.onProgress(WorkDoneProgress.type, workDoneToken, (step) => {
        if (step.kind === "report") {
          const percentage = step.percentage ?? shown;
          progress.report({ message: step.message, increment: percentage - shown });
          shown = percentage;
        }
      });
      const params = { command: "scoplens.measureFix", arguments: [argument], workDoneToken };
      try {
        await client.sendRequest(ExecuteCommandRequest.type, params, cancellation);
      } catch (error) {
        if (!cancellation.isCancellationRequested) {
          throw error;
        }
      } finally {
        listener.dispose();
      }
    },
  );
}
