import { expect, test } from "vitest";
import { openRepository } from "../../src/git/repository.ts";
import { identityOf } from "../../src/publish/publish.ts";
import { commitFiles, makeRepo, tempDir } from "../support/repo.ts";

async function identity(before, after, path = "a.js") {
  const dir = makeRepo({ [path]: before });
  const commit = commitFiles(dir, { [path]: after });
  return identityOf(await openRepository(dir, tempDir()), `${commit}^`, commit);
}

test("a change keeps its identity when other commits move its lines or edit their neighbours", async () => {
  expect(await identity("a\nvar x\nb\n", "a\nlet x\nb\n")).toBe(await identity("new\nA\nvar x\n", "new\nA\nlet x\n"));
});

test("white space, the file's name and binary content all tell changes apart", async () => {
  const identities = await Promise.all([
    identity("x\n", " x\n"),
    identity("x\n", "  x\n"),
    identity("x\n", " x\n", "b.js"),
    identity("x\n", "\0a"),
    identity("x\n", "\0b"),
  ]);
  expect(new Set(identities).size).toBe(5);
});
