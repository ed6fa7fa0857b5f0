// The counterexamples of a file, one at a time, as a table.

import * as vscode from "vscode";
import type { Target } from "./documents";
import type { TraceView } from "./messages";
import { Panel } from "./panel";
import { nearestTrace, type Trace, tracesOf } from "./traces";

export class TracePanel extends Panel<TraceView> {
  protected readonly page = "trace";
  protected readonly heading = "Trace";
  private traces: Trace[] = [];
  /** Tells apart the traces of one line. */
  private chosenTitle: string | undefined;

  protected override follow(target: Target): void {
    if (target.document !== this.target?.document) this.traces = [];
    this.chosenTitle = undefined;
    super.follow(target);
  }

  protected view({ document, line }: Target): TraceView {
    const report = this.results.current(document);
    let notice: string | undefined;
    if (report === undefined) notice = "The present text has not been checked yet.";
    else if (report.verdict === "invalid" && report.checks.length === 0) notice = "The file has errors.";
    else {
      this.traces = tracesOf(report);
      if (this.traces.length === 0) notice = `There is no counterexample. The verdict is: ${report.verdict}.`;
    }
    const trace = this.traces.find(({ title }) => title === this.chosenTitle) ?? nearestTrace(this.traces, line);
    const choices = this.traces.map(({ title }) => title);
    return { choices, chosen: trace ? this.traces.indexOf(trace) : 0, trace, notice };
  }

  protected choose(index: number, target: Target): void {
    this.chosenTitle = this.traces[index]?.title;
    target.line = this.traces[index]?.line ?? target.line;
  }

  protected act(target: Target): Thenable<unknown> {
    return vscode.commands.executeCommand("tickproof.debug", target.document.uri, this.view(target).trace?.line);
  }
}
