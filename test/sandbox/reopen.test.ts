import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeRepo, tempDir, writeFiles } from "../support/repo.ts";
import { bundleJob } from "./bundled-job.ts";
import { MODES, openWork, settingsWith, uniqueSleep } from "./fixture.ts";

test.skipIf(process.platform !== "linux").each(MODES)(
  "with sandbox: %s, a SIGKILL of errand leaves no process, and the work can be opened again",
  async (sandbox) => {
    const [checkout, stateDir, job, daemon] = [
      makeRepo({ "a.txt": "a", "b.txt": "b" }),
      tempDir(),
      bundleJob(),
      uniqueSleep(),
    ];
    writeFiles(checkout, { "leftover.txt": "l" });
    const command = `echo z > a.txt; rm b.txt; echo n > new.txt; setsid ${daemon.command} & ${daemon.command}`;
    const order = { checkout, stateDir, settings: settingsWith({ sandbox }), steps: { work: ["run", command] } };
    writeFiles(job, { "order.json": JSON.stringify(order) });
    const errand = spawn(process.execPath, [join(job, "job.js"), join(job, "order.json")], { stdio: "ignore" });
    onTestFinished(() => void errand.kill("SIGKILL"));
    await expect.poll(daemon.count, { timeout: 60_000 }).toBe(2);
    errand.kill("SIGKILL");
    await once(errand, "exit");
    await expect.poll(daemon.count, { timeout: 10_000 }).toBe(0);

    const { snapshot } = await openWork(checkout, { sandbox, stateDir });
    expect((await snapshot()).changed).toEqual({ "a.txt": "z\n", "b.txt": null, "new.txt": "n\n" });
  },
);
