import { unlessAborted } from "../abort.ts";
import type { ServerProcess } from "../sandbox/types.ts";

/** Why a server ended, in one line. */
export function describeExit({ exitCode, stderr }: Awaited<ServerProcess["exited"]>): string {
  const lines = stderr.split("\n").map((line) => line.trim());
  const said = lines.find((line) => /^\w*error\b/i.test(line)) ?? lines.findLast(Boolean);
  return `it exited${exitCode === undefined ? "" : ` with code ${exitCode}`}${said ? `: ${said.slice(0, 300)}` : ""}`;
}

/** Stops waiting for a server that may never answer. */
export function within<Value>(answer: Promise<Value>, ms: number, signal: AbortSignal): Promise<Value> {
  const lapse = new AbortController();
  const timer = setTimeout(() => lapse.abort(new Error(`it did not answer within ${ms / 1000} s`)), ms);
  return unlessAborted(unlessAborted(answer, signal), lapse.signal).finally(() => clearTimeout(timer));
}
