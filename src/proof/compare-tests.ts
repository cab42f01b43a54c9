import { fails, hasNothingNew, isIn, outcomeOn, passes, type Results, type Test } from "./results.ts";
import { definitionOf, haveSimilarTitles, linesOnlyIn, reasonFor, stemOf, titleOf } from "./test-source.ts";
import type { Evidence, Finding, Rule, TreeName } from "./types.ts";

/** Comparing a test with every new one costs their product, so a rename is sought among this many. */
const MAX_CANDIDATES = 200;

export type TreeResults = { change: Results } & Partial<Record<TreeName, Results>>;

interface Comparison extends TreeResults, Pick<Evidence, "claim"> {
  summary: Evidence["change"];
  changedPaths: Set<string>;
  /** The new tests that pass and are not yet known as an old one's successor, by title. */
  unclaimed: Map<string, Test[]>;
}

/** What one check's reports show, test by test. The report on the change is whole. */
export function compareTests(results: TreeResults, { claim, change: summary }: Evidence): Finding[] {
  const { change, before, oldTests } = results;
  const unclaimed = new Map<string, Test[]>();
  for (const test of change.tests.values()) {
    if (!passes(test) || before?.tests.has(test.id)) continue;
    const group = unclaimed.get(titleOf(test)) ?? [];
    unclaimed.set(titleOf(test), group);
    group.push(test);
  }
  const comparison = { ...results, claim, summary, changedPaths: new Set(summary.paths), unclaimed };
  const current = [...change.tests.values()].flatMap((test) => judgeCurrent(test, comparison) ?? []);
  // A failure can stop a runner, so what is missing after one says nothing yet.
  if (current.some(({ rule }) => rule === "new_failure")) return current;

  // Some old tests are known only from that run: doctests come back under other names, and the code before may give no report.
  const restored = [...(oldTests?.tests.values() ?? [])]
    .filter(
      ({ id, status }) =>
        !before?.tests.has(id) &&
        (before?.isWhole ? status === "failed" && !change.tests.has(id) : status !== "skipped"),
    )
    .map((test): Test => ({ ...test, status: "passed" }));
  const old = [...(before?.tests.values() ?? []), ...restored].flatMap((test) => judgeOld(test, comparison) ?? []);
  return [...current, ...old];
}

function finding(rule: Rule, { name }: Test, output?: string): Finding {
  return { rule, name, output };
}

/** A test as the change has it. */
function judgeCurrent(test: Test, comparison: Comparison): Finding | undefined {
  const { before, newTests, claim, changedPaths } = comparison;
  const earlier = before?.tests.get(test.id);
  if (fails(test)) {
    // Among tests of one name, only the failure itself says whether it is the one that failed before.
    const isAnother = earlier && / #\d+$/.test(test.id) && !hasSameFirstLine(earlier, test);
    if (!earlier || !fails(earlier) || isAnother) return finding("new_failure", test, test.message);
    if (claim.mustPass) return finding("still_failing", test, test.message);
    const isEdited = test.file !== undefined && changedPaths.has(test.file) && isRewritten(earlier, test, comparison);
    return finding(isEdited ? "edited_failure" : "old_failure", test, test.message);
  }
  if (test.status === "flaky") return finding(earlier ? "flaky" : "flaky_new", test);
  if (test.status !== "passed" || fails(earlier) || earlier?.status === "flaky") return undefined;

  const without = outcomeOn(newTests, test);
  if (without?.status === "failed") return finding("fail_to_pass", test, without.message);
  if (!without) return !earlier && hasNoPlaceBefore(test, comparison) ? finding("fail_to_load", test) : undefined;
  // An old test shows nothing by sharing a file with an import that is new.
  const isNew = !earlier || isSameCode(earlier, test, comparison) === false;
  return without.status === "not_loaded" && isNew ? finding("fail_to_load", test, without.message) : undefined;
}

/** A test inside a new module or a new package does not even exist without the code that it tests. */
function hasNoPlaceBefore(test: Test, { summary, newTests }: Comparison): boolean {
  const added = summary.tests.filter(
    ({ status, role }) => status === "added" && (role === "inline" || newTests?.isWhole),
  );
  return added.some(({ path }) => path === test.file) || definitionOf(test, added, "newText") !== undefined;
}

function isRewritten(earlier: Test, test: Test, comparison: Comparison): boolean {
  return !(isSameCode(earlier, test, comparison) ?? hasSameFirstLine(earlier, test));
}

function hasSameFirstLine(earlier: Test, test: Test): boolean {
  const firstLine = ({ message = "" }: Test): string => message.trim().split("\n", 1).join("") || test.status;
  return hasNothingNew(firstLine(test), firstLine(earlier));
}

/** Undefined where the changed files do not show both. */
function isSameCode(earlier: Test, test: Test, { summary }: Comparison): boolean | undefined {
  const [old, now] = [definitionOf(earlier, summary.tests, "oldText"), definitionOf(test, summary.tests, "newText")];
  return old && now && old.code === now.code;
}

