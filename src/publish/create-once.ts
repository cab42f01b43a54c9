import { setTimeout as sleep } from "node:timers/promises";
import { statusOf } from "../forge/client.ts";

const WAITS_MS = [250, 1000, 3000];

/** A create that answers 502 may have succeeded, so it is only repeated after `find` has found nothing. */
export async function createOnce<T>(
  { create, find }: { create(): Promise<T>; find(): Promise<T | undefined> },
  signal: AbortSignal,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await create();
    } catch (error) {
      const wait = WAITS_MS[attempt];
      if (wait === undefined || (statusOf(error) ?? 0) < 500) throw error;
      await sleep(wait, undefined, { signal });
      const found = await find();
      if (found !== undefined) return found;
    }
  }
}

/** Whether the forge said no, as against failing or not answering in time. Only the latter is worth another try. */
export function isRefusal(error: unknown): boolean {
  const status = statusOf(error);
  return status !== undefined && status < 500 && status !== 429 && !/rate limit/i.test(String(error));
}
