import { readdirSync, readlinkSync } from "node:fs";
import type { Repository } from "../../git/types.ts";

/**
 * Ends the gits that a killed main step left running, since a stalled push could still land after its
 * failure was reported. Only errand's own git, and what that starts, ever works in errand's repository.
 */
export function endLeftoverGits({ gitDir }: Repository): void {
  if (process.platform !== "linux") return;
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      // SIGTERM, so that git takes its locks away.
      if (readlinkSync(`/proc/${pid}/cwd`) === gitDir) process.kill(Number(pid), "SIGTERM");
    } catch {
      // It has ended, or is another user's.
    }
  }
}
