import { createHash } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import manifest from "../../../../package.json" with { type: "json" };
import { SetupError, messageOf } from "../../../errors.ts";
import type { Attempt, EvalTask } from "../../../report/scores.ts";
import { loadState, saveState, userStateFolder } from "../../../state-file.ts";
import { tryLock } from "../../conversation/store/lock.ts";
import type { Rejection } from "./judge.ts";
import type { Project } from "./project.ts";

/** `server` tells apart two models of one name. It is a hash, since an address may hold a password. */
export type SavedAttempt = Attempt & {
  server: string;
  /** What the ceiling counts when the price is unknown. */
  assumedCost?: number;
};

interface Results {
  /** By commit. */
  examined: Record<string, EvalTask | Rejection>;
  attempts: SavedAttempt[];
}

/** What earlier runs found with the same checkout, policy and version of errand. */
export interface Saved extends Results {
  /** It also holds the page and the transcripts. */
  folder: string;
  save(): void;
  close(): void;
}

export function openSaved({ repo, workingDirectory, policy, sandbox }: Project, isFresh: boolean): Saved {
  // Another model's price or effort takes nothing from the attempts that are there.
  const settings = [manifest.version, repo.root, workingDirectory, sandbox, { ...policy, models: undefined }];
  const folder = join(userStateFolder(), "eval", `${basename(repo.root).slice(0, 100)}-${fingerprint(settings)}`);
  const file = join(folder, "results.json");
  const lock = lockFolder(folder);
  try {
    if (isFresh) rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { examined, attempts } = loadState<Results>(file) ?? { examined: {}, attempts: [] };
    if (!examined || !Array.isArray(attempts)) throw new Error("it holds no results");
    // Where no tests ran and no task was found, the fault may have been the machine's, and may be fixed by now.
    if (Object.values(examined).every((one) => "reason" in one))
      for (const [commit, one] of Object.entries(examined)) if ("isBroken" in one) delete examined[commit];
    return { examined, attempts, folder, save: () => saveState(file, { examined, attempts }), close: lock.release };
  } catch (error) {
    lock.release();
    throw new SetupError(`${file} cannot be read (${messageOf(error)}). Start over with --fresh.`);
  }
}

function lockFolder(folder: string): { release(): void } {
  let lock: ReturnType<typeof tryLock>;
  try {
    lock = tryLock(`${folder}.lock`);
  } catch (error) {
    throw new SetupError(`Results cannot be saved: ${messageOf(error)}. Set XDG_STATE_HOME to another folder.`);
  }
  if ("holder" in lock) throw new SetupError(`errand eval is running here already, as process ${lock.holder}.`);
  return lock;
}

export function fingerprint(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}
