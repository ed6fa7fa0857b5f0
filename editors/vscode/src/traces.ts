// Violated checks, divergences and C2* witnesses, in one shape that a table can show.

import { componentStatus } from "./marks";
import { lineLabel } from "./places";
import type { Check, Component, Execution, Report, Step, Values, Witness } from "./protocol";

const MOST_NAMED_PHASES = 4;

export interface Trace {
  title: string;
  /** In the checked file. */
  line: number;
  steps: Step[];
  inputs: Values;
  /** The variables of the failed condition. */
  values: Values;
}

export function componentName(phases: string[]): string {
  const more = phases.length > MOST_NAMED_PHASES ? [`${phases.length - MOST_NAMED_PHASES} more`] : [];
  return `{${[...phases.slice(0, MOST_NAMED_PHASES), ...more].join(", ")}}`;
}

/** In source order. */
export function tracesOf(report: Report): Trace[] {
  // No execution shows that a cover is out of reach.
  const checks = report.checks.filter(({ kind, status }) => status === "violated" && kind !== "cover").map(checkTrace);
  const components = report.sccs.filter((component) => componentStatus(component) === "violated");
  return [...checks, ...components.flatMap(componentTrace)].sort((left, right) => left.line - right.line);
}

export function nearestTrace(traces: Trace[], line: number): Trace | undefined {
  return traces.toSorted((left, right) => Math.abs(left.line - line) - Math.abs(right.line - line))[0];
}

function trace(title: string, line: number, execution: Execution): Trace {
  const { trace: steps, inputs = {}, values = {} } = execution;
  return { title, line, steps: steps ?? [], inputs, values };
}

function checkTrace(check: Check): Trace {
  const subject = check.name ?? (check.instance && `of ${check.instance}`);
  const title = [check.kind, subject, `violated at ${lineLabel(check)}:${check.column}`].filter(Boolean).join(" ");
  return trace(title, ownLine(check, check.instance), check);
}

/** What fails in another file counts as being at its instance, or else at its last step in this one. */
function ownLine({ file, line, trace: steps }: Check | Component, instance?: string): number {
  if (file === undefined) return line;
  const own = steps?.filter((step) => step.file === undefined) ?? [];
  return (own.find(({ text }) => instance !== undefined && text === `run ${instance}`) ?? own.at(-1))?.line ?? 1;
}

function componentTrace(component: Component): Trace[] {
  const [line, witness] = [ownLine(component), component.witness];
  const name = componentName(component.phases);
  if (component.refined === "diverges") return [trace(`a tick stays in ${name} forever`, line, component)];
  if (witness === null) return [];
  return [trace(`C2* witness in ${name}`, line, { trace: witnessSteps(witness) })];
}

function witnessSteps(witness: Witness): Step[] {
  const { states, steps } = witness;
  return states.flatMap(({ phase, values }, index) => {
    const { line, column, file } = steps[index - 1] ?? witness;
    const before = states[index - 1];
    const changes = Object.fromEntries(
      Object.entries(values).filter(([name, value]) => before?.values[name] !== value),
    );
    const text = before ? `${before.phase} → ${phase}` : `start in ${phase}`;
    const step = { line, column, file, kind: "transition", text, depth: 0, changes };
    const loopStart = { ...step, kind: "loop-start", text: "the loop starts here", changes: {} };
    return index === witness.loop_start ? [step, loopStart] : [step];
  });
}
