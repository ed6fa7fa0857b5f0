// What the server adds to LSP. Lines and columns count from 1.

export type Verdict = "verified" | "failed" | "invalid" | "unknown";
export type CheckStatus = "proved" | "violated" | "unknown";
export type Values = Record<string, string>;

export interface Status {
  uri: string;
  version: number;
  state: "checking" | "done";
  verdict: Verdict | null;
  /** The settings put off checking this version. */
  stale: boolean;
}

export interface Place {
  line: number;
  column: number;
}

export interface Step extends Place {
  kind: string;
  text: string;
  depth: number;
  changes: Values;
}

export interface Execution {
  trace?: Step[] | null;
  inputs?: Values;
  values?: Values;
}

export interface Check extends Place, Execution {
  kind: string;
  status: CheckStatus;
}

export interface Witness extends Place {
  loop_start: number | null;
  states: { phase: string; values: Values }[];
  /** The transitions between the states. */
  steps: Place[];
}

export interface Component extends Execution {
  line: number;
  phases: string[];
  c2star: "certified" | "infinite" | "unproved" | "unknown" | "unsupported";
  refined: "terminates" | "diverges" | "unknown" | null;
  witness: Witness | null;
}

export interface Report {
  version: number;
  verdict: Verdict;
  checks: Check[];
  sccs: Component[];
}

export type GraphFormat = "svg" | "dot" | "mermaid" | "json";

export interface GraphRequest {
  uri: string;
  format: GraphFormat;
  component?: string;
  line?: number;
}

export interface Graph {
  title: string;
  content: string;
}
