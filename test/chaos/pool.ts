import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT } from "../support/needs.ts";

/** Plays seeds on several workers, each in mount and PID namespaces of its own. `onResult` may return true to stop early. */
export async function playSeeds(seeds, { workers = 3, dist, onResult }) {
  const waiting = [...seeds];
  const work = async () => {
    const worker = [
      process.execPath,
      "--import",
      "tsx",
      join(import.meta.dirname, "worker.ts"),
      ...(dist ? [dist] : []),
    ];
    // The shell stays as the namespace's first process, to reap orphans.
    const args = [
      "--mount",
      "--pid",
      "--mount-proc",
      "--kill-child",
      "bash",
      "--norc",
      "-c",
      '"$@"; exit',
      "init",
      ...worker,
    ];
    const env = { NODE_COMPILE_CACHE: join(ROOT, "node_modules/.cache/node"), ...process.env };
    const child = spawn("unshare", args, { cwd: ROOT, env, stdio: ["pipe", "pipe", "inherit"] });
    const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    while (waiting.length > 0) {
      const seed = waiting.shift();
      child.stdin.write(`${seed}\n`);
      const { value } = await answers.next();
      if (!value) throw new Error(`A worker died on seed ${seed}.`);
      if (onResult({ seed, ...JSON.parse(value) })) waiting.length = 0;
    }
    child.stdin.end();
    await once(child, "exit");
  };
  await Promise.all(Array.from({ length: workers }, work));
}
