import { expect, test } from "vitest";
import { defaultPolicy } from "../../src/policy/defaults.ts";
import { resultOf } from "../../src/run/ending.ts";
import { EventSummary } from "../../src/run/event-summary.ts";
import { NOTHING_GATED } from "../../src/run/gate.ts";

function wordsFor(reply) {
  const events = new EventSummary();
  events.add({ type: "finished", finish: { outcome: "done", reply, threads: [{ id: 1, reply: "Done." }] } });
  const ending = { stop: { kind: "answered", text: "" }, gated: NOTHING_GATED };
  const { title, summary } = resultOf(ending, events, defaultPolicy("policy"), { isFollowUp: true });
  return [title, summary];
}

test("the first line of a reply to a review titles the commit", () => {
  expect(wordsFor("Use double quotes\n\nI kept the rest.")).toEqual(["Use double quotes", "I kept the rest."]);
});

test("a first run keeps what the model replies to the proof's question", () => {
  const events = new EventSummary();
  events.add({ type: "finished", finish: { outcome: "done", title: "Fix it", body: "It was wrong." } });
  events.add({ type: "finished", finish: { outcome: "done", reply: "The docs need the network." } });
  const ending = { stop: { kind: "answered", text: "" }, gated: NOTHING_GATED };
  expect(resultOf(ending, events, defaultPolicy("policy")).summary).toBe("It was wrong.\n\nThe docs need the network.");
});

test.each(["I added a note.", "Thanks, both are done", "Added a note. Keys are unchanged.", "word ".repeat(20).trim()])(
  "a reply that only talks to the reviewer does not: %s",
  (reply) => expect(wordsFor(reply)).toEqual(["Address review comments", reply]),
);
