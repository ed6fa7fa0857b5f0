import { expect } from "@playwright/test";
import { test } from "./workbench";

test("the status bar follows the focused panel, and goes with the last file", async ({ editor }) => {
  const { page, panel } = editor;
  await editor.open("lamp.phase", "Verified");
  await editor.command("View: Split Editor Right");
  await editor.open("heater.phase", "Failed");
  await editor.command("Tickproof: Show Trace");
  await panel.locator("h1").click();
  await expect(page.locator(".editor-group-container.active .tab.active")).toContainText("Trace: heater.phase");
  await expect(editor.verdict).toContainText("Failed");
  await editor.closeEverything();
  await expect(editor.verdict).toBeHidden();
});

test("the graph keeps the keyboard and its commands, stays pinned, and survives a reload", async ({ editor }) => {
  const { page, panel } = editor;
  await editor.open("retry.phase", "Failed");
  await editor.command("Tickproof: Show Graph");
  const phase = panel.locator(".node.phase", { hasText: "back_off" });
  await phase.click();
  await expect(page.locator(".active-line-number")).toHaveText("15");
  const width = async () => (await phase.boundingBox())?.width ?? NaN;
  const fitted = await width();
  await page.keyboard.type("+=");
  await expect.poll(width).toBeCloseTo(fitted * 1.3 * 1.3, 0);
  await expect(page.locator(".tab.dirty")).toHaveCount(0);
  await editor.command("Tickproof: Recheck File");

  await panel.locator("select").selectOption("Phase graph");
  await editor.source.getByText("update").click();
  await expect(page.locator(".active-line-number")).toHaveText("6");
  await expect.poll(() => editor.storedLayout()).toContain('"line":6,"choice":"Phase graph"');
  await Promise.all([page.waitForEvent("load"), editor.command("Developer: Reload Window")]);
  await expect(phase).toBeVisible();
  await expect(panel.locator("option:checked")).toHaveText("Phase graph");
  await panel.locator("select").selectOption("Follow the cursor");
  await expect(phase).toBeHidden();
});

test("in a narrow panel, names stay whole and values stand under their step", async ({ editor }) => {
  const { page, panel } = editor;
  await editor.open("heater.phase", "Failed");
  await editor.command("Tickproof: Show Trace");
  await page.setViewportSize({ width: 640, height: 720 });
  await panel.getByRole("button", { name: "Steps" }).click();
  const step = panel.locator(".step", { hasText: "Heater.starts = 2" });
  await expect(async () => {
    const [text, name] = await Promise.all(
      [".text", ".change"].map((part) => step.locator(`${part} .word`).first().boundingBox()),
    );
    expect(name?.x).toBeCloseTo(text?.x ?? NaN, 0);
    expect(name?.height).toBeCloseTo(text?.height ?? NaN, 0);
  }).toPass({ timeout: 10_000 });
  await page.setViewportSize({ width: 1280, height: 720 });
});
