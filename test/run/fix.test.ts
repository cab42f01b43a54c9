import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTranscript } from "../../src/run/transcript.ts";
import { answer, bash, call, write } from "../support/model-server.ts";
import { tempDir } from "../support/repo.ts";
import { runTask, startSession } from "../support/session.ts";

const done = answer("Fix the notes");
const notes = (text) => write("notes.txt", text);
const policy = { checks: ["! grep bad notes.txt"] };

test("a failing check goes back to the model, and the repair is verified", async () => {
  const { outcome, requests } = await runTask([notes("bad line"), done, notes("good"), done], { policy });
  expect(requests[2].last).toContain("bad line");
  expect(outcome.conclusion).toBe("verified");
  expect(outcome.proof.tree).toBe(outcome.change.tree);
});

test("a failure never goes back twice for one tree", async () => {
  const { outcome, requests } = await runTask([notes("bad"), done, answer("It all passes")], { policy });
  expect(outcome.conclusion).toBe("checks_failed");
  expect(requests).toHaveLength(3);
});

test("a failure that the base has too goes back once", async () => {
  const script = [notes("two"), done, notes("three"), done];
  const { outcome, requests } = await runTask(script, { policy: { checks: ["false"] } });
  expect(outcome.conclusion).toBe("unverified");
  expect(requests).toHaveLength(4);
});

test("the next model is paid for only when repairs run out", async () => {
  const options = { policy: { ...policy, limits: { repairs: 1 } }, model: "compatible/cheap\ncompatible/strong" };
  const easy = await runTask([notes("good"), done], options);
  expect(easy.outcome.spend.models).toHaveLength(1);

  const { outcome, requests } = await runTask(
    [notes("bad 1"), done, notes("bad 2"), done, notes("good"), done],
    options,
  );
  expect(requests.map(({ body }) => body.model)).toEqual(["cheap", "cheap", "cheap", "cheap", "strong", "strong"]);
  expect(requests[4].last).toMatch(/^Fix the notes\.[^]*\+bad 2/);
  expect(outcome.conclusion).toBe("verified");
});

test("the next model hears of the tree that it took over only once", async () => {
  const options = { policy, model: "compatible/cheap\ncompatible/strong" };
  const { outcome, requests } = await runTask([notes("bad"), done, done, done, done], options);
  expect(requests.map(({ body }) => body.model)).toEqual(["cheap", "cheap", "cheap", "strong"]);
  expect(outcome.conclusion).toBe("checks_failed");
});

test("a stop during a repair carries no proof of an earlier tree", async () => {
  const { outcome } = await runTask([notes("bad"), done, notes("good")], {
    policy: { ...policy, limits: { steps: 3 } },
  });
  expect(outcome).toMatchObject({ conclusion: "partial", proof: undefined, title: "Fix the notes" });
});

test("no check runs when nothing changed", async () => {
  const { outcome, events } = await runTask([answer("It is fine as it is.")], { policy });
  expect(outcome.conclusion).toBe("no_change");
  expect(events.filter(({ type }) => type === "check_start")).toEqual([]);
});

test("a job's `when` decides whether a model is called, and leaves no files", async () => {
  const quiet = await runTask([], { task: { text: "Lint.", when: "false" } });
  expect([quiet.outcome.conclusion, quiet.requests.length]).toEqual(["skipped", 0]);
  const broken = await runTask([], { task: { text: "Lint.", when: "no-such-linter" } });
  expect(broken.outcome).toMatchObject({ conclusion: "error", reason: expect.stringContaining("no-such-linter") });
  const silent = await runTask([done], { task: { text: "Lint.", when: "true" } });
  expect(silent.requests[0].last).toBe("Lint.");
  const busy = await runTask([done], { task: { text: "Lint.", when: "echo $((6*7)) faults | tee report.txt" } });
  expect(busy.requests[0].last).toContain("42 faults");
  expect(busy.outcome.conclusion).toBe("no_change");
});

test("a model that forgets its structured result is reminded", async () => {
  const outputSchema = '{"type":"object","properties":{"count":{"type":"number"}},"required":["count"]}';
  const { outcome } = await runTask([done, call("submit_result", { count: 3 }), done], { outputSchema });
  expect(outcome.structured).toEqual({ count: 3 });
});

test("an empty task is an error before any request", async () => {
  const { outcome } = await runTask([], { task: { text: " \n" } });
  expect(outcome).toMatchObject({ conclusion: "error", reason: expect.stringContaining("empty") });
});

test("a task that fails before any reply still tells what the conversation has spent", async () => {
  const { session, outcome } = await runTask([done]);
  expect(await session.perform({ text: "" })).toMatchObject({ conclusion: "error", spend: outcome.spend });
});

test.each([
  ["## Fix it\r\nMore.", "Fix it", "More."],
  ["**Title: Fix it**", "Fix it", ""],
  ["**Commit title:** Fix it", "Fix it", ""],
  ["**Fix** it **now**", "**Fix** it **now**", ""],
  ["word ".repeat(40).trim(), "From the issue", "word ".repeat(40).trim()],
])("takes a title and a summary from %j", async (text, title, summary) => {
  const { outcome } = await runTask([notes("two"), answer(text)], { task: { text: "Go.", title: "From the issue" } });
  expect(outcome).toMatchObject({ title, summary });
});

test("the transcript opens after a torn line, CRLF and a byte order mark, and refuses a later format", async () => {
  const { session } = await startSession([bash("echo hello"), done]);
  const { transcriptFile } = await session.perform({ text: "Greet." });
  const clean = await readTranscript(transcriptFile);
  expect(clean.entries.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["user", "usage", "tool_result", "outcome"]),
  );

  const copy = join(tempDir(), "copy.jsonl");
  const text = readFileSync(transcriptFile, "utf8");
  writeFileSync(copy, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  appendFileSync(copy, '{"type":"reply","te');
  expect(await readTranscript(copy)).toEqual(clean);
  writeFileSync(copy, text.replace('"version":2', '"version":3'));
  await expect(readTranscript(copy)).rejects.toThrow("Upgrade errand");
});
