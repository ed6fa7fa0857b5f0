// The named checks of a report.

import type { CheckStatus, Place, Report } from "./protocol";

export interface Requirement {
  name: string;
  kind: string;
  status: CheckStatus;
  description: string;
  place: Place;
}

const NAMES = new Intl.Collator("en", { numeric: true });

/** By name, with `Trip[2]` before `Trip[10]`. */
export function requirementsOf(report: Report): Requirement[] {
  return report.checks
    .flatMap(({ name, kind, status, description, line, column, file }) =>
      name === undefined ? [] : { name, kind, status, description: description ?? "", place: { line, column, file } },
    )
    .sort((left, right) => NAMES.compare(left.name, right.name));
}
