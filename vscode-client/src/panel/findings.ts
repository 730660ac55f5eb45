/** Asks the server about the loop at an editor's cursor. */

import { type CancellationToken, Position, Range, type TextEditor, workspace } from "vscode";
import { ExecuteCommandRequest, type LanguageClient } from "vscode-languageclient/node";
import { type Fix, fixesAt, isMeasurable } from "../fixes";
import type { Loop, Place, View } from "./messages";

export interface Finding {
  editor: TextEditor;
  view: View;
  /** In the order of `view.fixes`. */
  fixes: Fix[];
}

export function startOf({ range: { start } }: Place): Position {
  return new Position(start.line, start.character);
}

export async function find(
  client: LanguageClient,
  editor: TextEditor,
  token: CancellationToken,
): Promise<Finding | undefined> {
  const { document } = editor;
  const line = document.lineAt(editor.selection.active);
  // In the indentation before a loop, that loop is meant and not the one around it.
  const first = line.firstNonWhitespaceCharacterIndex;
  // A loop without braces ends at the last token before its `;`, but is meant after that too.
  const last = line.text.trimEnd().replace(/\s*;$/, "").search(/(?:\b\w+|\S)$/);
  const column = Math.max(Math.min(editor.selection.active.character, last), first);
  const place = client.code2ProtocolConverter.asTextDocumentPositionParams(
    document,
    new Position(line.lineNumber, column),
  );
  const params = { command: "scoplens.describeLoop", arguments: [place] };
  const loop = (await client.sendRequest(ExecuteCommandRequest.type, params, token)) as Loop | null;
  if (!loop) {
    return undefined;
  }
  const fixes = await fixesAt(client, document, new Range(startOf(loop), startOf(loop)), token);
  const view = {
    loop,
    headers: loop.nest.map(startOf).map((at) => document.lineAt(at).text.slice(at.character)),
    fixes: fixes.map((fix) => ({
      title: fix.title,
      obstacle: fix.disabled?.reason,
      isMeasurable: isMeasurable(fix),
    })),
    canMeasure: workspace.isTrusted,
  };
  return { editor, view, fixes };
}
