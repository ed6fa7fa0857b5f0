import { expect } from "@playwright/test";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "./workbench";

test("a squiggle, a hover with the depth bounds, and a quick fix that clears it", async ({ editor }) => {
  const { page } = editor;
  await editor.open("handshake.phase", "Failed");
  await expect(page.locator(".squiggly-error")).toHaveCount(1);
  const hover = await editor.hover(8, 16);
  await expect(hover).toContainText("N_S = 2 phases × 2 (Receiver.ready) × 2 (Sender.busy) = 8");
  await expect(hover).toContainText("Limit: 2, set by c2star_max_depth");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Control+.");
  await expect(page.locator(".action-widget .focused")).toContainText("c2star_max_depth");
  await expect(page.locator(".action-widget").first()).toContainText("Debug this counterexample");
  await page.keyboard.press("Enter");
  await expect(editor.source).toContainText("option c2star_max_depth = 3;");
  await expect(editor.verdict).toContainText("Verified");
  await expect(page.locator(".squiggly-error")).toHaveCount(0);
});

test("the graph shows the witness, goes to the source, pans, zooms and follows edits", async ({ editor }) => {
  const { page, panel } = editor;
  await editor.open("retry.phase", "Failed");
  await editor.command("Tickproof: Show Graph");
  await expect(panel.locator(".edge.bad")).toHaveCount(2);
  const phase = panel.locator(".node.phase", { hasText: "back_off" });
  await phase.click();
  await expect(page.locator(".active-line-number")).toHaveText("15");

  const box = async () => (await phase.boundingBox()) ?? { x: NaN, y: NaN, width: NaN };
  const fitted = await box();
  await panel.getByTitle("Zoom in").click();
  const zoomed = await box();
  expect(zoomed.width).toBeCloseTo(fitted.width * 1.3, 0);
  await page.mouse.move(zoomed.x + 5, zoomed.y + 5);
  await page.mouse.down();
  await page.mouse.move(zoomed.x + 45, zoomed.y + 5, { steps: 3 });
  await page.mouse.up();
  expect((await box()).x).toBeCloseTo(zoomed.x + 40, 0);

  await page.locator(".tab", { hasText: /^retry/ }).click();
  await editor.goTo(17, 21);
  await page.keyboard.type(" +");
  await expect(panel.locator("#notice")).toContainText("the file has errors");
  await expect(phase).toBeVisible();
  await page.keyboard.type(" 1");
  await expect(editor.verdict).toContainText("Verified");
  await expect(panel.locator(".edge.bad")).toHaveCount(0);
  await expect(panel.locator("#notice")).toBeHidden();
});

test("the graph follows the theme", async ({ editor }) => {
  await editor.open("retry.phase", "Failed");
  await editor.command("Tickproof: Show Graph");
  editor.server.configure({ "workbench.colorTheme": "Dark+" });
  await expect(editor.panel.locator(".canvas")).toHaveCSS("fill", "rgb(30, 30, 30)");
  editor.server.configure({ "workbench.colorTheme": "Light+" });
  await expect(editor.panel.locator(".canvas")).toHaveCSS("fill", "rgb(255, 255, 255)");
});

test("the requirements table leads into an imported file, and stays", async ({ editor }) => {
  await editor.open("doors.phase", "Failed");
  await editor.command("Tickproof: Show Requirements");
  const rows = editor.panel.locator("tbody tr");
  await expect(rows).toHaveText([/Early.*unreachable/, /Opened\.Rare.*violated.*at most once/, /Warns.*proved/]);
  await rows.nth(1).click();
  await expect(editor.page.locator(".tab.active", { hasText: "blocks.phase" })).toBeVisible();
  await expect(editor.page.locator(".tab", { hasText: "Requirements: doors.phase" })).toBeVisible();
});

test("the trace table has the changed values and the start of the loop", async ({ editor }) => {
  const { panel } = editor;
  await editor.open("retry.phase", "Failed");
  await editor.lens("Show the trace");
  await expect(panel.locator("h1")).toHaveText("a tick stays in {back_off, connect} forever");
  await expect(panel.locator(".tools")).toContainText("repeats forever from tick 0");
  await panel.getByRole("button", { name: "Steps" }).click();
  await expect(panel.locator(".loop-start + tr")).toContainText("phase connect");
  await panel.locator(".step", { hasText: "Retry.left = 1" }).first().click();
  await expect(editor.page.locator(".active-line-number")).toHaveText("6");
});

test("the debugger stops on the failing line and steps backwards", async ({ editor }) => {
  const { page } = editor;
  await editor.open("clamp.bpl", "Failed");
  await editor.lens("Debug this counterexample");
  const variables = page.locator(".debug-variables");
  await expect(page.locator(".debug-call-stack .line-number").first()).toHaveText(/^10:/);
  await expect(variables).toContainText(/result =\s*8/);
  for (const line of [/^9:/, /^8:/]) {
    await page.getByRole("button", { name: "Step Back" }).click();
    await expect(page.locator(".debug-call-stack .line-number").first()).toHaveText(line);
  }
  await expect(variables).toContainText(/result =\s*7/);
  await page.keyboard.press("Shift+F5");
  await expect(page.locator(".debug-toolbar")).toBeHidden();
});

