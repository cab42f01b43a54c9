import { messageOf } from "../errors.ts";
import { treeOf } from "../git/trees.ts";
import { NO_CHECKS, doubtsAboutChange, doubtsAboutOldTests } from "./doubts.ts";
import { creditFailures } from "./new-tests.ts";
import { type Trial, dependenciesToInstall, isPass, runChecks, runSetup } from "./runner.ts";
import type { CheckResult, Proof, ProofRequest, ProofRow, ProofRun, Prover, ProverSettings } from "./types.ts";

export function createProver(settings: ProverSettings): Prover {
  const trials = new Map<string, Trial>();
  return {
    prove: (request) => prove(settings, request, trials),
    async prepare(workspace, tree, signal) {
      if (settings.setup.length === 0 || (await dependenciesToInstall(settings, tree)).length === 0) return undefined;
      const failure = await runSetup(settings, workspace, { signal, deadline: Infinity });
      return (
        failure && `Dependencies differ from those that the job installed, and ${failure}. Fix \`setup\` in the policy.`
      );
    },
  };
}

async function prove(settings: ProverSettings, request: ProofRequest, trials: Map<string, Trial>): Promise<Proof> {
  const proof: Proof = { verdict: "unverified", doubts: [], newFailures: [], oldFailures: [], altered: [] };
  // Made while the change's own checks run.
  const composing = import("./rows/compose.ts")
    .then(({ composeRows }) => composeRows(settings, request.base, request.tree))
    .catch((error: unknown) => {
      proof.doubts.push(`The base's tests could not be put back (${messageOf(error)}). Review the edits to tests.`);
    });
  if (settings.checks.length === 0) return { ...proof, altered: (await composing)?.altered ?? [], doubts: [NO_CHECKS] };

  const tryTree = async (row: ProofRow, tree: string): Promise<Trial> => {
    const known = trials.get(tree);
    if (known) return known;
    const trial = await runChecks(settings, request, row, tree);
    if (!trial.stopped) trials.set(tree, trial);
    return trial;
  };
  const began = Date.now();
  const change = await tryTree("change", request.tree);
  const cost = Math.max(Date.now() - began, ...change.run.checks.map(({ ms }) => ms));
  /** A row that only informs must leave time for what follows it, such as a repair. */
  const inform = async (row: ProofRow, tree: string): Promise<ProofRun | undefined> => {
    if (!trials.has(tree) && Date.now() + 3 * cost > request.deadline) return undefined;
    const trial = await tryTree(row, tree);
    return trial.stopped || trial.setupFailure ? undefined : trial.run;
  };
  const rows = await composing;
  proof.altered = rows?.altered ?? [];
  proof.change = change.run;
  proof.doubts.push(...doubtsAboutChange(change, settings));

  const failure = change.run.checks.find(({ status }) => status === "failed");
  if (failure) {
    const base = await inform("base", await treeOf(settings.repo, request.base));
    return { ...proof, verdict: "failed", base, ...sortFailures(failure, base) };
  }
  if (!rows || !change.run.checks.every(isPass)) return proof;

  if (rows.oldTests) {
    const oldTests = await tryTree("oldTests", rows.oldTests);
    const named = [...rows.altered, ...rows.suspects];
    const doubts = doubtsAboutOldTests(oldTests, named);
    proof.oldTests = oldTests.run;
    proof.doubts.push(...doubts);
    if (doubts.length > 0) proof.altered = named;
  }
  if (rows.newTests) proof.newTests = creditFailures(await inform("newTests", rows.newTests), rows.testEdits);
  return { ...proof, verdict: proof.doubts.length === 0 ? "verified" : "unverified" };
}

function sortFailures(failure: CheckResult, base?: ProofRun): Pick<Proof, "newFailures" | "oldFailures"> {
  const before = base?.checks.find(({ command, status }) => command === failure.command && status === "failed");
  // A check that names no test where the base's did has broken in a new way, such as by not compiling.
  const namesOf = ({ failures, command }: CheckResult): string[] => (failures.length > 0 ? failures : [command]);
  const known = new Set(before ? namesOf(before) : []);
  const names = [...new Set(namesOf(failure))];
  return {
    newFailures: names.filter((name) => !known.has(name)),
    oldFailures: names.filter((name) => known.has(name)),
  };
}
