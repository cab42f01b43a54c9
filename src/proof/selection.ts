import { posix } from "node:path";
import { fails, passes, resultsOf, type Test } from "./results.ts";
import { CODE } from "./trees/test-code.ts";
import type { ChangeSummary, CheckRuns, TestEdit } from "./types.ts";

/** The test files that a check must run on another tree: these, which may be none, or all that it has. */
export type Selection = string[] | "all";

/** These runners give each test file a process or a context of its own. */
const ISOLATING = /^(node|jest|vitest|ava)/i;
/** Assigning to another module's name, patching with no end, and Go's hooks that run before every test. */
const PATCH =
  /^[ \t]*(?!(?:self|this|cls|module|exports)\b)\w+(?:\.\w+|\[[^\]\n]*\])+ *=(?![=>])|(?<!monkeypatch\.)\bsetattr\(|\.start\(\)|Object\.(?:assign|defineProperty)\(|\b(?:stub|define_method|class_eval|prepend)\(|^(?:before|class [A-Z]\w*$|func (?:init|TestMain)\()/gm;

/** A match costs one more run of all the old tests, so the pattern leans towards matching. */
function mayPatchOthers({ oldText = "", newText = "" }: TestEdit): boolean {
  return (newText.match(PATCH)?.length ?? 0) > (oldText.match(PATCH)?.length ?? 0);
}

/** On the change with the old tests: the files whose old form may fare otherwise than their new one. */
export function selectOldTests(runs: CheckRuns, { tests, settings }: ChangeSummary, hadTests: boolean): Selection {
  const { now, earlier } = testsOf(runs);
  if (!now) return tests.length > 0 && (hadTests || tests.some(({ status }) => status !== "added")) ? "all" : [];
  const sharesProcess = runs.change.report?.runners.some((runner) => !ISOLATING.test(runner));
  if (settings.length > 0 || (sharesProcess && tests.some(mayPatchOthers))) return "all";
  const known = runs.before?.report?.complete ? filesOf([...now.values(), ...earlier]) : undefined;
  // A new test file could be what makes an old failure pass.
  const nowPassing = tests.length > 0 ? earlier.filter((test) => fails(test) && !fails(now.get(test.id))) : [];
  const edited = tests.filter(
    ({ role, status, path }) => status !== "added" || (role === "support" && CODE.test(path)),
  );
  const files = [...edited.map((edit) => ownerOf(edit, known)), ...nowPassing.map(({ file }) => file)];
  return files.every((file) => file !== undefined) ? files.filter((file) => known?.has(file) ?? true) : "all";
}

/** On the code before with the new tests: the files that hold a test which may show the change. */
export function selectNewTests(runs: CheckRuns, { tests }: ChangeSummary): Selection {
  const { now, earlier } = testsOf(runs);
  if (!now) return "all";
  const known = filesOf(now.values());
  const owners = tests.filter(({ status }) => status !== "deleted").map((edit) => ownerOf(edit, known));
  if (!known && (owners.length === 0 || owners.includes(undefined))) return "all";
  const oldIds = new Set(earlier.map(({ id }) => id));
  const fresh = [...now.values()].filter((test) => passes(test) && !oldIds.has(test.id));
  const reworked = runs.oldTests ? resultsOf(runs.oldTests).failing : [];
  const files = [...owners, ...[...fresh, ...reworked].map(({ file }) => file)];
  const chosen = files.flatMap((file) => (file && (known?.has(file) ?? true) ? [file] : []));
  return chosen.length === 0 && (owners.length === 0 || owners.includes(undefined)) ? "all" : chosen;
}

/** `now` is absent where the change has no whole report. */
function testsOf({ change, before }: CheckRuns): { now?: Map<string, Test>; earlier: Test[] } {
  const { isWhole, tests } = resultsOf(change);
  return { now: isWhole ? tests : undefined, earlier: before ? [...resultsOf(before).tests.values()] : [] };
}

/** The files that hold these tests, or undefined when the runner does not tell. */
function filesOf(tests: Iterable<Test>): Set<string> | undefined {
  const files = new Set<string>();
  for (const { file } of tests) {
    if (!file) return undefined;
    files.add(file);
  }
  return files;
}

/** The file of tests that an edit belongs to. Undefined for a helper or a fixture, which any test may use. */
function ownerOf({ path, role }: TestEdit, known: Set<string> | undefined): string | undefined {
  const snapshotted = path.replace(/(^|\/)_*snapshots_*\/([^/]+)\.(snap|md)$/, "$1$2");
  if (snapshotted !== path && known?.has(snapshotted)) return snapshotted;
  if (role === "inline") return known?.has(path) ? path : undefined;
  const name = posix.basename(path);
  // Some runners take every file of a folder for a test, helpers included.
  if (/helper|util|setup|common|conftest/i.test(name) && !/[._-](test|spec)\.|^test_/.test(name)) return undefined;
  return known?.has(path) || (role === "test" && (!known || /test|spec/i.test(name))) ? path : undefined;
}
