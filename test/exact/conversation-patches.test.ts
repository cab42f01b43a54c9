// A conversation's change stays exact in the server's patch, in the store, and when a run is picked up.
import { generateKeyPairSync } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BOT_TOKEN, FAKES, OWNER, startBot } from "../app/bot/bots.ts";
import { GITHUB_TOKEN, startServer, workplace } from "../app/conversation/running.ts";
import { answer, bash } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";
import { git, tempDir, writeFiles } from "../support/repo.ts";

const pem = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const latin1 = (text) => Buffer.from(text, "latin1");
const files = { fixture: `${GITHUB_TOKEN}\nold\n`, "latin.txt": latin1("caf\xe9\nold\n"), "key.pem": pem };

const BESIDE = "sed -i s/old/new/ fixture latin.txt";
const edited = { fixture: `${GITHUB_TOKEN}\nnew\n`, "latin.txt": "caf\xe9\nnew\n" };
const ALL = `${BESIDE}; cp fixture $'copy\\xe9'; sed -i 's/^/  /' key.pem; echo ghp_${"x".repeat(36)} > sample`;
const all = {
  ...edited,
  "copy\xe9": edited.fixture,
  "key.pem": pem.replace(/^(?=.)/gm, "  "),
  sample: `ghp_${"x".repeat(36)}\n`,
};

const contents = (cwd, expected) =>
  Object.fromEntries(Object.keys(expected).map((name) => [name, readFileSync(latin1(join(cwd, name)), "latin1")]));

test.skipIf(lacks("sandbox"))("the server's patch gives the exact files, also after a restart", async () => {
  const place = await workplace([bash(ALL), answer("Edit")], { files });
  const first = await startServer(place);
  const id = await first.begin();
  const patchFrom = async (server) =>
    Buffer.from(await (await server.call("GET", `/sessions/${id}/diff`)).arrayBuffer());
  await first.say(id, "Edit");
  await (await first.follow(id)).until("turn_end");
  const patch = await patchFrom(first);
  await first.stop();
  expect(await patchFrom(await startServer(place))).toEqual(patch);

  const file = join(tempDir(), "change.patch");
  writeFileSync(file, patch);
  git(place.cwd, "apply", file);
  expect(contents(place.cwd, all)).toEqual(all);
});

test.skipIf(lacks("sandbox"))("a bot sends an exact patch, but none that shows an uncommitted secret", async () => {
  const script = [bash(BESIDE), answer("Edit"), bash("echo more >> notes.txt"), answer("Edit more")];
  const place = await workplace(script, { files });
  const secret = GITHUB_TOKEN.replace("A1", "Z9");
  writeFiles(place.cwd, { "notes.txt": `${secret}\n` });
  const platform = await FAKES.telegram(BOT_TOKEN);
  const bot = await startBot("telegram", place, platform);
  const askForPatch = async (size) => {
    platform.say(OWNER, OWNER, "Edit");
    await bot.message(`${size} files changed`);
    platform.say(OWNER, OWNER, "/diff");
  };
  await askForPatch(2);
  expect((await bot.message(({ file }) => file)).file).toContain(` ${GITHUB_TOKEN}\n-old\n+new\n`);
  await askForPatch(3);
  await bot.message("so it is not sent");
  expect(JSON.stringify(platform.messages)).not.toContain(secret);
});

async function pickUp(command, { alone }) {
  const place = await workplace([bash(command), answer("Edit"), answer("Done")], { files });
  const run = JSON.parse((await place.command(["run", "Edit", "--json", "--deliver", "none"])).stdout);
  const transcript = alone ? join(tempDir(), "transcript.jsonl") : run.transcript_file;
  if (alone) copyFileSync(run.transcript_file, transcript);
  const { stdout } = await place.command(["chat", "--from", transcript], { input: "Go on\n" });
  return { cwd: place.cwd, stdout };
}

test("chat --from brings the exact files of the patch beside the transcript", async () => {
  const { cwd, stdout } = await pickUp(ALL, { alone: false });
  expect(contents(cwd, all), stdout).toEqual(all);
});

test("chat --from needs only the transcript, when just the patch's context is damaged", async () => {
  const { cwd, stdout } = await pickUp(BESIDE, { alone: true });
  expect(contents(cwd, edited), stdout).toEqual(edited);
});

test("chat --from says that a change is lost, and never applies a masked one", async () => {
  const { cwd, stdout } = await pickUp("cp fixture copy", { alone: true });
  expect(git(cwd, "status", "--porcelain")).toBe("");
  expect(stdout).toContain("could not be brought along");
});
