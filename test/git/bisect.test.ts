import { join } from "node:path";
import { expect, test } from "vitest";
import { bisect, isExact } from "../../src/git/bisect.ts";
import { connectRemote } from "../../src/git/remote.ts";
import { openRepository } from "../../src/git/repository.ts";
import { git, tempDir } from "../support/repo.ts";
import { makeHistory } from "./history.ts";

const line = (length) => makeHistory(Array.from({ length }, () => ({})));

/** Bisects a clone of depth 1. `markOf` takes a commit's index, which counts from the oldest. */
async function search({ dir, ids }, markOf, { depth = ["--depth=1"] } = {}) {
  const clone = join(tempDir(), "clone");
  git(dir, "clone", "-q", ...depth, `file://${dir}`, clone);
  const repo = await openRepository(clone, tempDir());
  const remote = connectRemote(repo, { url: `file://${dir}`, token: "none" });
  const [depths, progress] = [[], []];
  const found = await bisect(repo.head, {
    repo,
    deepen: (commit, count) => (depths.push(count), remote.deepen([commit], count, new AbortController().signal)),
    test: async (commit) => markOf(ids.indexOf(commit)),
    onProgress: (range) => progress.push(range),
  }).catch(() => progress.at(-1));
  return { ...found, isExact: isExact(found), bad: ids.indexOf(found.bad), good: ids.indexOf(found.good), depths };
}

test("finds the first bad commit wherever it is, and fetches only the history that this takes", async () => {
  const history = line(2000);
  for (const first of [1999, 1998, 1900, 700, 1]) {
    const found = await search(history, (at) => (at >= first ? "bad" : "good"));
    expect(found).toMatchObject({ isExact: true, bad: first, good: first - 1 });
    expect(found.tried).toBeLessThanOrEqual(2 + 1.5 * Math.log2(4 * (2000 - first)));
    expect(Math.max(...found.depths)).toBeLessThanOrEqual(Math.max(300, 4 * (2001 - first)));
  }
  expect(await search(history, (at) => (at >= 5 ? "bad" : "good"), { depth: [] })).toMatchObject({
    bad: 5,
    depths: [],
  });
});

test("passes over commits where the test does not run, and names none that it cannot be sure of", async () => {
  const history = line(200);
  const skipping = (isSkipped) => search(history, (at) => (isSkipped(at) ? "skip" : at >= 150 ? "bad" : "good"));
  expect(await skipping((at) => at > 160 && at < 199)).toMatchObject({ isExact: true, bad: 150 });
  // The good commits lie between those that the first steps land on.
  expect(await skipping((at) => at < 145)).toMatchObject({ isExact: true, bad: 150 });
  expect(await skipping((at) => at === 149)).toMatchObject({ isExact: false, bad: 150, good: 148, between: 1 });
  expect(await skipping((at) => at < 150)).toMatchObject({ isExact: false, bad: 150, good: -1, isRoot: false });
  expect(await search(history, () => "bad")).toMatchObject({ isExact: false, bad: 0, isRoot: true });
  expect(await search(line(1), () => "bad")).toMatchObject({ isRoot: true, tried: 0 });
});

test("a search that is stopped has told the range that is left", async () => {
  let runs = 0;
  const found = await search(line(200), (at) => {
    if (++runs > 5) throw new Error("Out of time");
    return at >= 150 ? "bad" : "good";
  });
  expect(found).toMatchObject({ isExact: false, good: 135, bad: 159, between: 23 });
});

test("goes into a merged branch, unless the merge itself is at fault", async () => {
  const side = { branch: "side" };
  const history = makeHistory([{}, { ...side, from: 0 }, side, side, {}, { merge: 3 }, {}]);
  const among = (bad) => search(history, (at) => (bad.includes(at) ? "bad" : "good"));
  expect(await among([2, 3, 5, 6])).toMatchObject({ isExact: true, bad: 2, good: 1 });
  expect(await among([5, 6])).toMatchObject({ isExact: true, bad: 5, good: 4 });
});
