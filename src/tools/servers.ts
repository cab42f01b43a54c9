import type { ServerProcess } from "../workspace/types.ts";

/** Why a server ended, in one line. */
export function describeExit({ exitCode, stderr }: Awaited<ServerProcess["exited"]>): string {
  const lines = stderr.split("\n").map((line) => line.trim());
  const said = lines.find((line) => /^\w*error\b/i.test(line)) ?? lines.findLast(Boolean);
  return `it exited${exitCode === undefined ? "" : ` with code ${exitCode}`}${said ? `: ${said.slice(0, 300)}` : ""}`;
}

/** Stops waiting for a server that may never answer. */
export async function within<Value>(answer: Promise<Value>, ms: number, signal: AbortSignal): Promise<Value> {
  const settled = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const lapsed = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`it did not answer within ${ms / 1000} s`)), ms);
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason), { signal: settled.signal });
  });
  try {
    return await Promise.race([answer, lapsed]);
  } finally {
    clearTimeout(timer);
    settled.abort();
  }
}
