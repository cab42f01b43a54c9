import type { Check, CheckRun } from "../checks/types.ts";
import { compareTests, type TreeResults } from "./compare-tests.ts";
import { failsBesideTests, hasNothingNew, passes, resultsOf, summarize } from "./results.ts";
import { reasonFor } from "./test-source.ts";
import type { ChangeKind, ChangeSummary, CheckRuns, Claim, Evidence, Finding, Rule, Verdict } from "./types.ts";

/** `rounds` is how often a finding goes back to the model: up to `limits.repairs` times, or once. */
export const RULES: Record<Rule, { verdict: Verdict["verdict"]; rounds?: "repairs" | "once" }> = {
  new_failure: { verdict: "failed", rounds: "repairs" },
  still_failing: { verdict: "failed", rounds: "repairs" },
  fails_on_both: { verdict: "unverified", rounds: "once" },
  edited_failure: { verdict: "unverified" },
  no_longer_runs: { verdict: "unverified", rounds: "once" },
  weakened: { verdict: "unverified", rounds: "once" },
  unexplained_change: { verdict: "unverified", rounds: "once" },
  unexplained_removal: { verdict: "unverified", rounds: "once" },
  flaky_new: { verdict: "unverified" },
  no_evidence: { verdict: "unverified", rounds: "once" },
  depends_on_settings: { verdict: "unverified" },
  timeout: { verdict: "unverified" },
  obstacle: { verdict: "unverified" },
  fail_to_pass: { verdict: "verified" },
  fail_to_load: { verdict: "verified" },
  no_more_work: { verdict: "verified" },
  changed_expectation: { verdict: "verified" },
  removed: { verdict: "verified" },
  old_failure: { verdict: "verified" },
  flaky: { verdict: "verified" },
  changed_settings: { verdict: "verified" },
};

const KNOWN_AFTER_FAILURE: Rule[] = [
  "new_failure",
  "still_failing",
  "fails_on_both",
  "old_failure",
  "timeout",
  "obstacle",
  "changed_settings",
];
const NO_CHECKS = "No checks were found, so nothing was run. Name them under `checks` in the policy.";
const NOT_ALL_RUN: Finding = { rule: "obstacle", name: "Not every check could be run." };
const INSTALL = "Install what they need in a step before errand, or name others under `checks` in the policy.";
const CANNOT_RUN: Partial<Record<CheckRun["status"], string>> = {
  not_started: "It could not start here, with or without the change.",
  timeout: "It timed out, on the code before too. If it needs longer, raise `limits.check_timeout`.",
};

