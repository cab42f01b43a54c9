// npm run chaos -- [--from 1] [--seeds 100] [--step 1] [--workers 3] [--log] [--planted]
import { parseArgs } from "node:util";
import { describePlan, planFor } from "./plan.ts";
import { BUGS, buildWith } from "./planted.ts";
import { playSeeds } from "./pool.ts";

const text = (value) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: {
    from: text("1"),
    seeds: text("100"),
    workers: text("3"),
    log: { type: "boolean" },
    planted: { type: "boolean" },
    step: text("1"),
  },
});
if (process.getuid() !== 0) {
  console.error("The chaos run needs Linux and root, for its namespaces.");
  process.exit(2);
}
const seeds = Array.from(
  { length: Number(values.seeds) },
  (_, index) => Number(values.from) + index * Number(values.step),
);
const workers = Number(values.workers);
const failed = values.planted ? await huntPlantedBugs() : await checkPromises();
process.exitCode = failed > 0 ? 1 : 0;

async function checkPromises() {
  const conclusions = {};
  let failed = 0;
  const onResult = ({ seed, violations, conclusion, log }) => {
    conclusions[conclusion] = (conclusions[conclusion] ?? 0) + 1;
    if (values.log) console.log(log);
    if (violations.length === 0) return;
    failed++;
    console.log(`seed ${seed}: ${conclusion}, ${describePlan(planFor(seed))}`);
    for (const [kind, seen] of violations) console.log(`  ${kind}: ${seen}`);
  };
  await playSeeds(seeds, { workers, onResult });
  console.log(
    Object.entries(conclusions)
      .map(([name, count]) => `${name} ${count}`)
      .join(", "),
  );
  console.log(`chaos: ${seeds.length - failed} passed, ${failed} failed`);
  return failed;
}

async function huntPlantedBugs() {
  let missed = 0;
  for (const [kind, bug] of Object.entries(BUGS)) {
    let caught;
    const onResult = ({ seed, violations }) => {
      const seen = violations.find(([found]) => found === kind)?.[1];
      return (caught ??= seen && `caught at seed ${seed}: ${seen}`);
    };
    await playSeeds(seeds, { workers, dist: buildWith(bug), onResult });
    console.log(`${kind}: ${caught ?? "MISSED"}`);
    if (!caught) missed++;
  }
  return missed;
}
