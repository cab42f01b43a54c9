import type { Calls } from "../protocol.ts";
import { exitCodeOf, spawnBash } from "./bash.ts";
import type { Jobs } from "./jobs.ts";

const KEPT_STDERR = 2000;

/** Runs a server that speaks over stdio. When it ends, so does all that it started. */
export async function runServer(
  call: number,
  { argv, env }: Calls["serve"]["ask"],
  jobs: Jobs,
  stream: (data: Buffer) => void,
): Promise<Calls["serve"]["answer"]> {
  const { tag, prelude } = jobs.next();
  const child = spawnBash(`${prelude}; exec -- "$@"`, argv, env, "pipe");
  const job = jobs.add(call, tag, child);
  const closed = new Promise((resolve) => child.on("close", resolve));
  let stderr = "";
  child.stdout?.on("data", stream);
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR)));
  try {
    const exitCode = await exitCodeOf(child);
    await jobs.end(job, "aborted");
    await closed;
    return { exitCode, stderr: stderr + (job.ended?.note ?? "") };
  } finally {
    job.awaited = false;
  }
}
