// Shows a trace as a table of steps and the values that they change.

import type { TraceView } from "../src/messages";
import { lineLabel } from "../src/places";
import type { Step, Values } from "../src/protocol";
import { addButton, element, main, send, start } from "./page";
import { sourceRow, table } from "./table";

const HEADINGS = ["#", "Line", "Step", "Changes"];

function assignments(values: Values): HTMLElement[] {
  return Object.entries(values).map(([name, value]) =>
    element("code", "change", `${name} = `, element("b", "", value)),
  );
}

function summary(label: string, values: Values): HTMLElement[] {
  return Object.keys(values).length === 0 ? [] : [element("div", "summary", `${label} `, ...assignments(values))];
}

function row(step: Step, index: number): HTMLElement {
  const text = element("td", "text", step.text);
  text.style.setProperty("--depth", String(step.depth));
  const numbers = [String(index + 1), lineLabel(step)].map((value) => element("td", "number", value));
  return sourceRow(step, step.kind, ...numbers, text, element("td", "", ...assignments(step.changes)));
}

const debug = addButton("Debug", "Step through this counterexample", () => send({ type: "action" }));

start(({ trace }: TraceView) => {
  debug.hidden = trace === undefined;
  main.replaceChildren();
  if (trace === undefined) return;
  const values = [...summary("Inputs:", trace.inputs), ...summary("Fails with:", trace.values)];
  main.append(element("h1", "", trace.title), ...values, table(HEADINGS, trace.steps.map(row)));
});