/** The verdict on a change. It is pure: every run that it needs is in the evidence. */
export function decide(evidence: Evidence): Verdict {
  const { claim, change, skipped } = evidence;
  const kind = kindOf(claim, change);
  const left = evidence.checks.filter(isLeftToCi);
  const ran = evidence.checks.filter((runs) => !left.includes(runs));
  const hasTests = ran.some((runs) => runsTests(runs.change));

  const findings = ran.flatMap((runs) => judgeCheck(runs, evidence));
  if (evidence.command && !hasTests) findings.push(...judgeCommand(evidence.command));
  if (evidence.when?.status === "failed") findings.push({ rule: "no_more_work", name: evidence.when.check.run });

  const obstacles = [...evidence.obstacles];
  const isTestLeft = [...skipped, ...left.map((runs) => runs.change.check)].some((check) => check.kind === "test");
  if (isTestLeft && !hasTests) obstacles.push(`None of the repository's tests could run here. ${INSTALL}`);
  else if (ran.length === 0 && !(evidence.isExempt && left.length === 0))
    obstacles.push(skipped.length + left.length > 0 ? `No check could run here. ${INSTALL}` : NO_CHECKS);
  // An old failure is no fault of the change's, but with nothing else it says nothing about changed code.
  const isUntested = hasTests && change.touchesCode && !ran.some((runs) => passesSomeTest(runs.change));
  if (isUntested && !needsEvidence(kind) && findings.every(({ rule }) => rule === "old_failure"))
    obstacles.push(`No test passes here, with or without the change. ${INSTALL}`);
  findings.push(...[...new Set(obstacles)].map((name): Finding => ({ rule: "obstacle", name })));

  const has = (...rules: Rule[]): boolean => findings.some(({ rule }) => rules.includes(rule));
  const isShown = has("fail_to_pass", "no_more_work") || (kind !== "fix" && has("fail_to_load"));
  // Where the checks fail or cannot be trusted, asking for a test would be beside the point.
  const isPremature = has(
    "new_failure",
    "still_failing",
    "edited_failure",
    "depends_on_settings",
    "timeout",
    "flaky_new",
    "obstacle",
  );
  const isUnreadable = isUntested && has("fails_on_both");
  if (needsEvidence(kind) && !isShown && !isPremature && !isUnreadable)
    findings.push({ rule: "no_evidence", name: kind });
  findings.push(...change.settings.map((name): Finding => ({ rule: "changed_settings", name })));

  const verdicts = new Set(findings.map(({ rule }) => RULES[rule].verdict));
  const verdict = verdicts.has("failed") ? "failed" : verdicts.has("unverified") ? "unverified" : "verified";
  // A change that fails is not run on the other trees, so nothing is known about what only they would show.
  const known = findings.filter(
    (finding) =>
      (verdict !== "failed" || KNOWN_AFTER_FAILURE.includes(finding.rule)) &&
      (finding !== NOT_ALL_RUN || obstacles.length === 0),
  );
  return {
    verdict,
    kind,
    // Jobs of a matrix can run the same test.
    findings: [...new Map(known.map((finding) => [`${finding.rule} ${finding.name}`, finding])).values()],
    checks: ran.map((runs) => summarize(runs.change)),
    leftToCi: [
      ...left.map((runs) => ({ name: runs.change.check.name, reason: CANNOT_RUN[runs.change.status] ?? "" })),
      // Without its job, a step that shares its name with one that ran would seem both to have run and not.
      ...skipped.map(({ job, name, reason }) => ({
        name: ran.some((runs) => runs.change.check.name === name) ? `${job}: ${name}` : name,
        reason,
      })),
    ],
    closesIssue: verdict === "verified" && (isShown || !change.touchesCode),
  };
}

function kindOf({ kind, isBug }: Claim, { touchesCode, tests }: ChangeSummary): ChangeKind {
  if (touchesCode && (isBug || !kind)) return "fix";
  return kind ?? (tests.length > 0 ? "test" : "docs");
}

export function needsEvidence(kind: ChangeKind | undefined): boolean {
  return kind === "fix" || kind === "feature";
}

/** A fix or a feature cannot be renamed to escape its need for a test. */
export function keptKind(earlier: ChangeKind | undefined, later: ChangeKind | undefined): ChangeKind | undefined {
  return needsEvidence(earlier) && !needsEvidence(later) ? earlier : (later ?? earlier);
}

export function namesOf(verdict: Verdict | undefined, rules: Rule[]): string[] {
  return (verdict?.findings ?? []).filter(({ rule }) => rules.includes(rule)).map(({ name }) => name);
}

export function runsTests({ check, report }: CheckRun): boolean {
  return check.kind === "test" || report !== undefined;
}

function passesSomeTest(run: CheckRun): boolean {
  const results = resultsOf(run);
  return runsTests(run) && (passes(results) || [...results.tests.values()].some(passes));
}

/** Such a check can be the only one that reads a test, as with tests of types. */
export function compiles({ kind }: Check): boolean {
  return kind === "types" || kind === "build";
}

export function isLeftToCi({ change, before }: CheckRuns): boolean {
  return change.status in CANNOT_RUN && before?.status === change.status;
}

