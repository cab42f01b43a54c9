import { readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

// GitHub's workflow parser imports JSON in a way that only a bundler accepts.
const server = { deps: { inline: [/@actions\/(workflow-parser|expressions)/] } };
// Tests start real processes and often wait for them, so there are more workers than cores, and the limits only catch hangs.
const common = {
  server,
  maxWorkers: 4,
  // Files share a worker's modules, because loading them and GitHub's API description again for each is slow.
  isolate: false,
  testTimeout: 120_000,
  hookTimeout: 120_000,
  setupFiles: ["test/support/setup.ts"],
};
// These hold errand to the runner's own time limits, so they get the machine to themselves.
const STOPS = "test/app/action/stops.test.ts";
// A module that is mocked here must not be one that other files have loaded.
const MOCKING = "test/sandbox/network.test.ts";

/** Vitest starts the largest files first, but these small ones take longest, and would end long after the rest. */
const SLOW = /test\/(e2e\/(proof|proof-languages|frontends|forge)|app\/action\/branch)\.test\.ts$/;
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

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
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        plugins,
        test: { ...common, name: "main", include: ["test/**/*.test.ts"], exclude: ["test/e2e/**", STOPS, MOCKING] },
      },
      { test: { ...common, name: "mocking", include: [MOCKING], isolate: true } },
      { test: { ...common, name: "stops", include: [STOPS], sequence: { groupOrder: 1 } } },
      { test: { ...common, name: "e2e", include: ["test/e2e/**/*.test.ts"], sequence: { groupOrder: 2 } } },
    ],
  },
});
