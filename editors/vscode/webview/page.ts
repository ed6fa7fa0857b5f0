// What every page has: a tool bar, a notice and a line to the extension.

import type { HostMessage, PageMessage, View } from "../src/messages";

const host = acquireVsCodeApi();

export function send(message: PageMessage): void {
  host.postMessage(message);
}

function part<Tag extends keyof HTMLElementTagNameMap>(tag: Tag): HTMLElementTagNameMap[Tag] {
  const found = document.querySelector(tag);
  if (found === null) throw new Error(`the page has no <${tag}>`);
  return found;
}

export const main = part("main");

/** Strings become text nodes, so source text is never read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const created = Object.assign(document.createElement(tag), { className });
  created.append(...children);
  return created;
}

export function button(label: string, title: string, onclick: () => void): HTMLButtonElement {
  return Object.assign(element("button", "", label), { title, onclick });
}

export function addButton(label: string, title: string, onclick: () => void): HTMLButtonElement {
  return part("nav").appendChild(button(label, title, onclick));
}

export function listen(receive: (message: HostMessage) => void): void {
  window.addEventListener("message", ({ data }: MessageEvent<HostMessage>) => receive(data));
}

export function start(draw: (view: View) => void): void {
  const [select, notice] = [part("select"), part("p")];
  let shown = "";
  select.onchange = () => send({ type: "choose", index: select.selectedIndex });
  listen((message) => {
    if (message.type !== "view") return;
    const { view, memory } = message;
    host.setState(memory);
    // Drawing the same again would lose the focus and the scroll position.
    const received = JSON.stringify(view);
    if (received === shown) return;
    shown = received;
    select.replaceChildren(...view.choices.map((choice) => new Option(choice)));
    select.selectedIndex = view.chosen;
    select.hidden = view.choices.length < 2;
    notice.textContent = view.notice ?? "";
    notice.hidden = view.notice === undefined;
    main.classList.toggle("stale", !notice.hidden);
    draw(view);
  });
  send({ type: "ready" });
}