/** A test as the code before had it. */
function judgeOld(test: Test, comparison: Comparison): Finding | undefined {
  const { change, oldTests, changedPaths, summary } = comparison;
  const now =
    test.status === "not_loaded" && !change.tests.has(test.id)
      ? [...change.tests.values()].find((each) => passes(each) && isIn(each, test))
      : change.tests.get(test.id);
  if (test.status === "skipped" || fails(now)) return undefined;
  /** How its old form fares on the new code. */
  const asItWas = outcomeOn(oldTests, test);
  const isFileUnchanged = test.file !== undefined && !changedPaths.has(test.file);
  const successor = now && passes(now) ? now : successorOf(test, fails(asItWas), isFileUnchanged, comparison);

  if (fails(test)) {
    const isFixed = successor && !fails(asItWas) && (successor === now || passes(asItWas));
    if (!isFixed) return finding("edited_failure", test, test.message);
    return successor.status === "passed" ? finding("fail_to_pass", test, test.message) : undefined;
  }
  if (!successor && isFileUnchanged) return finding("no_longer_runs", test);
  if (fails(asItWas)) return judgeExpectation(test, successor, comparison);
  if (successor) return undefined;

  // A test inside product code, such as a doctest, cannot always be put back.
  const isInProduct =
    test.file !== undefined && !summary.tests.some(({ path, role }) => path === test.file && role === "test");
  if (!passes(asItWas) && !isInProduct) return finding("no_longer_runs", test);
  const why = whyOf([test], comparison);
  return { rule: why ? "removed" : "unexplained_removal", name: test.name, why };
}

/** An old test that passed, and whose old form fails on the new code. */
function judgeExpectation(test: Test, successor: Test | undefined, comparison: Comparison): Finding | undefined {
  const { oldTests, newTests, summary, changedPaths } = comparison;
  const asItWas = outcomeOn(oldTests, test);
  const old = definitionOf(test, summary.tests, "oldText");
  const isOwnFileEdited = test.file ? changedPaths.has(test.file) : old !== undefined;
  const edited = summary.tests.filter(({ status }) => status !== "added");
  if (successor && asItWas?.status === "not_loaded" && edited.length > 0) {
    // Only its file or package no longer loads, because of a neighbour. The test itself is as it was, and passes.
    const hasHelperEdits = edited.some(({ role, oldText }) => role === "support" && oldText !== undefined);
    if (isSameCode(test, successor, comparison) ?? !(isOwnFileEdited || hasHelperEdits)) return undefined;
  } else if (
    successor &&
    !isOwnFileEdited &&
    summary.settings.length > 0 &&
    !summary.tests.some(({ role }) => role === "support")
  )
    return finding("depends_on_settings", test, asItWas?.message);

  const without = successor && outcomeOn(newTests, successor);
  if (!successor || !fails(without)) return finding("weakened", test, asItWas?.message);
  const now = definitionOf(successor, summary.tests, "newText");
  const why = whyOf([test, successor], comparison);
  const lines = { old: linesOnlyIn(old, now), new: linesOnlyIn(now, old) };
  const forms = old && now && (lines.old || lines.new) ? lines : { old: asItWas?.message, new: without?.message };
  return { rule: why ? "changed_expectation" : "unexplained_change", name: test.name, ...forms, why };
}

/** The new test that an old one was moved to, renamed to or rewritten as. Each new test stands for one old one. */
function successorOf(
  test: Test,
  wouldFail: boolean,
  isFileUnchanged: boolean,
  comparison: Comparison,
): Test | undefined {
  const { unclaimed, newTests, oldTests, summary } = comparison;
  const isRenamed = (other: Test): boolean => {
    const isSameFile = other.file === test.file;
    // Parameters that come from the product, such as its version, change a name without any edit.
    if (isFileUnchanged) return isSameFile && stemOf(other).replace(/\d+/g, "") === stemOf(test).replace(/\d+/g, "");
    const isSame = isSameCode(test, other, comparison);
    if (isSame && stemOf(other) !== stemOf(test)) return true;
    const isEvidence = outcomeOn(newTests, other)?.status === "failed";
    const isInline = summary.tests.some(({ path, role }) => path === test.file && role === "inline");
    if (wouldFail) return isSameFile && (haveSimilarTitles(test, other) || isInline);
    // A test that shows the fix is new work, and does not make up for one that is gone.
    const wouldPass = passes(outcomeOn(oldTests, test));
    return isSameFile && wouldPass && !isEvidence && (isSame === undefined || haveSimilarTitles(test, other));
  };
  const take = (title: string, fits: (other: Test) => boolean): Test | undefined => {
    const group = unclaimed.get(title) ?? [];
    const at = group.findIndex(fits);
    const [found] = at < 0 ? [] : group.splice(at, 1);
    if (group.length === 0) unclaimed.delete(title);
    return found;
  };
  const moved = take(titleOf(test), (other) => !isFileUnchanged || other.file === test.file);
  if (moved) return moved;
  let tried = 0;
  for (const title of unclaimed.keys()) {
    const renamed = take(title, isRenamed);
    if (renamed || ++tried >= MAX_CANDIDATES) return renamed;
  }
  return undefined;
}

function whyOf(tests: Test[], { claim, summary }: Comparison): string | undefined {
  const own = tests.flatMap((test) => test.file ?? definitionOf(test, summary.tests, "oldText")?.path ?? []);
  const support = summary.tests.filter(({ role }) => role === "support").map(({ path }) => path);
  return reasonFor(claim.changedTests ?? [], tests, [...own, ...support]);
}
