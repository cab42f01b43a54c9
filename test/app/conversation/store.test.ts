import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { EventLog } from "../../../src/app/conversation/event-log.ts";
import { capture, restore } from "../../../src/app/conversation/pending-files.ts";
import { transact } from "../../../src/app/conversation/store/database.ts";
import { Store } from "../../../src/app/conversation/store/store.ts";
import { openRepository } from "../../../src/git/repository.ts";
import { createRedactor } from "../../../src/secrets/redactor.ts";
import { ROOT } from "../../support/needs.ts";
import { commitFiles, git, makeRepo, tempDir } from "../../support/repo.ts";

test("processes that write at once and are killed midway lose no saved step, and leave no lock", async () => {
  const env = { XDG_STATE_HOME: tempDir() };
  const writeUntilKilled = async (id, steps) => {
    const args = ["--import", "tsx", fileURLToPath(new URL("./store-writer.ts", import.meta.url)), id];
    const writer = execa(process.execPath, args, { cwd: ROOT, env, reject: false });
    onTestFinished(() => void writer.kill("SIGKILL"));
    let saved = 0;
    for await (const line of writer) {
      saved = Number(line);
      if (saved === steps) setTimeout(() => writer.kill("SIGKILL"), steps);
    }
    expect((await writer).signal, (await writer).stderr).toBe("SIGKILL");
    return [id, saved];
  };
  const store = new Store(env);
  for (const [id, saved] of await Promise.all([5, 9, 14, 20].map((steps) => writeUntilKilled(`w${steps}`, steps)))) {
    const { progress, lastEventId } = await store.load(id);
    expect(progress.turns).toBeGreaterThanOrEqual(saved);
    expect([progress.memory.messages.length, lastEventId]).toEqual([progress.turns, progress.turns]);
  }
  const file = join(env.XDG_STATE_HOME, "errand/conversations.db");
  mkdirSync(`${file}.lock`, { recursive: true });
  expect(await transact(file, (db) => db.get("PRAGMA integrity_check"))).toEqual({ integrity_check: "ok" });
});

test("a newer format and a damaged file are refused with the fix", async () => {
  const env = { XDG_STATE_HOME: tempDir() };
  const store = new Store(env);
  const file = join(env.XDG_STATE_HOME, "errand/conversations.db");
  await transact(file, (db) => db.exec("PRAGMA user_version = 3"));
  await expect(store.list()).rejects.toThrow(/has format 3.*Upgrade errand/);
  writeFileSync(file, "not a database ".repeat(100));
  await expect(store.list()).rejects.toThrow(/conversations\.db.*move it away/);
});

test("a reader that falls far behind gets every event once, from the store and then from memory", async () => {
  const saved = [];
  const eventLog = new EventLog(0, async (after, limit) => saved.slice(after, after + limit));
  const ids = [];
  const add = (count) => {
    for (let index = 0; index < count; index++) eventLog.add({ type: "text", delta: "x" });
    saved.push(...eventLog.unsaved);
    eventLog.markSaved(eventLog.lastId);
  };
  add(10);
  for await (const batch of eventLog.follow(0, new AbortController().signal)) {
    ids.push(...batch.map(({ id }) => id));
    if (eventLog.lastId < 4000) add(1330);
    else eventLog.close();
  }
  expect(ids).toEqual(Array.from({ length: 4000 }, (_, index) => index + 1));
});

test("saved files need nothing of their repository, and yield where a folder has taken a file's name", async () => {
  const first = makeRepo({ gone: "x\n", "a.bin": Buffer.from([0, 255]) });
  const from = git(first, "rev-parse", "HEAD");
  const to = commitFiles(first, { gone: null, "a.bin": Buffer.from([0, 254, 1]), "é x": "new\n", clash: "file\n" });
  const files = await capture({ repo: await openRepository(first, tempDir()), redactor: createRedactor([]) }, from, to);
  const wanted = git(first, "rev-parse", "HEAD:a.bin");
  rmSync(first, { recursive: true });

  const second = makeRepo({ gone: "x\n", "a.bin": Buffer.from([0, 255]), "clash/theirs": "y\n" });
  const repo = await openRepository(second, tempDir());
  const { tree, unmerged } = await restore(
    { repo, redactor: createRedactor([]) },
    files,
    git(second, "rev-parse", "HEAD^{tree}"),
  );
  expect(await repo.git(["ls-tree", "-rz", "--name-only", tree])).toBe("a.bin\0clash/theirs\0é x\0");
  expect(await repo.git(["rev-parse", `${tree}:a.bin`])).toBe(wanted);
  expect([unmerged.paths, String(unmerged.patch)]).toEqual([["clash"], expect.stringContaining("+file")]);
});
