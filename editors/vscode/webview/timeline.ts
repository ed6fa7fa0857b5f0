// Joins a waveform to the statements of its rows and to the debugger.

import type { HostMessage } from "../src/messages";
import type { Timeline } from "../src/protocol";
import { rowOfTick, steadyInputs } from "../src/timelines";
import { button, element, send } from "./page";
import { Statements } from "./statements";
import { type Cursor, Waveform } from "./waveform";

function legend({ rows, rows_left_out, loop_start }: Timeline): HTMLElement[] {
  const notes = [
    rows.some(({ deciding }) => deciding.length > 0) && element("span", "decides", "◆ decides the outcome"),
    loop_start !== null && element("span", "looping", `↻ repeats forever from tick ${loop_start}`),
    rows_left_out > 0 && element("span", "", `… ${rows_left_out} rows are left out`),
  ];
  return notes.filter((note) => note !== false);
}

export class TimelineView {
  readonly root: HTMLElement;
  private readonly waveform: Waveform;
  private readonly statements = new Statements((tick) => this.aim(tick));
  private readonly opener = button("Statements", "Open the row at the cursor (Enter)", () => this.toggle());
  private readonly debugger = button("", "Start the debugger at the cursor (D)", () => this.debug());
  /** Where the debugger would start. */
  private tick = 0;

  constructor(private readonly timeline: Timeline) {
    this.waveform = new Waveform(timeline, {
      moved: (cursor) => this.follow(cursor),
      toggle: () => this.toggle(),
      debug: () => this.debug(),
    });
    const tools = element("div", "tools", this.opener, this.debugger, ...legend(timeline));
    const steady = steadyInputs(timeline).join(", ");
    const notes = steady === "" ? [] : [element("div", "summary steady", `Throughout: ${steady}`)];
    this.root = element("div", "timeline", this.waveform.root, ...notes, tools, this.statements.root);
    this.opener.ariaExpanded = "false";
    this.waveform.move({});
  }

  receive(message: HostMessage): void {
    if (message.type === "steps") this.statements.receive(message);
    if (message.type !== "tick") return;
    this.waveform.move({ row: rowOfTick(this.timeline, message.tick) });
    this.aim(message.tick);
  }

  private follow({ row, signal }: Cursor): void {
    const shown = this.timeline.rows[row];
    this.aim(shown?.first_tick ?? 0);
    if (shown && !this.statements.root.hidden) this.statements.show(shown, this.timeline.signals[signal]?.name);
  }

  private aim(tick: number): void {
    this.tick = tick;
    this.debugger.textContent = `Debug from tick ${tick}`;
  }

  private toggle(): void {
    this.statements.root.hidden = !this.statements.root.hidden;
    this.opener.ariaExpanded = String(!this.statements.root.hidden);
    this.follow(this.waveform.cursor);
  }

  private debug(): void {
    send({ type: "action", tick: this.tick });
  }
}
