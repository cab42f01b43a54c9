// Times the search for a first bad commit in the built action, from a checkout of depth 1. Needs Node 24 and the sandbox.
import { readFileSync } from "node:fs";
import { REPORT, finish, regression, reproduce } from "../test/run/triage-sample.ts";
import { startScenario } from "../test/support/action.ts";
import { removeTempDirs } from "../test/support/repo.ts";

const CASES = [
  { length: 1000, first: 990 },
  { length: 1000, first: 100 },
  { length: 10_000, first: 9990 },
  { length: 10_000, first: 1000 },
];

console.log("| Commits | The bug is this many back | Test runs | Seconds |\n|--:|--:|--:|--:|");
for (const { length, first } of CASES) {
  const { dir, firstBad } = regression({ length, first });
  const scenario = await startScenario({ source: dir, issue: REPORT });
  const event = scenario.github.events.opened(1);
  const { outputs } = await scenario.run([reproduce(), finish("done")], { event, inputs: { mode: "triage" } });
  const lines = readFileSync(outputs.transcript_file, "utf8").trim().split("\n");
  const entries = lines.map((line) => JSON.parse(line));
  const [began, ended] = [entries.find(({ phase }) => phase === "bisecting"), entries.at(-1)];
  if (ended.outcome.triage.bisection.bad !== firstBad) throw new Error("It named the wrong commit.");
  const runs = entries.filter(({ type }) => type === "bisected").length;
  console.log(`| ${length} | ${length - first} | ${runs} | ${((ended.at - began.at) / 1000).toFixed(1)} |`);
  await scenario.close();
  removeTempDirs();
}
