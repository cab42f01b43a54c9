import { NO_SPEND } from "../../src/run/result.ts";
import { troubled } from "./samples.ts";

export const HEADER = {
  type: "transcript",
  version: 2,
  startedAt: "2027-01-01T03:00:00.000Z",
  start: { commit: "4f2a9c1".padEnd(40, "0"), tree: "t", base: "b" },
};

export const DIFF = String.raw`diff --git a/src/slugify.js b/src/slugify.js
index 1111111..2222222 100644
--- a/src/slugify.js
+++ b/src/slugify.js
@@ -10,3 +10,5 @@ export function slugify(title) {
   return title
-    .toLowerCase()
+    .normalize("NFKD")
+    .replace(/[\u0300-\u036f]/g, "") // accents are separate characters by now, so they can simply be dropped
+    .toLowerCase()
     .replace(/[^a-z0-9]+/g, "-");
`;

/** The events of one step with one call. */
export function step(
  number,
  { text = "", name = "bash", args = { command: "npm test" }, result = {}, during = [], ...more } = {},
) {
  const model = "anthropic/claude-sonnet-5-6";
  const call = { id: "call", name, args };
  const input = 2000 + ((number * 450) % 90_000);
  const usage = {
    input,
    cached: number > 1 ? Math.floor(input * 0.8) : 0,
    cacheWrite: 0,
    output: 80 + ((number * 97) % 400),
  };
  const cost = "cost" in more ? more.cost : (usage.input - usage.cached) * 2e-6 + usage.output * 1e-5;
  const own = (event) => ({ ...event, subagent: more.subagent });
  return [
    own({ type: "step", step: number, model }),
    own({
      type: "usage",
      step: number,
      model,
      usage,
      cost,
      total: { ...NO_SPEND, ...usage, cost, requests: number, steps: number },
    }),
    own({ type: "reply", step: number, text, calls: [call], ms: 900 }),
    own({ type: "tool_call", call, label: String(Object.values(args)[0]) }),
    ...during,
    own({ type: "tool_result", id: "call", name, text: "ok", isError: false, refused: false, ms: 240, ...result }),
  ];
}

export const steps = (count, more) => Array.from({ length: count }, (_, index) => step(index + 1, more)).flat();

export const timed = (events) => events.map((event, index) => ({ ...event, at: index * 700 }));

/** A run with a failed call, a subagent, a refusal, a retry and a failed proof. */
export function eventful(outcome = troubled()) {
  const [host, command] = outcome.refusals;
  return timed([
    { type: "phase", phase: "working" },
    { type: "context", reason: "start", model: "anthropic/claude-sonnet-5-6", system: "You are errand." },
    { type: "user", text: "Slugs lose accented letters\n\nCrème brûlée becomes crme-brle." },
    ...step(1, { text: "I will reproduce it first.", result: { text: "not ok 3\nExit code 1", isError: true } }),
    ...step(2, {
      name: "subagent",
      args: { prompt: "Find every caller of slugify" },
      during: steps(2, { subagent: 1, args: { command: "git grep slugify" }, result: { text: "src/post.js:4" } }),
      result: { text: "One caller." },
    }),
    ...step(3, {
      args: { command: command.subject },
      during: [{ type: "refusal", refusal: command }],
      result: { text: command.reason, isError: true, refused: true },
    }),
    ...step(4, {
      name: "edit_file",
      args: { path: "src/slugify.js", old_str: "a", new_str: "b" },
      during: [{ type: "refusal", refusal: host }],
    }),
    { type: "retry", model: "anthropic/claude-sonnet-5-6", attempt: 1, waitMs: 2000, message: "529 Overloaded" },
    { type: "stop", stop: outcome.stop },
    { type: "phase", phase: "checking" },
    ...outcome.proof.checks.map((result) => ({ type: "check", tree: "change", result })),
    { type: "outcome", outcome, diff: DIFF },
  ]);
}
