// Shows a picture with pan and zoom. A click goes to the source.

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import type { GraphView } from "../src/messages";
import { addButton, element, main, send, start } from "./page";

const LARGEST_FIT = 1.3;
const ZOOM_STEP = 1.3;
const PAN_STEP = 60;
const MARGIN = 16;

const sheet = main.appendChild(element("div", "sheet"));
const viewport = select(main);
let subject: string | undefined;
/** Until the user pans or zooms, the picture keeps fitting the panel. */
let fitting = true;

const camera = zoom<HTMLElement, unknown>()
  .scaleExtent([0.02, 8])
  .clickDistance(4)
  .on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
    sheet.style.transform = `translate(${transform.x}px, ${transform.y}px) scale(${transform.k})`;
    if (sourceEvent) fitting = false;
  });
viewport.call(camera).on("dblclick.zoom", null);

function fit(): void {
  fitting = true;
  const [width, height] = [sheet.offsetWidth, sheet.offsetHeight];
  if (width === 0 || main.clientWidth <= MARGIN) return;
  const scale = Math.min(LARGEST_FIT, (main.clientWidth - MARGIN) / width, (main.clientHeight - MARGIN) / height);
  const centre = zoomIdentity.translate(
    (main.clientWidth - width * scale) / 2,
    (main.clientHeight - height * scale) / 2,
  );
  camera.transform(viewport, centre.scale(scale));
}

function zoomBy(factor: number): void {
  fitting = false;
  camera.scaleBy(viewport, factor);
}

function panBy(right: number, down: number): void {
  fitting = false;
  camera.translateBy(viewport, -right * PAN_STEP, -down * PAN_STEP);
}

function goToSource({ target }: Event): void {
  const data = (target as Element).closest<SVGElement>("[data-line]")?.dataset;
  if (data) send({ type: "reveal", place: { line: Number(data.line), column: Number(data.column ?? 1) } });
}

const KEYS: Record<string, (event: Event) => void> = {
  Enter: goToSource,
  "+": () => zoomBy(ZOOM_STEP),
  "=": () => zoomBy(ZOOM_STEP),
  "-": () => zoomBy(1 / ZOOM_STEP),
  "0": fit,
  ArrowLeft: () => panBy(-1, 0),
  ArrowRight: () => panBy(1, 0),
  ArrowUp: () => panBy(0, -1),
  ArrowDown: () => panBy(0, 1),
};

addButton("−", "Zoom out", () => zoomBy(1 / ZOOM_STEP));
addButton("+", "Zoom in", () => zoomBy(ZOOM_STEP));
addButton("Fit", "Fit the picture to the panel", fit);
addButton("Export", "Save as SVG, DOT, Mermaid or JSON", () => send({ type: "action" }));
main.tabIndex = 0;
main.onclick = goToSource;
// On the whole page, since a redrawn picture takes the focused shape with it.
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
  KEYS[event.key]?.(event);
};
new ResizeObserver(() => {
  if (fitting) fit();
}).observe(main);

start(({ picture }: GraphView) => {
  const parsed = picture && new DOMParser().parseFromString(picture.svg, "image/svg+xml");
  sheet.replaceChildren(...(parsed ? [parsed.documentElement] : []));
  for (const clickable of sheet.querySelectorAll<SVGElement>("[data-line]")) clickable.tabIndex = 0;
  if (fitting || picture?.subject !== subject) fit();
  subject = picture?.subject;
});
