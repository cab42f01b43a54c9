// npm run bench -- [peers] [scale] [jobs] [--agents errand,pi] [--measures speed,repair] [--runs 5] [--reuse] [--write]
// npm run bench -- commits FOLDER... [--commits 8] [--fixes 2] [--reuse] [--write]
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../test/support/needs.ts";
import { describeMachine } from "./machine.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    agents: { type: "string" },
    measures: { type: "string" },
    runs: { type: "string", default: "5" },
    commits: { type: "string", default: "8" },
    fixes: { type: "string", default: "2" },
    reuse: { type: "boolean" },
    write: { type: "boolean" },
  },
});
if (process.getuid() !== 0 || !process.features.typescript) {
  console.error("The benchmark needs Linux, root (for namespaces) and Node 24.");
  process.exit(2);
}
const options = {
  agents: values.agents?.split(","),
  measures: values.measures?.split(","),
  runs: Number(values.runs),
  reuse: values.reuse,
};
const folders = positionals[0] === "commits" ? positionals.slice(1) : undefined;
const wanted = (part) => !folders && (positionals.length === 0 || positionals.includes(part));
const counts = { commits: Number(values.commits), fixes: Number(values.fixes) };
if (folders?.length === 0 || !Object.values(counts).every((count) => Number.isInteger(count) && count >= 0)) {
  console.error("Usage: npm run bench -- commits FOLDER... [--commits 8] [--fixes 2]");
  process.exit(2);
}

/** Prints a table, and with --write puts it between its markers in the docs. */
function publish(part, table) {
  const text = `${table}\n\nMeasured on ${describeMachine()}.`;
  console.log(`\n${text}`);
  if (!values.write) return;
  const page = join(ROOT, "docs/benchmarks.md");
  const between = new RegExp(`(?<=<!-- ${part} -->\\n)[^]*?(?=<!-- /${part} -->)`);
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(between, () => `${text}\n`),
  );
}

if (wanted("peers")) {
  const [{ compare, comparisonTable }, { chart }] = await Promise.all([
    import("./peers/compare.ts"),
    import("./peers/chart.ts"),
  ]);
  const results = compare(options);
  publish("peers", comparisonTable(results));
  if (values.write) writeFileSync(join(ROOT, "docs/images/benchmarks.svg"), chart(results));
}
if (wanted("scale")) publish("scale", await (await import("./scale/phases.ts")).phasesTable(options));
if (wanted("jobs")) publish("jobs", await (await import("./scale/jobs.ts")).jobsTable(options));
if (folders) {
  const { commitsTable } = await import("./commits/replay.ts");
  publish("commits", await commitsTable(folders, { ...options, ...counts }));
}
