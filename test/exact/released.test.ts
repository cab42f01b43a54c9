// What version 1.0.0 stored, byte for byte, opens whole in this build.
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readMarker } from "../../src/forge/marker.ts";
import { done, fix, startSample } from "../app/action/sample.ts";
import { GITHUB_TOKEN, workplace } from "../app/conversation/running.ts";
import { answer, bash, together } from "../support/model-server.ts";
import { ROOT } from "../support/needs.ts";
import { tempDir } from "../support/repo.ts";

const stored = (name) => join(ROOT, "test/fixtures/released", name);
/** The repository that the conversation and the transcript are about. */
const files = { "fixture.txt": `${GITHUB_TOKEN}\n2\n3\nold\n` };
const roles = (request) => request.messages.map(({ role }) => role).join(" ");

test("a saved conversation is listed, shown, and resumed with its messages and its pending files", async () => {
  const place = await workplace([answer("Done")], { files });
  mkdirSync(join(place.state, "errand"));
  copyFileSync(stored("conversations.db"), join(place.state, "errand/conversations.db"));
  const [listing] = await place.sessions();
  expect(listing).toMatchObject({ title: "Make the notes say two", turns: 2, place: "server" });
  expect((await place.command(["sessions", "show", listing.id, "--json"])).stdout.split("\n")).toHaveLength(46);
  expect((await place.command(["sessions", "show", listing.id])).stdout).toMatch(
    /❯ Make the notes say two[^]*Tell the team[^]*\+two[^]*Verified[^]*❯ Renew the fixture[^]*Verified[^]*3 files/,
  );

  const { stdout } = await place.command(["chat", "--resume", listing.id], { input: "Go on\n" });
  expect(roles(place.requests[0])).toBe("user assistant tool tool assistant user assistant tool assistant user");
  expect(["notes.txt", "fixture.txt"].map(place.read), stdout).toEqual(["two\n", `${GITHUB_TOKEN}\n2\n3\nnew\n`]);
  expect([...readFileSync(join(place.cwd, "data.bin"))]).toEqual([0, 255]);
});

test("a transcript is reported, and picked up with its messages and its change", async () => {
  const place = await workplace([answer("Done")], { files });
  const page = join(tempDir(), "report.html");
  await place.command(["report", stored("transcript.jsonl"), "--output", page]);
  const html = readFileSync(page, "utf8");
  for (const text of [
    "Make the notes say two",
    "Tell the team",
    "cat notes.txt",
    "grep -qx two notes.txt",
    "Verified",
  ]) {
    expect(html).toContain(text);
  }

  const { stdout } = await place.command(["chat", "--from", stored("transcript.jsonl")], { input: "Go on\n" });
  expect(stdout).toContain("Picked up a run that ended as verified");
  expect(roles(place.requests[0])).toBe("user assistant tool tool assistant tool assistant user");
  expect(place.read("notes.txt")).toBe("two\n");
});

test.each(["comment.md", "pull-request.md"])("every field of the marker in %s is read", (name) => {
  const body = readFileSync(stored(name), "utf8");
  expect(readMarker(body)).toEqual(JSON.parse(atob(body.split(" ")[2])));
});

test("a follow-up gets a comment's notes, its plan and the command that it asked for", async () => {
  await using sample = await startSample({ policy: "commands: { ask: [touch] }" });
  const { github } = sample;
  github.addComment(1, readFileSync(stored("comment.md"), "utf8"), github.login);
  const event = github.events.commented(1, "/errand allow");
  const { requests, outputs, log } = await sample.run([together(fix, bash("touch extra.txt")), done], { event });
  expect(requests[0].last).toMatch(/It had a letter missing[^]*Tell the team/);
  expect(github.read(outputs.branch_name, "extra.txt"), log).toBe("");
});
