/** Lists the server's fixes at a place, and applies one. */

import {
  type CancellationToken,
  type Range,
  type TextDocument,
  window,
  workspace,
  type WorkspaceEdit,
} from "vscode";
import {
  type CodeAction,
  CodeActionKind,
  CodeActionRequest,
  CodeActionResolveRequest,
  type LanguageClient,
  type Middleware,
} from "vscode-languageclient/node";

/** The command that runs `applyIfUnchanged`. */
export const APPLY = "scoplens.applyEdit";

export interface FixRequest {
  action: string;
  tuneSeconds?: number;
}

/** What the `data` of each of the server's actions says of the text that it is for. */
interface Target {
  uri: string;
  version: number;
}

export interface Fix extends CodeAction {
  data: Target & { request: FixRequest };
}

/** `refresh` and `revert` mend or undo an earlier fix, and have no speed-up of their own. */
export function isMeasurable(fix: Fix): boolean {
  return !["refresh", "revert"].includes(fix.data.request.action);
}

/** With those that cannot apply, which are `disabled`. */
export async function fixesAt(
  client: LanguageClient,
  document: TextDocument,
  range: Range,
  token?: CancellationToken,
): Promise<Fix[]> {
  const convert = client.code2ProtocolConverter;
  const params = {
    textDocument: convert.asTextDocumentIdentifier(document),
    range: convert.asRange(range),
    context: { diagnostics: [], only: [CodeActionKind.QuickFix] },
  };
  const actions = await client.sendRequest(CodeActionRequest.type, params, token);
  return (actions ?? []).filter((action): action is Fix =>
    Boolean((action as Partial<Fix>).data?.request),
  );
}

/** Where there is no edit, as after a change to the file, the server says why. */
export async function applyFix(client: LanguageClient, fix: Fix): Promise<void> {
  const { edit } = await client.sendRequest(CodeActionResolveRequest.type, fix);
  const converted = await client.protocol2CodeConverter.asWorkspaceEdit(edit);
  if (converted) {
    await applyIfUnchanged(converted, fix.data);
  }
}

/**
 * Turns a resolved action's edit into a command that applies it. VS Code would apply the edit itself
 * to any version of the text, and the server hears of a keystroke only after a delay.
 */
export const guardEdit: Middleware["resolveCodeAction"] = async (action, token, next) => {
  const resolved = await next(action, token);
  if (resolved?.edit) {
    const { data } = action as { data?: Target };
    resolved.command = { title: action.title, command: APPLY, arguments: [resolved.edit, data] };
    resolved.edit = undefined;
  }
  return resolved;
};

/** `workspace.applyEdit` in turn refuses if a keystroke is still on its way to the extension. */
export async function applyIfUnchanged(edit: WorkspaceEdit, target: Target): Promise<void> {
  const document = workspace.textDocuments.find(({ uri }) => uri.toString() === target.uri);
  if (document?.version !== target.version || !(await workspace.applyEdit(edit))) {
    void window.showInformationMessage("The fix was not applied, because the file has changed.");
  }
}
