// Violated checks, divergences and C2* witnesses, in one shape that a table can show.

import { componentStatus } from "./marks";
import type { Component, Execution, Report, Step, Values, Witness } from "./protocol";

const MOST_NAMED_PHASES = 4;

export interface Trace {
  title: string;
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
  const checks = report.checks
    .filter(({ status }) => status === "violated")
    .map((check) => trace(`${check.kind} violated at ${check.line}:${check.column}`, check.line, check));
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

function componentTrace(component: Component): Trace[] {
  const { line, witness } = component;
  const name = componentName(component.phases);
  if (component.refined === "diverges") return [trace(`a tick stays in ${name} forever`, line, component)];
  if (witness === null) return [];
  return [trace(`C2* witness in ${name}`, line, { trace: witnessSteps(witness) })];
}

function witnessSteps(witness: Witness): Step[] {
  const { states, steps } = witness;
  return states.flatMap(({ phase, values }, index) => {
    const { line, column } = steps[index - 1] ?? witness;
    const before = states[index - 1];
    const changes = Object.fromEntries(
      Object.entries(values).filter(([name, value]) => before?.values[name] !== value),
    );
    const text = before ? `${before.phase} → ${phase}` : `start in ${phase}`;
    const step = { line, column, kind: "transition", text, depth: 0, changes };
    const loopStart = { ...step, kind: "loop-start", text: "the loop starts here", changes: {} };
    return index === witness.loop_start ? [step, loopStart] : [step];
  });
}
