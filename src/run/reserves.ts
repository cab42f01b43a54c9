// Time and disk space that are held back, so that the work can be delivered whatever stops it.
import { setMaxListeners } from "node:events";
import { rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { Halt } from "../agent/halt.ts";
import type { Clock } from "../agent/types.ts";
import { freeBytes } from "../sandbox/disk.ts";
import type { Timing } from "./types.ts";

const BLOCK_BYTES = 2 ** 16;
const RESERVED_BYTES = 2 ** 23;

/** A clock that stops the work early enough to deliver it within the timeout. */
export function startClock(
  timeoutMs: number,
  { startedAt = Date.now(), signal }: Timing = {},
): Clock & { stop(): void } {
  const deadline = startedAt + timeoutMs - deliveryReserve(timeoutMs) - gatherReserve(timeoutMs);
  const expiry = new AbortController();
  const timer = setTimeout(() => expiry.abort(new Halt({ kind: "limit", limit: "timeout" })), deadline - Date.now());
  const either = AbortSignal.any(signal ? [signal, expiry.signal] : [expiry.signal]);
  // Every command, request and subagent under way listens to it.
  setMaxListeners(0, either);
  return { signal: either, deadline, stop: () => clearTimeout(timer) };
}

/** The part of `limits.timeout` that is kept for pushing and reporting: a minute, or less of a short one. */
export function deliveryReserve(timeoutMs: number): number {
  return Math.min(60_000, Math.max(0.1 * timeoutMs, Math.min(5000, 0.25 * timeoutMs)));
}

/** Before that, the model's commands must be killed and its files gathered. */
function gatherReserve(timeoutMs: number): number {
  return Math.min(20_000, 0.6 * deliveryReserve(timeoutMs));
}

/** Sets disk space aside, so that the work can still be gathered and pushed after something fills the disk. */
export async function reserveDiskSpace(stateDir: string): Promise<void> {
  try {
    const file = await open(pathIn(stateDir), "wx");
    const blocks = Array<Buffer>(RESERVED_BYTES / BLOCK_BYTES).fill(Buffer.alloc(BLOCK_BYTES));
    await file.writev(blocks).finally(() => file.close());
  } catch {
    // It is there already, or there was no room for it to begin with.
  }
}

export function releaseDiskSpace(stateDir: string): void {
  rmSync(pathIn(stateDir), { force: true });
}

export function releaseDiskSpaceIfFull(stateDir: string): void {
  if (freeBytes(stateDir) < RESERVED_BYTES) releaseDiskSpace(stateDir);
}

function pathIn(stateDir: string): string {
  return join(stateDir, "reserved-space");
}
