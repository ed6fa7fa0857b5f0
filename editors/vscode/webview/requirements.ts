// Shows requirements and covers by name, each with its status.

import type { RequirementsView } from "../src/messages";
import { lineLabel } from "../src/places";
import type { Requirement } from "../src/requirements";
import { addButton, element, main, send, start } from "./page";
import { sourceRow, table } from "./table";

const HEADINGS = ["Name", "Kind", "Status", "Description", "Line"];

function row({ name, kind, status, description, place }: Requirement): HTMLElement {
  const cells = [element("td", "", name), element("td", "", kind), element("td", status, status)];
  return sourceRow(place, "", ...cells, element("td", "", description), element("td", "number", lineLabel(place)));
}

addButton("Recheck", "Check now, without cached results", () => send({ type: "action" }));

start(({ requirements = [] }: RequirementsView) => {
  main.replaceChildren();
  if (requirements.length > 0) main.append(table(HEADINGS, requirements.map(row)));
});
