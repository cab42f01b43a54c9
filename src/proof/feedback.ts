import type { CheckRun } from "../checks/types.ts";
import { clip, firstFew } from "../text.ts";
import { resultsOf } from "./results.ts";
import type { Finding, Proof, Rule } from "./types.ts";
import { namesOf } from "./verdict.ts";

const MAX_NAMES = 10;
const MAX_OUTPUT = 600;
const GIVE_UP = "If you cannot, call finish with the outcome gave_up and say why. That is always allowed.";

/** What each finding means, and what would settle it. */
const ADVICE: Partial<Record<Rule, [fault: string, remedy: string]>> = {
  new_failure: ["These fail, and did not before", "Fix the cause, not the tests or their settings."],
  still_failing: [
    "These still fail, and this task is to make them pass",
    "Fix the cause, not the tests or their settings.",
  ],
  fails_on_both: [
    "These fail before your change too, and errand cannot tell whether you added to that",
    "Fix what is yours. If none of it is, say so.",
  ],
  no_longer_runs: [
    "These ran before, and no longer run to their end",
    "Undo whatever skips them, hides them or ends their process early.",
  ],
  weakened: [
    "These old tests fail on your code as they were, and you edited, skipped or removed them",
    "Put them back and keep them passing. If the task changes what they expect, make each assert the new behaviour, so that it fails on the old code, and give the reason in changed_tests.",
  ],
  unexplained_change: [
    "You changed what these old tests expect",
    "If the task asks for that, give the reason in changed_tests. If not, put them back and keep them passing.",
  ],
  unexplained_removal: [
    "You skipped or removed these tests, which would still pass",
    "Put them back, or give the reason in changed_tests.",
  ],
};

/** What goes back to the model about these findings of a proof. */
export function feedbackOn(findings: Finding[], proof: Proof): string {
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  const failed =
    proof.verdict === "failed" || rules.includes("fails_on_both")
      ? proof.checks.filter(({ status }) => status === "failed" || status === "not_started")
      : [];
  const shown = failed.slice(0, 3);
  const outputs = shown.map(
    ({ name, output }) =>
      `\`${name}\` fails on a fresh copy of your change (ignored files are as the job left them):\n${output}`,
  );
  const parts = rules.map((rule) => {
    const [fault, remedy] = ADVICE[rule] ?? [];
    if (!fault) return askForEvidence(proof);
    const lines = findings
      .filter((finding) => finding.rule === rule)
      .map(({ name, output = "", of }) => {
        const isShown = of === "check" ? shown.some((check) => check.name === name) : !of && shown.length > 0;
        return isShown || !output ? name : `${name}\n${clip(output, MAX_OUTPUT)}`;
      });
    return `${fault}:\n${listOf(lines)}\n${remedy}`;
  });
  const named = (rule: Rule): string[] => namesOf(proof, [rule]);
  const old =
    shown.length > 0 && named("old_failure").length > 0
      ? [`These failed before too, and need no fix:\n${listOf(named("old_failure"))}`]
      : [];
  return [...outputs, ...parts, ...old, ...named("obstacle"), GIVE_UP].join("\n\n");
}

function askForEvidence(proof: Proof): string {
  const { kind, checks } = proof;
  const unloaded = namesOf(proof, ["fail_to_load"]);
  if (unloaded.length > 0) {
    return `These tests only fail to import or compile on the old code, which shows no fix:\n${listOf(unloaded)}\nAdd a test, in a file that loads on the old code, that fails there on the bug itself.`;
  }
  const hasReport = checks.some(({ tests }) => tests !== undefined);
  const remedy = `Add a test that the checks run and that does.${hasReport ? "" : " If no check runs tests, give finish a command that does."}`;
  return `No test shows this ${kind}: none fails on the old code and passes on yours. ${remedy} If no test can, say why, and the change stays a draft.`;
}

/** What the model hears while it works, once the tests have run on the code before. */
export function describeOldFailures(runs: CheckRun[], mustPass = false): string | undefined {
  const names = runs.flatMap((run) => {
    const { status, failing, output } = resultsOf(run);
    if (failing.length > 0) return failing.map(({ name }) => name);
    // Without its output, the model would run the whole check to learn why.
    return status === "failed" ? `${run.check.run}\n${clip(output.trim(), MAX_OUTPUT)}`.trim() : [];
  });
  if (names.length === 0) return undefined;
  const advice = mustPass ? "They must pass when you finish." : "Leave them alone unless the task is about them.";
  return `These fail before any change:\n${listOf([...new Set(names)])}\n${advice}`;
}

function listOf(items: string[]): string {
  return firstFew(items, MAX_NAMES, String)
    .map((item) => `- ${item}`)
    .join("\n");
}
