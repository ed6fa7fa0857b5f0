// One gutter mark for each line that has a result.

import type { Component, Report } from "./protocol";

/** Worst first: a line shows the worst of its results. */
export const MARK_KINDS = ["violated", "unknown", "stale", "proved"] as const;
export type MarkKind = (typeof MARK_KINDS)[number];

export interface Mark {
  line: number;
  kind: MarkKind;
}

export function componentStatus({ c2star, refined }: Component): MarkKind {
  if (c2star === "certified" || refined === "terminates") return "proved";
  return c2star === "unknown" && refined !== "diverges" ? "unknown" : "violated";
}

/** A report that is not `complete` calls pending results unknown, and may yet refine a rejected component. */
export function marksOf(report: Report, complete: boolean): Mark[] {
  const lines = new Map<number, MarkKind>();
  const add = (line: number, kind: MarkKind, settled: boolean): void => {
    const shown = complete || settled ? kind : "stale";
    const earlier = lines.get(line) ?? "proved";
    lines.set(line, MARK_KINDS.indexOf(shown) < MARK_KINDS.indexOf(earlier) ? shown : earlier);
  };
  const isOwn = ({ file }: { file?: string }): boolean => file === undefined;
  for (const check of report.checks.filter(isOwn)) add(check.line, check.status, check.status !== "unknown");
  for (const component of report.sccs.filter(isOwn)) {
    const status = componentStatus(component);
    add(component.line, status, status === "proved");
  }
  // A cycle can be shown to end while its phase has an error.
  const errors = report.diagnostics.filter(isOwn).filter(({ severity }) => severity === "error");
  const hasError = (at: number): boolean => errors.some(({ line, end_line }) => line <= at && at <= end_line);
  return [...lines].map(([line, kind]) => ({ line, kind: kind === "proved" && hasError(line) ? "violated" : kind }));
}
