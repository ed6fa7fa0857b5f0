// A table of steps and the values that they change.

import { lineLabel } from "../src/places";
import type { Step, Values } from "../src/protocol";
import { element } from "./page";
import { sourceRow, table } from "./table";

const HEADINGS = ["#", "Line", "Step", "Changes"];

/** Each word is a box of its own, so a line breaks between words and never inside `Train[0].position`. */
function words(text: string): (Node | string)[] {
  return text.split(/(\s+)/).map((part) => (part.trim() === "" ? part : element("span", "word", part)));
}

export function assignments(values: Values): HTMLElement[] {
  return Object.entries(values).map(([name, value]) =>
    element("code", "change", element("span", "word", `${name} =`), " ", element("b", "", value)),
  );
}

function row(step: Step, index: number): HTMLElement {
  const numbers = [String(index + 1), lineLabel(step)].map((value) => element("td", "number", value));
  const cells = [element("td", "text", ...words(step.text)), element("td", "changes", ...assignments(step.changes))];
  const created = sourceRow(step, step.kind, ...numbers, ...cells);
  created.style.setProperty("--depth", String(step.depth));
  return created;
}

/** Returns the table, and its row for each step. */
export function stepTable(steps: Step[]): [HTMLElement, HTMLElement[]] {
  const rows = steps.map(row);
  const created = table(HEADINGS, rows);
  created.className = "steps";
  return [created, rows];
}
