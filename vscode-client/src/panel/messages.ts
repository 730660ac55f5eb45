/** What the server says of a loop, and what the extension and the panel's page send each other. */

export interface Place {
  range: { start: { line: number; character: number } };
  verdict: string;
  /** Whether `optimize` wrote it. */
  optimized?: boolean;
}

export interface Statement {
  name: string;
  line: number;
  domain: string;
  schedule: string;
  accesses: { text: string; writes: boolean; exact: boolean; relation: string }[];
}

export interface Scop {
  context: string;
  arrays: string[];
  statements: Statement[];
  ast: string;
}

export interface Transform {
  summary: string;
  statements: Pick<Statement, "name" | "line" | "schedule">[];
  ast: string;
}

/** The answer to `scoplens.describeLoop`. */
export interface Loop extends Place {
  version: number;
  function: string;
  summary: string;
  conditions: string[];
  witness: string | null;
  nest: Place[];
  scop: Scop | null;
  transform: Transform | null;
  svg: string | null;
  whyNoSvg: string | null;
}

export interface View {
  loop: Loop;
  /** One for each loop of `loop.nest`: the rest of its first line. */
  headers: string[];
  fixes: { title: string; obstacle?: string; isMeasurable: boolean }[];
  canMeasure: boolean;
}

export interface State {
  /** Tells the page's requests for this view from those for an earlier one. */
  serial: number;
  view?: View;
  /** Why there is no view, or why it is out of date. */
  notice?: string;
}

export type Request =
  | { kind: "ready" }
  | { kind: "apply" | "measure" | "visit"; serial: number; index: number };
