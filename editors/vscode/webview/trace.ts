// Shows a trace as a table of steps and the values that they change.

import type { TraceView } from "../src/messages";
import type { Step, Values } from "../src/protocol";
import type { Trace } from "../src/traces";
import { addButton, element, main, send, start } from "./page";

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
  const numbers = [index + 1, step.line].map((value) => element("td", "number", String(value)));
  const created = element("tr", `step ${step.kind}`, ...numbers, text, element("td", "", ...assignments(step.changes)));
  created.tabIndex = 0;
  created.onfocus = () => send({ type: "reveal", place: { line: step.line, column: step.column } });
  return created;
}

function table({ steps }: Trace): HTMLElement {
  const body = element("tbody", "");
  for (const [index, step] of steps.entries()) body.append(row(step, index));
  const head = element("tr", "", ...HEADINGS.map((heading) => element("th", "", heading)));
  return element("table", "", element("thead", "", head), body);
}

main.onkeydown = (event) => {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (direction === undefined) return;
  const rows = [...main.querySelectorAll<HTMLElement>(".step")];
  rows[rows.indexOf(event.target as HTMLElement) + direction]?.focus();
  event.preventDefault();
};

const debug = addButton("Debug", "Step through this counterexample", () => send({ type: "action" }));

start(({ trace }: TraceView) => {
  debug.hidden = trace === undefined;
  main.replaceChildren();
  if (trace === undefined) return;
  const values = [...summary("Inputs:", trace.inputs), ...summary("Fails with:", trace.values)];
  main.append(element("h1", "", trace.title), ...values, table(trace));
});
