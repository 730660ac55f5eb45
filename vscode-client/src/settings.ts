/** Reads the user's settings. VS Code leaves out the restricted ones of an untrusted folder. */

import { homedir } from "node:os";
import { workspace } from "vscode";
import type { Places } from "./programs";

export function programSetting(name: "serverPath" | "pythonPath"): string {
  return workspace.getConfiguration("scoplens").get(name, "");
}

/** The settings that the server reads, in the shape that it reads them. */
export function serverSettings(): object {
  const section = workspace.getConfiguration("scoplens");
  const names = [
    ...["clang", "flags", "assumeNoOverlap", "level", "select", "ignore"],
    ...["compileErrors", "clangRemarks", "codeLens", "inlayHints", "profile"],
  ];
  const values = Object.fromEntries(names.map((name) => [name, section.get(name)]));
  return { scoplens: { ...values, trusted: workspace.isTrusted } };
}

export function places(): Places {
  // Even the user's own ".venv/bin/scoplens-lsp" must not lead into an untrusted folder.
  const folder = workspace.isTrusted ? workspace.workspaceFolders?.[0]?.uri.fsPath : undefined;
  return { searchPath: process.env.PATH ?? "", folder: folder ?? homedir() };
}
