/** What the panel shows of one loop, from the top down. */

import type { Loop, Scop, Transform, View } from "../src/panel/messages";
import { button, type Child, code, drawing, element, section, table } from "./elements";

type Press = (kind: "apply" | "measure" | "visit", index: number) => () => void;

export function sections(view: View, press: Press): Child[] {
  const { loop } = view;
  const picture = loop.svg ? drawing(loop.svg) : loop.whyNoSvg;
  return [
    nest(view, press),
    verdict(loop),
    picture && section("Iteration space", element("figure", "", picture)),
    view.fixes.length > 0 && section("Fixes", ...fixes(view, press)),
    loop.scop && section("AST", code(loop.scop.ast)),
    loop.transform && section("AST after optimize", ...transformed(loop.transform)),
    loop.scop && section("Model", ...model(loop.scop)),
  ];
}

function nest({ loop, headers }: View, press: Press): HTMLElement {
  const rows = loop.nest.map((place, n) => {
    const { line, character } = place.range.start;
    const label = place.optimized ? "optimized" : place.verdict;
    const row = button(
      "",
      press("visit", n),
      element("span", "line", String(line + 1)),
      element("code", "", headers[n]),
      element("span", `verdict ${label}`, label),
    );
    row.ariaCurrent = String(
      line === loop.range.start.line && character === loop.range.start.character,
    );
    return row;
  });
  return element("nav", "", element("h1", "", loop.function), ...rows);
}

function verdict({ summary, conditions, witness }: Loop): HTMLElement {
  const terms = [...conditions, witness].filter((term) => term && !summary.includes(term));
  return element(
    "header",
    "",
    element("p", "", summary),
    terms.length > 0 && element("ul", "", ...terms.map((term) => element("li", "", term))),
  );
}

function fixes(view: View, press: Press): HTMLElement[] {
  return view.fixes.map(({ title, obstacle, isMeasurable }, n) => {
    if (obstacle) {
      return element("div", "fix refused", element("span", "", `${title}: ${obstacle}`));
    }
    const measure = button("secondary", press("measure", n), "Measure");
    if (!view.canMeasure) {
      measure.disabled = true;
      measure.title = "Measuring runs the file's code, so it needs a trusted workspace.";
    }
    const apply = button("primary", press("apply", n), "Apply");
    return element("div", "fix", element("span", "", title), apply, isMeasurable && measure);
  });
}

function transformed({ summary, statements, ast }: Transform): HTMLElement[] {
  return [
    element("p", "", `It ${summary}.`),
    code(ast),
    table(statements.map(({ line, schedule }) => [`line ${String(line)}`, schedule])),
  ];
}

function model(scop: Scop): HTMLElement[] {
  const arrays = scop.arrays.map((array): [string, string] => ["array", array]);
  const statements = scop.statements.flatMap((statement) => [
    element("h2", "", `${statement.name}, line ${String(statement.line)}`),
    table([
      ["domain", statement.domain],
      ["schedule", statement.schedule],
      ...statement.accesses.map(({ text, writes, exact, relation }): [string, string] => {
        const verb = writes ? "write" : "read";
        return [exact ? `${verb}s` : `may ${verb}`, `${text}\n${relation}`];
      }),
    ]),
  ]);
  return [table([["context", scop.context], ...arrays]), ...statements];
}
