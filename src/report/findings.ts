import type { Objection } from "../policy/types.ts";
import type { Proof } from "../proof/types.ts";
import type { Tone } from "./wording.ts";

/** One thing that the proof shows: a sentence, or the start of one that the names end. */
export interface Finding {
  tone: Tone;
  text: string;
  /** Tests, checks or files. */
  names: string[];
}

/** What the proof runs mean for a reviewer. A run that did not happen, or did not end, supports no claim. */
export function findingsOf(proof: Proof): Finding[] {
  const doubts = proof.doubts.map((text): Finding => ({ tone: "warn", text, names: [] }));
  return [...failures(proof), ...newTests(proof), ...altered(proof), ...doubts];
}

/** Each refusal once. Those that a reply would allow come first, so that they are the last to go unseen. */
export function distinctRefusals(refusals: Objection[]): Objection[] {
  const distinct = new Map(refusals.map((refusal) => [`${refusal.kind} ${refusal.subject}`, refusal]));
  return [...distinct.values()].sort((a, b) => Number(b.decision === "ask") - Number(a.decision === "ask"));
}

function failures({ base, newFailures, oldFailures }: Proof): Finding[] {
  const findings: Finding[] = [
    { tone: "bad", text: base ? "New failures, which the base does not have" : "Failing", names: newFailures },
    { tone: "plain", text: "Failing on the base too", names: oldFailures },
  ];
  return findings.filter(({ names }) => names.length > 0);
}

function newTests({ verdict, newTests: run }: Proof): Finding[] {
  // Tests that fail with the fix as well show nothing by failing without it.
  if (!run || run.checks.length === 0 || verdict === "failed") return [];
  const failed = run.checks.filter(({ status }) => status === "failed");
  if (failed.length > 0) {
    return [
      { tone: "good", text: "The new tests fail without the fix", names: failed.flatMap((check) => check.failures) },
    ];
  }
  if (!run.checks.every(({ status }) => status === "passed")) return [];
  return [{ tone: "plain", text: "The new tests pass without the rest of the change too", names: [] }];
}

function altered({ altered: names, oldTests }: Proof): Finding[] {
  if (names.length === 0) return [];
  const warning: Finding = { tone: "warn", text: "This change alters existing tests or checks", names };
  const checks = oldTests?.checks ?? [];
  const failed = checks.filter(({ status }) => status === "failed");
  if (failed.length > 0) {
    const tests = failed.flatMap((check) => (check.failures.length > 0 ? check.failures : [check.command]));
    return [warning, { tone: "bad", text: "With the originals put back, these fail", names: tests }];
  }
  const passed = checks.length > 0 && checks.every(({ status }) => status === "passed");
  return passed
    ? [warning, { tone: "good", text: "With the originals put back, the checks pass", names: [] }]
    : [warning];
}
