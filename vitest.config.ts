import { defineConfig } from "vitest/config";

// Tests start real processes, so the limits are generous: they catch hangs and measure nothing.
const common = { testTimeout: 120_000, hookTimeout: 120_000, setupFiles: ["test/support/setup.ts"] };

export default defineConfig({
  test: {
    projects: [
      { test: { ...common, name: "main", include: ["test/**/*.test.ts"], exclude: ["test/e2e/**"] } },
      { test: { ...common, name: "e2e", include: ["test/e2e/**/*.test.ts"] } },
    ],
  },
});
