import { readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

// Tests start real processes and often wait for them, so there are more workers than cores, and the limits only catch hangs.
// GitHub's workflow parser imports JSON in a way that only a bundler accepts.
const server = { deps: { inline: [/@actions\/(workflow-parser|expressions)/] } };
const common = {
  server,
  maxWorkers: 4,
  testTimeout: 120_000,
  hookTimeout: 120_000,
  setupFiles: ["test/support/setup.ts"],
};
// These hold errand to the runner's own time limits, so they get the machine to themselves.
const STOPS = "test/app/action/stops.test.ts";

// Their source maps name files that are not published, and Vite would warn about each.
const plugins = [
  {
    name: "no-source-maps",
    enforce: "pre" as const,
    load: (id: string) =>
      /@actions\/(workflow-parser|expressions)\/.*\.js$/.test(id) ? readFileSync(id, "utf8") : undefined,
  },
];

export default defineConfig({
  test: {
    projects: [
      { plugins, test: { ...common, name: "main", include: ["test/**/*.test.ts"], exclude: ["test/e2e/**", STOPS] } },
      { test: { ...common, name: "stops", include: [STOPS], sequence: { groupOrder: 1 } } },
      { test: { ...common, name: "e2e", include: ["test/e2e/**/*.test.ts"], sequence: { groupOrder: 2 } } },
    ],
  },
});
