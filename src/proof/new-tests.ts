import { posix } from "node:path";
import type { Edit } from "../git/edits.ts";
import { testsIn } from "./rows/test-code.ts";
import type { ProofRun } from "./types.ts";

/**
 * On the base, a test that was failing already fails too, and says nothing about the change's tests. Keeps the
 * failures of the tests that these edits add or change, and gives no run at all when there is none.
 */
export function creditFailures(run: ProofRun | undefined, edits: Edit[]): ProofRun | undefined {
  const failed = run?.checks.find(({ status, failures }) => status === "failed" && failures.length > 0);
  if (!run || !failed) return run;
  const names = edits.flatMap(({ path, oldText, newText }) => {
    const known = new Set(testsIn(oldText).map(({ body }) => body));
    const titles = testsIn(newText).flatMap(({ title, body }) => (known.has(body) ? [] : [title]));
    return known.size === 0 ? [...titles, posix.basename(path)] : titles;
  });
  // Tests that cannot be loaded or compiled without the fix fail under their file's name, or as a compiler's error.
  const isUnloadable = (failure: string): boolean =>
    /build failed|^error\[E\d+\]: /.test(failure) ||
    edits.some(({ path }) => `${failure}: `.includes(`${posix.basename(path)}: `));
  const failures = failed.failures.filter(
    (failure) => isUnloadable(failure) || names.some((name) => mentions(failure, name)),
  );
  // With a fixture, or tests in a form that is not known here, the failures cannot be told apart.
  if (failures.length === 0) return edits.some(({ newText }) => testsIn(newText).length === 0) ? run : undefined;
  return { ...run, checks: run.checks.map((check) => (check === failed ? { ...check, failures } : check)) };
}

function mentions(failure: string, name: string): boolean {
  const at = failure.lastIndexOf(name);
  return at >= 0 && !/\w/.test(failure.charAt(at - 1) + failure.charAt(at + name.length));
}