function judgeCheck(runs: CheckRuns, evidence: Evidence): Finding[] {
  const results = Object.fromEntries(
    Object.entries(runs).flatMap(([tree, run]) => (run ? [[tree, resultsOf(run)]] : [])),
  ) as TreeResults;
  const { change, before, oldTests, oldSettings } = results;
  const { name } = runs.change.check;
  const about = (rule: Rule, output?: string): Finding => ({ rule, name, of: "check", output });

  if (change.status === "not_run") return [NOT_ALL_RUN];
  if (change.status === "timeout") return [about("timeout")];
  const findings = change.isWhole ? compareTests(results, evidence) : [];

  if (change.status === "not_started" || (change.status === "failed" && !change.isWhole) || failsBesideTests(change)) {
    const isOld = before?.status === change.status && (change.isWhole || !before.isWhole);
    if (!isOld) return [about("new_failure", change.output), ...findings];
    if (evidence.claim.mustPass) return [about("still_failing", change.output), ...findings];
    return [about(hasNothingNew(change.output, before.output) ? "old_failure" : "fails_on_both"), ...findings];
  }
  if (oldTests?.status === "not_run" || oldTests?.status === "not_started")
    findings.push(oldSettings ? about("depends_on_settings", oldTests.output) : NOT_ALL_RUN);
  if (change.status === "failed") return findings;

  // Code that ends the process with status 0 passes a check, but cannot finish its report.
  const isCutShort = runs.change.report !== undefined && !(passes(before) && runs.before?.report?.complete === false);
  if (!change.isWhole && (before?.isWhole || isCutShort)) return [about("no_longer_runs")];
  if (oldSettings && !passes(oldSettings)) return [...findings, about("depends_on_settings", oldSettings.output)];
  if (change.status === "flaky" && !findings.some(({ rule }) => rule === "flaky" || rule === "flaky_new")) {
    const mayBeNew = !change.isWhole && runsTests(runs.change) && evidence.change.tests.length > 0;
    findings.push(about(mayBeNew ? "flaky_new" : "flaky"));
  }
  if (compiles(runs.change.check) && !change.isWhole && results.newTests?.status === "failed")
    return [...findings, about("fail_to_load", results.newTests.output)];
  if (change.isWhole) return [...findings, ...judgeRecovery(results, about)];
  return [
    ...findings,
    ...judgeWithoutReport(results, about, evidence),
    ...(runsTests(runs.change) ? judgeDeletedFiles(evidence) : []),
  ];
}

type About = (rule: Rule, output?: string) => Finding;

/** A check with a report that passes, where the code before failed it or hung without naming a test. */
function judgeRecovery({ change, before, newTests, oldTests }: TreeResults, about: About): Finding[] {
  if (change.status !== "passed") return [];
  if (newTests?.status === "timeout" && passes(before)) return [about("fail_to_pass", "It timed out.")];
  if (!before || !(failsBesideTests(before) || before.status === "timeout")) return [];
  if (oldTests && !passes(oldTests) && (!oldTests.isWhole || oldTests.failing.length > 0))
    return [about("edited_failure", oldTests.output)];
  // A runner also fails when it finds no tests, and then any test at all would make it pass.
  return passes(newTests) || (before.isWhole && before.tests.size === 0) ? [] : [about("fail_to_pass", before.output)];
}

/** A check that passes on the change, and stands for its tests. */
function judgeWithoutReport(results: TreeResults, about: About, { claim }: Evidence): Finding[] {
  const { change, before, oldTests, newTests } = results;
  const without = newTests ?? before;
  const isFailToPass = change.status === "passed" && (without?.status === "failed" || without?.status === "timeout");
  const shown = isFailToPass ? [about("fail_to_pass", without.output)] : [];
  if (!oldTests || passes(oldTests)) return shown;
  if (before && !passes(before)) return [about("edited_failure", oldTests.output)];
  if (!isFailToPass) return [about("weakened", oldTests.output)];
  // The check names no tests, so every reason may be about it.
  const why = claim.changedTests?.flatMap((test) => test.why.trim() || []).join(" ") || undefined;
  const rule = why ? "changed_expectation" : "unexplained_change";
  return [...shown, { ...about(rule), old: oldTests.output, new: without.output, why }];
}

/** Without a report, a deleted file is all that shows a removed test. */
function judgeDeletedFiles({ claim, change: { tests } }: Evidence): Finding[] {
  const texts = new Set(tests.map(({ newText }) => newText));
  return tests
    .filter(({ role, status, oldText }) => role === "test" && status === "deleted" && !texts.has(oldText ?? ""))
    .map(({ path }) => {
      const why = reasonFor(claim.changedTests ?? [], [], [path]);
      return { rule: why ? "removed" : "unexplained_removal", name: path, why };
    });
}

function judgeCommand({ change, newTests }: CheckRuns): Finding[] {
  const about = { name: change.check.run, of: "command" } as const;
  if (change.status === "failed") return [{ rule: "new_failure", ...about, output: change.output }];
  const isShown = change.status === "passed" && newTests?.status === "failed";
  return isShown ? [{ rule: "fail_to_pass", ...about, output: newTests.output }] : [];
}
