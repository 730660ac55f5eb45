/** Words the server's summary of a file for the status bar. */

/** The parameters of `scoplens/status`. */
export interface Status {
  uri: string;
  state: "ready" | "broken" | "failed";
  verdicts: Record<"parallel" | "conditional" | "sequential" | "unknown", number>;
  races: number;
  staleFixes?: number;
  error?: { line: number; message: string };
}

export interface Wording {
  /** May name icons, so it never holds the user's own text. */
  text: string;
  /** Plain text. */
  tooltip: string;
}

/** Without a status, the file's first analysis has not ended. */
export function wordStatus(status: Status | undefined): Wording {
  if (!status) {
    return { text: "$(sync~spin) scoplens", tooltip: "Analysing this file." };
  }
  if (status.error) {
    const { line, message } = status.error;
    return {
      text: "$(debug-pause) scoplens",
      tooltip: `Paused until the file compiles. Line ${String(line)}: ${message}`,
    };
  }
  if (status.state === "failed") {
    return { text: "$(error) scoplens", tooltip: "This file was not analysed. The log says why." };
  }
  const { verdicts, races, staleFixes } = status;
  const counts = Object.entries(verdicts).filter(([, count]) => count > 0);
  const loops = counts.reduce((sum, [, count]) => sum + count, 0);
  if (loops === 0) {
    return { text: "$(check) scoplens", tooltip: "This file has no loops." };
  }
  const share = `${String(verdicts.parallel + verdicts.conditional)}/${String(loops)} parallel`;
  const listed = counts.map(([verdict, count]) => `${String(count)} ${verdict}`).join(", ");
  const warnings = [
    races && counted(races, "race"),
    staleFixes && counted(staleFixes, "stale fix", "stale fixes"),
  ].filter(Boolean);
  return {
    text: `$(${warnings.length > 0 ? "warning" : "check"}) ${[...warnings, share].join(", ")}`,
    tooltip: `scoplens found ${counted(loops, "loop")}: ${listed}.`,
  };
}

function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${String(count)} ${count === 1 ? noun : plural}`;
}
