import { type Trial, isPass } from "./runner.ts";
import type { CheckResult, ProverSettings } from "./types.ts";

export const NO_CHECKS = "No checks were found, so nothing was run. Name them under `checks` in the policy.";

/** Why this run of the change proves less than it seems to. */
export function doubtsAboutChange(trial: Trial, { setup }: ProverSettings): string[] {
  const doubts = trial.run.checks.flatMap(doubtAboutCheck);
  const changed = `Dependencies differ from those that the job installed (${listOf(trial.dependencies)})`;
  if (trial.stopped)
    doubts.push("The run was stopped before the checks finished. If time ran out, raise `limits.timeout`.");
  else if (trial.setupFailure) doubts.push(`${changed}, and ${trial.setupFailure}. Fix \`setup\` in the policy.`);
  if (trial.dependencies.length > 0 && setup.length === 0) {
    doubts.push(
      `${changed}, so the checks ran with the old ones. Add the install command under \`setup\` in the policy.`,
    );
  }
  if (trial.staleCopies?.length) {
    doubts.push(
      `Python finds an installed copy of the old ${listOf(trial.staleCopies)}, so the checks may not have run this change. Install the project with \`pip install -e .\`.`,
    );
  }
  return doubts;
}

/** Why the run with the base's tests does not clear the change of leaning on what it altered. */
export function doubtsAboutOldTests(trial: Trial, altered: string[]): string[] {
  const blocker =
    trial.run.checks.find((check) => !isPass(check)) ?? trial.run.checks.find(({ status }) => status === "flaky");
  if (!blocker) return [];
  const restored = `With the base's tests and test settings put back (${listOf(altered)})`;
  const review = "Review those edits";
  if (trial.stopped)
    return [
      `${restored}, the checks did not finish before the run was stopped. ${review}, or raise \`limits.timeout\`.`,
    ];
  if (trial.setupFailure) return [`${restored}, ${trial.setupFailure}. ${review}.`];
  if (blocker.status === "failed")
    return [`${restored}, \`${blocker.command}\` fails. ${review}: passing depends on them.`];
  const ending =
    blocker.status === "flaky"
      ? "passed only on a retry"
      : blocker.status === "timeout"
        ? "timed out"
        : "could not start";
  return [`${restored}, \`${blocker.command}\` ${ending}. ${review}.`];
}

export function doubtAboutCheck({ command, status, output }: CheckResult): string[] {
  switch (status) {
    case "timeout":
      return [`\`${command}\` timed out. If it needs longer, raise \`limits.check_timeout\`.`];
    case "not_started":
      return [
        `\`${command}\` could not start. Install what it needs in a step before errand, or fix \`checks\` in the policy.`,
      ];
    case "flaky":
      return [`\`${command}\` failed once and passed only on a retry. Find the flaky test before trusting it.`];
    case "rewrote":
      return [
        `\`${command}\` rewrote tracked files (${listOf(output.split("\n"))}), so what passed is not what is pushed. Commit what it writes, or make it only check.`,
      ];
    default:
      return [];
  }
}

function listOf(paths: string[]): string {
  const shown = paths.slice(0, 3).map((path) => `\`${path.replace(/[`\p{Cc}]/gu, "?")}\``);
  return shown.join(", ") + (paths.length > shown.length ? " and more" : "");
}
