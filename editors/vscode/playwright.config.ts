import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "test",
  workers: 1,
  reporter: "list",
  forbidOnly: true,
  timeout: 150_000,
  expect: { timeout: 30_000 },
});
