import { expect } from "@playwright/test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "./workbench";

test("of two failures on a line, the debugger takes the one on screen, or else asks", async ({ editor }) => {
  const { page, panel } = editor;
  const variables = page.locator(".debug-variables");
  await editor.open("pair.bpl", "Failed");
  await editor.goTo(4, 3);
  await page.keyboard.press("F5");
  await page.locator(".quick-input-list .label-name", { hasText: "4:18" }).click();
  await expect(variables).toContainText(/x =\s*2/);
  await editor.stopDebugging();
  await editor.command("Tickproof: Show Trace");
  await panel.locator("select").selectOption("assert violated at 4:18");
  await expect(panel.locator("h1")).toContainText("4:18");
  await panel.getByRole("button", { name: "Debug" }).click();
  await expect(variables).toContainText(/x =\s*2/);
  await editor.stopDebugging();
});

test("the adapter is given the counterexample that was found, and the timeout", async ({ editor }) => {
  const { home, configure, packagedServer } = editor.server;
  const recorder = path.join(home, "recorder");
  const script = `#!/bin/bash\nexec '${packagedServer}' "$@" < <(tee "$0.$1" 2>/dev/null)\n`;
  writeFileSync(recorder, script, { mode: 0o755 });
  configure({ "tickproof.server.path": recorder, "tickproof.timeout": 47 });
  await editor.open("heater.phase", "Failed");
  await expect.poll(() => existsSync(`${recorder}.lsp`)).toBe(true);
  await expect(editor.verdict).toContainText("Failed");
  await editor.page.keyboard.press("F5");
  await expect(editor.stack.locator(".line-number").first()).toHaveText(/^28:/);
  const requests = readFileSync(`${recorder}.dap`, "utf8");
  expect(requests).toContain('"timeout":47');
  expect(requests).toContain('"counterexample":{');
  await editor.stopDebugging();
  configure({});
});

test("an edit during debugging warns, until the debugger stops", async ({ editor }) => {
  const { page } = editor;
  await editor.open("heater.phase", "Failed");
  await page.keyboard.press("F5");
  await expect(editor.stack.locator(".line-number").first()).toHaveText(/^28:/);
  await editor.goTo(1, 4);
  await page.keyboard.type("x");
  await expect(editor.notification("still steps through the old text")).toBeVisible();
  await editor.stopDebugging();
  await expect(editor.notification("still steps through the old text")).toBeHidden();
});

test("F5 on a verified file offers a simulated run", async ({ editor }) => {
  await editor.open("lamp.phase", "Verified");
  await editor.page.keyboard.press("F5");
  await editor.notification("no counterexample").getByRole("button", { name: "Debug a Simulated Run" }).click();
  await expect(editor.stack.locator(".line-number").first()).toBeVisible();
  await editor.stopDebugging();
});

test("a breakpoint on a run statement stops, and a node can be watched", async ({ editor }) => {
  const { page } = editor;
  await editor.open("heater.phase", "Failed");
  await editor.goTo(24, 3);
  await page.keyboard.press("F9");
  await page.keyboard.press("F5");
  // It stops before each node that the statement runs.
  await expect(editor.stack).toContainText(/node Button.*phase scan.*tick 0/);
  await expect(page.getByText("Paused on breakpoint")).toBeVisible();
  await page.getByRole("button", { name: "Continue" }).click();
  await expect(editor.stack).toContainText(/node Heater.*phase scan.*tick 0/);
  await editor.command("Focus on Watch View");
  await page.getByRole("button", { name: "Add Expression" }).click();
  await page.keyboard.type("Heater\n");
  await expect(page.locator(".debug-watch")).toContainText("timer");
  await editor.command("Remove All Breakpoints");
  await editor.stopDebugging();
});
