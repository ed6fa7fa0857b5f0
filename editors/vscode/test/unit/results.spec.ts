import { expect, test } from "@playwright/test";
import { followEdits } from "../../src/lines";
import { marksOf } from "../../src/marks";
import type { CheckStatus, Component, Report } from "../../src/protocol";
import { tracesOf } from "../../src/traces";

const edit = (start: [number, number], end: [number, number], text: string) => ({
  range: { start: { line: start[0], character: start[1] }, end: { line: end[0], character: end[1] } },
  text,
});
const check = (line: number, status: CheckStatus) => ({ kind: "assert", line, column: 1, status });
const component = (fields: Partial<Component>): Component => ({
  line: 1,
  phases: ["a"],
  c2star: "infinite",
  refined: null,
  witness: null,
  ...fields,
});
const report = (fields: Partial<Report>): Report => ({
  version: 1,
  verdict: "failed",
  checks: [],
  sccs: [],
  ...fields,
});

test("a line follows its text through edits", () => {
  expect(followEdits(5, [edit([1, 3], [1, 3], "\r\n\r\n")])).toBe(7);
  expect(followEdits(5, [edit([4, 0], [4, 0], "\n")])).toBe(6);
  expect(followEdits(5, [edit([4, 9], [4, 9], "\n")])).toBe(5);
  expect(followEdits(5, [edit([3, 9], [4, 2], "")])).toBe(4);
  expect(followEdits(5, [edit([2, 0], [8, 0], "")])).toBe(3);
  expect(followEdits(5, [edit([7, 0], [9, 0], ""), edit([0, 0], [1, 0], "")])).toBe(4);
});

test("a line shows its worst result, and a pending one is never proved", () => {
  const checks = [check(1, "proved"), check(1, "unknown"), check(2, "violated"), check(2, "proved")];
  expect(marksOf(report({ checks }), true).map(({ kind }) => kind)).toEqual(["unknown", "violated"]);
  expect(marksOf(report({ checks }), false).map(({ kind }) => kind)).toEqual(["stale", "violated"]);
});

test("a component is proved only when it is certified or refined", () => {
  const kind = (fields: Partial<Component>) => marksOf(report({ sccs: [component(fields)] }), true)[0]?.kind;
  expect(kind({ c2star: "certified" })).toBe("proved");
  expect(kind({ refined: "terminates" })).toBe("proved");
  expect(kind({ refined: "unknown" })).toBe("violated");
  expect(kind({ c2star: "unknown" })).toBe("unknown");
  expect(kind({ c2star: "unknown", refined: "diverges" })).toBe("violated");
});

test("a witness shows only the values that change, and a certified one is no counterexample", () => {
  const states = [
    { phase: "a", values: { x: "0", y: "0" } },
    { phase: "b", values: { x: "1", y: "0" } },
  ];
  const witness = { line: 1, column: 1, loop_start: null, states, steps: [{ line: 2, column: 3 }] };
  const traces = tracesOf(report({ sccs: [component({ witness }), component({ witness, c2star: "certified" })] }));
  expect(traces.map(({ steps }) => steps.map(({ changes }) => changes))).toEqual([[{ x: "0", y: "0" }, { x: "1" }]]);
});
