import type { Calls } from "../protocol.ts";
import { exitCodeOf } from "./command.ts";
import type { Jobs } from "./jobs.ts";

const KEPT_STDERR = 2000;

/** Runs a server that speaks over stdio. When it ends, so does all that it started. */
export async function runServer(
  call: number,
  { argv, env }: Calls["serve"]["ask"],
  jobs: Jobs,
  stream: (data: Buffer) => void,
): Promise<Calls["serve"]["answer"]> {
  const job = jobs.start(call, { script: 'exec -- "$@"', args: argv, env, stdio: "pipe" });
  const { child } = job;
  const closed = new Promise((resolve) => child.on("close", resolve));
  let stderr = "";
  child.stdin?.on("error", () => {});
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
