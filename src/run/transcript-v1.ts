import type { CheckResult, Finding, Proof, Rule, TreeName } from "../proof/types.ts";
import type { Result, TranscriptEntry } from "./types.ts";

/* Format 1 judged whole checks by their exit codes. Only its checks and its proof differ from format 2. */

type OldTree = "change" | "base" | "newTests" | "oldTests";
type OldCheck = Omit<CheckResult, "name"> & { command: string; failures: string[] };

type OldProof = Partial<Record<OldTree, { tree: string; checks: OldCheck[] }>> & {
  verdict: Proof["verdict"];
  doubts: string[];
  newFailures: string[];
  oldFailures: string[];
  altered: string[];
};

type OldEntry = { at: number } & (
  | { type: "check_start"; row: OldTree; command: string }
  | { type: "check"; row: OldTree; result: OldCheck }
  | { type: "outcome"; outcome: Omit<Result, "proof"> & { proof?: OldProof }; diff: string }
);

export function migrateFromV1(record: unknown): TranscriptEntry {
  const entry = record as OldEntry;
  const { type, at } = entry;
  switch (type) {
    case "check_start":
      return { type, at, tree: treeOf(entry.row), name: entry.command };
    case "check":
      return { type, at, tree: treeOf(entry.row), result: checkOf(entry.result) };
    case "outcome":
      return { ...entry, outcome: { ...entry.outcome, proof: entry.outcome.proof && proofOf(entry.outcome.proof) } };
    default:
      return record as TranscriptEntry;
  }
}

function treeOf(name: OldTree): TreeName {
  return name === "base" ? "before" : name;
}

function checkOf({ command, status, ms, output }: OldCheck): CheckResult {
  return { name: command, status, ms, output };
}

function proofOf(old: OldProof): Proof {
  const named = (rule: Rule, names: string[]): Finding[] => names.map((name) => ({ rule, name }));
  const failing = (rule: Rule, tree: OldTree): Finding[] =>
    (old[tree]?.checks ?? [])
      .filter(({ status }) => status === "failed")
      .flatMap(({ command, failures, output }) =>
        failures.length > 0
          ? failures.map((name, index): Finding => ({ rule, name, output: index === 0 ? output : undefined }))
          : [{ rule, name: command, of: "check", output }],
      );
  return {
    verdict: old.verdict,
    tree: old.change?.tree ?? "",
    checks: old.change?.checks.map(checkOf) ?? [],
    findings: [
      ...named("new_failure", old.newFailures),
      ...named("old_failure", old.oldFailures),
      ...(old.verdict === "failed" ? [] : failing("fail_to_pass", "newTests")),
      ...failing("weakened", "oldTests"),
      ...named("changed_settings", old.altered),
      ...named("obstacle", old.doubts),
    ],
    leftToCi: [],
    closesIssue: old.verdict === "verified",
  };
}
