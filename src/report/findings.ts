import type { Objection } from "../policy/types.ts";
import type { Finding, Proof, Rule } from "../proof/types.ts";
import { formatCount } from "../text.ts";
import { formatCounted } from "./text.ts";
import type { Tone } from "./wording.ts";

/** The findings of one rule: a sentence, or the start of one that the findings' names end. */
export interface FindingGroup {
  tone: Tone;
  text: string;
  findings: Finding[];
}

const MAX_OBSTACLES = 5;

/** In the order in which a reviewer needs them. */
const HEADINGS: Record<Exclude<Rule, "obstacle" | "no_evidence">, [Tone, string]> = {
  new_failure: ["bad", "New failures"],
  still_failing: ["bad", "Still failing"],
  edited_failure: ["warn", "Failed before, and edited, skipped or removed by the change"],
  no_longer_runs: ["warn", "No longer running to the end"],
  weakened: ["warn", "Would fail, and edited, skipped or removed by the change"],
  unexplained_change: ["warn", "Changed expectations, with no reason given"],
  unexplained_removal: ["warn", "Skipped or removed, with no reason given"],
  depends_on_settings: ["warn", "Passing only with the changed settings or scripts"],
  fails_on_both: ["warn", "Failing before too, perhaps in another way"],
  flaky_new: ["warn", "New, and passing only on a retry"],
  timeout: ["warn", "Timed out (`limits.check_timeout` allows more time)"],
  fail_to_pass: ["good", "Failing on the old code, and passing now"],
  fail_to_load: ["good", "Passing now, and failing only to compile or import on the old code"],
  no_more_work: ["good", "No longer finding work"],
  changed_expectation: ["plain", "Changed expectations"],
  removed: ["plain", "Skipped or removed"],
  old_failure: ["plain", "Failing before too"],
  flaky: ["plain", "Flaky, and passing on a retry"],
  changed_settings: ["plain", "Changed files that the checks depend on"],
};

/** Why a change is not verified, in one sentence. The first that applies is the headline. */
const SHORTFALLS: Partial<Record<Rule, string>> = {
  new_failure: "The checks fail on this change.",
  still_failing: "The checks that had to pass still fail.",
  edited_failure: "The change edits, skips or removes a test that was failing.",
  no_longer_runs: "Tests that ran before no longer run.",
  weakened: "The change edits, skips or removes a test that it would fail.",
  unexplained_change: "The change alters what tests expect, and gives no reason.",
  unexplained_removal: "The change skips or removes tests, and gives no reason.",
  depends_on_settings: "The checks pass only with the settings or scripts that the change alters.",
  fails_on_both: "A check fails with and without the change, and errand cannot tell whether the change adds to that.",
  flaky_new: "A new test passes only on a retry.",
  timeout: "A check timed out.",
  obstacle: "The checks do not prove this change.",
};

/** What a proof showed, in one line. It quotes no name, since a model may have chosen it. */
export function summarizeProof(proof: Proof): string {
  const { findings, checks, leftToCi } = proof;
  const has = (rule: string): boolean => findings.some((finding) => finding.rule === rule);
  const shortfall = Object.entries(SHORTFALLS).find(([rule]) => has(rule))?.[1];
  const ran = checks.filter(({ status }) => status !== "not_run").length;
  return [
    shortfall ?? (has("no_evidence") ? missingEvidence(proof) : evidence(proof)),
    has("changed_expectation") && "It changes what tests expect.",
    leftToCi.length > 0 && `${formatCount(ran)} of ${formatCounted(checks.length + leftToCi.length, "check")} ran.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function evidence({ verdict, kind, findings, checks, closesIssue }: Proof): string {
  if (verdict !== "verified") return "The checks do not prove this change.";
  const shown = findings.filter(({ rule }) => rule === "fail_to_pass");
  const tests = shown.filter(({ of }) => !of).length;
  const unloaded = findings.filter(({ rule }) => rule === "fail_to_load").length;
  if (tests > 1) return `${formatCount(tests)} tests fail without this change and pass with it.`;
  if (shown.length > 0) {
    const subject = tests > 0 ? "1 test" : shown.some(({ of }) => of === "check") ? "A check" : "The model's command";
    return `${subject} fails without this change and passes with it.`;
  }
  if (findings.some(({ rule }) => rule === "no_more_work")) return "The job's `when` no longer finds work.";
  if (unloaded > 0) {
    const count = `${formatCounted(unloaded, "test")} ${unloaded > 1 ? "pass" : "passes"}`;
    return `${count} with this change. Without it, ${unloaded > 1 ? "they only fail" : "it only fails"} to compile or import.`;
  }
  if (!kind) return "errand ran the checks on this exact change, and they pass.";
  if (checks.length === 0) return "No check applies to these files, and no test shows a change.";
  const hasOldFailures = findings.some(({ rule }) => rule === "old_failure");
  // Only a change to code leaves its issue open.
  const claim = closesIssue
    ? ""
    : ` It edits code, and only the model says that it is no fix or feature (\`${kind}\`).`;
  return `${hasOldFailures ? "Nothing new fails" : "The checks pass"}. No test shows a change.${claim}`;
}

function missingEvidence({ kind, findings }: Proof): string {
  return findings.some(({ rule }) => rule === "fail_to_load")
    ? "No test shows this fix: on the old code, the new tests only fail to compile or import."
    : `No test shows this ${kind}: none fails without the change and passes with it.`;
}

/** What the proof's runs mean for a reviewer. */
export function groupFindings({ findings }: Proof): FindingGroup[] {
  const groups = Object.entries(HEADINGS).map(([rule, [tone, text]]) => ({
    tone,
    text,
    findings: findings.filter((finding) => finding.rule === rule),
  }));
  const obstacles = findings
    .filter(({ rule }) => rule === "obstacle")
    .slice(0, MAX_OBSTACLES)
    .map(({ name }): FindingGroup => ({ tone: "warn", text: name, findings: [] }));
  return [...obstacles, ...groups.filter((group) => group.findings.length > 0)];
}

/** As `groupFindings`, with what was left to CI, for where there is room only for names. */
export function listFindings(proof: Proof): { tone: Tone; text: string; names: string[] }[] {
  const named = ({ name, why }: Finding): string => (why ? `${name} (${why})` : name);
  const left = { tone: "plain", text: "Left to CI", names: proof.leftToCi.map(({ name }) => name) } as const;
  return [
    ...groupFindings(proof).map(({ tone, text, findings }) => ({ tone, text, names: findings.map(named) })),
    ...(left.names.length > 0 ? [left] : []),
  ];
}

/** Each refusal once. Those that a reply would allow come first, so that they are the last to go unseen. */
export function distinctRefusals(refusals: Objection[]): Objection[] {
  const distinct = new Map(refusals.map((refusal) => [`${refusal.kind} ${refusal.subject}`, refusal]));
  return [...distinct.values()].sort((a, b) => Number(b.decision === "ask") - Number(a.decision === "ask"));
}
