import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import { GitError } from "./command.ts";
import type { Remote } from "./remote.ts";

export class PushError extends Error {
  override name = "PushError";
  /** Whether the same push might succeed later. */
  readonly transient: boolean;

  constructor(message: string, transient: boolean) {
    super(message);
    this.transient = transient;
  }
}

/** `moved`: the branch was not where it was expected, and is untouched. Its `tip` is absent when it is gone. */
export type Push = { kind: "pushed" } | { kind: "moved"; tip?: string };

const RETRY_WAITS_MS = [300, 1500];
const REFUSED = /remote rejected|(error:|HTTP) 4(?!08|29)\d\d|Authentication failed|could not read Username|not found/i;
/** GitHub refuses in these words when it merely ran out of time, or had a fault of its own. */
const WORTH_RETRYING = /due to timeout|Internal Server Error|cannot lock ref|failed to (lock|update ref)/i;

/** Points `branch` at `commit`, only if it now points at `expected` (or does not exist, when that is absent). */
export async function pushBranch(
  remote: Remote,
  { branch, commit, expected }: { branch: string; commit: string; expected?: string },
  signal: AbortSignal,
): Promise<Push> {
  const ref = `refs/heads/${branch}`;
  for (let attempt = 0; ; attempt++) {
    try {
      await pushRefspec(remote, `${commit}:${ref}`, signal, [`--force-with-lease=${ref}:${expected ?? ""}`]);
      return { kind: "pushed" };
    } catch (error) {
      if (!(error instanceof PushError)) throw error;
      // Only the remote knows whether a push whose answer was lost took effect.
      const branches = await remote.branches(signal).catch(() => undefined);
      const tip = branches?.get(branch);
      if (tip === commit) return { kind: "pushed" };
      if (branches && tip !== expected) return { kind: "moved", tip };
      const wait = RETRY_WAITS_MS[attempt];
      if (!error.transient || wait === undefined) throw error;
      await sleep(wait, undefined, { signal });
    }
  }
}

/** One try. */
export async function pushRefspec(
  remote: Remote,
  refspec: string,
  signal: AbortSignal,
  flags: string[] = [],
): Promise<void> {
  // Without negotiation, a shallow clone whose tip the remote no longer lists would send every file again.
  const settings = refspec.startsWith(":") ? [] : ["-c", "push.negotiate=true"];
  const plain = ["--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"];
  try {
    await remote.git([...settings, "push", ...plain, ...flags, remote.url, refspec], { signal });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const said = messageOf(error);
    throw new PushError(withoutNoise(said), WORTH_RETRYING.test(said) || !REFUSED.test(said));
  }
}

/** Git's error message, without its hints and its lines about the negotiation. */
function withoutNoise(message: string): string {
  const noise =
    /^(hint:|To |remote:$|error: failed to push|Everything up-to-date|warning: push negotiation|.*wait-for-done)/;
  const lines = message.replace(/^git \S+ failed: /, "").split("\n");
  return lines
    .map((line) => line.trim())
    .filter((line) => line && !noise.test(line))
    .join(" ")
    .slice(0, 1000);
}