test("markup in names and comments stays text", async ({ editor }) => {
  const { page, panel } = editor;
  await editor.open("clamp.bpl", "Failed");
  await expect(await editor.hover(2, 12)).toContainText("<img src=x> within **its** limit");
  await page.keyboard.press("Escape");
  await editor.open("markup.bpl", "Failed");
  await editor.command("Tickproof: Show Trace");
  await expect(panel.locator("table")).toContainText("a<b&&b>`_c_`");
  await expect(panel.locator(".failure")).toContainText("<b>bold</b>");
  await page.locator(".tab", { hasText: "Trace:" }).click({ button: "middle" });
  await editor.command("Tickproof: Show Graph");
  await expect(panel.locator(".label.bad text", { hasText: /a ?< ?b ?&&.*`_c_`/ })).toBeVisible();
});

test("gutter marks go stale on an edit, until the file is checked again", async ({ editor }) => {
  await editor.open("clamp.bpl", "Failed");
  await expect.poll(() => editor.marks()).toEqual(["proved", "violated"]);
  await expect(editor.page.locator(".squiggly-hint")).toHaveCount(0);
  editor.server.configure({ "tickproof.check": "onCommand", "tickproof.hints.proved": false });
  await expect.poll(() => editor.marks()).not.toContain("proved");
  await editor.goTo(8, 23);
  await editor.page.keyboard.type("0");
  await expect(editor.verdict).toContainText("Not checked");
  await expect.poll(() => editor.marks()).toEqual(["stale", "stale"]);
  await editor.command("Tickproof: Recheck File");
  await expect(editor.verdict).toContainText("Verified");
  editor.server.configure({});
  await expect.poll(() => editor.marks()).toEqual(["proved", "proved"]);
});

test("a missing or crashed server gets a message that says what to do", async ({ editor }) => {
  const { home, configure, packagedServer } = editor.server;
  const [wrapper, pidFile] = [path.join(home, "wrapper"), path.join(home, "pid")];
  await editor.open("clamp.bpl", "Failed");
  configure({ "tickproof.server.path": wrapper });
  await expect(editor.notification("was not found")).toContainText("Set tickproof.server.path");
  await expect(editor.verdict).toContainText("Server stopped");
  await expect.poll(() => editor.marks()).toEqual(["stale", "stale"]);

  // The extension first runs the program to see that it works, and that is not the process to kill.
  const script = `#!/bin/sh\n[ "$1" = lsp ] && echo $$ > '${pidFile}'\nexec '${packagedServer}' "$@"\n`;
  writeFileSync(wrapper, script, { mode: 0o755 });
  await editor.notification("was not found").getByText("Restart", { exact: true }).click();
  let killed = 0;
  const pid = () => Number(readFileSync(pidFile, "utf8"));
  for (const message of ["crashed and was restarted", "crashed and was restarted", "keeps crashing"]) {
    await expect(editor.verdict).toContainText("Failed");
    killed = pid();
    process.kill(killed, "SIGKILL");
    await expect(editor.page.getByText(message).first()).toBeVisible();
    if (message !== "keeps crashing") await expect.poll(pid).not.toBe(killed);
  }
  await expect(editor.verdict).toContainText("Server stopped");
  await editor.command("Tickproof: Restart Server");
  await expect(editor.verdict).toContainText("Failed");
  await expect(editor.notification("Tickproof server")).toHaveCount(0);
  configure({});
});

test("a wrong program gets one message, and no stack trace", async ({ editor }) => {
  const { home, configure } = editor.server;
  const [raises, quits] = [path.join(home, "raises"), path.join(home, "quits")];
  writeFileSync(raises, "#!/bin/sh\nprintf 'Error: no\\n    at main (x.js:1:1)\\n' >&2\nexit 1\n", { mode: 0o755 });
  writeFileSync(quits, "#!/bin/sh\n[ $1 = lsp ] || echo tickproof\n", { mode: 0o755 });
  await editor.open("clamp.bpl", "Failed");
  for (const program of [raises, path.join(raises, "below"), quits]) {
    configure({ "tickproof.server.path": program });
    await expect(editor.notification(`"${program}"`)).toBeVisible();
    await expect(editor.notification("server")).toHaveCount(1);
  }
  await editor.command("Tickproof: Show Log");
  const log = editor.page.locator(".panel .view-lines");
  await expect(log).toContainText(/did\snot\sstart/);
  await expect(log).not.toContainText(/\sat\s.*\.js:/);
  await editor.command("View: Toggle Panel Visibility");
  configure({});
  await expect(editor.verdict).toContainText("Failed");
});
