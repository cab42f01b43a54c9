import { afterEach, expect, test, vi } from "vitest";
import { createPermissions } from "../../src/tools/permissions.ts";

const ask = (subject = "npm install") => ({ decision: "ask", kind: "command", subject, reason: "It needs approval." });
const live = new AbortController().signal;
afterEach(() => vi.useRealTimers());

test("denies at once when nobody is attached, but passes what a writer allowed", async () => {
  const permissions = createPermissions({ allowed: ["npm ci"] });
  expect((await permissions.settle(ask(), live)).reason).toBe("It needs approval. Nobody is here to approve it.");
  expect(await permissions.settle(ask("npm ci"), live)).toBeUndefined();
  expect(await permissions.settle(ask("npm ci; rm x"), live)).toBeDefined();
});

test("never lifts a deny", async () => {
  const permissions = createPermissions({ allowed: ["git push"], approve: async () => "always" });
  expect(await permissions.settle({ ...ask("git push"), decision: "deny" }, live)).toMatchObject({ decision: "deny" });
});

test.each([
  ["allow", true, 2],
  ["always", true, 1],
  ["deny", false, 2],
  ["never", false, 1],
])("the answer %s gives %s, and two calls ask %i times", async (answer, passes, questions) => {
  const approve = vi.fn(async () => answer);
  const permissions = createPermissions({ approve });
  const objections = await Promise.all([permissions.settle(ask(), live), permissions.settle(ask(), live)]);
  expect(objections.map((objection) => objection === undefined)).toEqual([passes, passes]);
  expect(approve).toHaveBeenCalledTimes(questions);
});

test("puts one question at a time, and takes 60 seconds of silence as no", async () => {
  vi.useFakeTimers();
  const open = [];
  const permissions = createPermissions({ approve: (_question, signal) => new Promise(() => open.push(signal)) });
  const first = permissions.settle(ask("a"), live);
  void permissions.settle(ask("b"), live);
  await vi.advanceTimersByTimeAsync(59_999);
  expect(open.map(({ aborted }) => aborted)).toEqual([false]);
  await vi.advanceTimersByTimeAsync(1);
  expect((await first).reason).toContain("Nobody answered.");
  expect(open.map(({ aborted }) => aborted)).toEqual([true, false]);
});

test("takes a stop or a broken front end as no", async () => {
  const stop = new AbortController();
  const stopped = createPermissions({ approve: () => new Promise(() => stop.abort()) });
  expect(await stopped.settle(ask(), stop.signal)).toBeDefined();
  const broken = createPermissions({ approve: () => Promise.reject(new Error("gone")) });
  expect(await broken.settle(ask(), live)).toBeDefined();
});
