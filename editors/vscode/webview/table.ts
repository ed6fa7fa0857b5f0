// A table whose rows go to the source, by a click or the arrow keys.

import type { Place } from "../src/protocol";
import { element, main, send } from "./page";

export function sourceRow({ line, column, file }: Place, className: string, ...cells: HTMLElement[]): HTMLElement {
  const created = element("tr", `step ${className}`, ...cells);
  created.tabIndex = 0;
  created.onfocus = () => send({ type: "reveal", place: { line, column, file } });
  return created;
}

export function table(headings: string[], rows: HTMLElement[]): HTMLElement {
  const body = element("tbody", "");
  for (const row of rows) body.append(row);
  const head = element("tr", "", ...headings.map((heading) => element("th", "", heading)));
  return element("table", "", element("thead", "", head), body);
}

main.onkeydown = (event) => {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (direction === undefined || event.defaultPrevented) return;
  const rows = [...main.querySelectorAll<HTMLElement>(".step")];
  rows[rows.indexOf(event.target as HTMLElement) + direction]?.focus();
  event.preventDefault();
};
