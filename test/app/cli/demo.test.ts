import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { answer, startModelServer } from "../../support/model-server.ts";
import { ROOT, lacks } from "../../support/needs.ts";
import { tempDir } from "../../support/repo.ts";

const demo = (env) =>
  execa(process.execPath, ["--import", "tsx", "scripts/demo.ts"], {
    cwd: ROOT,
    env: { ERRAND_MODEL: "", NO_COLOR: "1", ...env },
  });

test("the demo runs with its scripted model where there is no sandbox, and prints the diff and the comment", async () => {
  const bin = tempDir();
  for (const name of ["unshare", "sudo"]) writeFileSync(join(bin, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const { stdout } = await demo({ PATH: `${bin}:${process.env.PATH}` });
  expect(stdout).toMatch(/^Model: a scripted one.*\nSandbox: off/);
  expect(stdout).toMatch(/\+ {4}\.normalize\("NFD"\)[^]*The comment[^]*Verified[^]*1 test fails without this change/);
});

test.skipIf(lacks("sandbox"))("the demo uses the model that ERRAND_MODEL names, in the sandbox", async () => {
  await using server = await startModelServer([answer("I see nothing wrong.")]);
  const { stdout } = await demo({ ERRAND_MODEL: "compatible/mine", ERRAND_BASE_URL: server.url });
  expect(stdout).toMatch(/^Model: compatible\/mine, a real one.*\nSandbox: on[^]*I see nothing wrong/);
  expect(server.requests[0].raw).toContain("Accented letters vanish");
});
