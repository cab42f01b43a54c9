import { rmSync } from "node:fs";
import { type LocalSetup, prepareLocal, type RunFlags } from "../../run/local.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { prepareWithConsent } from "../cli/local-run.ts";
import { Store } from "./store/store.ts";

/** What all the conversations of one process share. */
export interface AppContext {
  /** The checkout's top folder. */
  root: string;
  model: string;
  sandboxed: boolean;
  redactor: Redactor;
  store: Store;
  /** Prepares a run on the current working tree. The caller passes it to `discard` afterwards. */
  prepare(): Promise<LocalSetup>;
}

/** Fails at once if a flag is wrong. The policy is read once, so no command can loosen it later. */
export async function createAppContext(flags: RunFlags): Promise<AppContext> {
  const store = new Store();
  const first = await prepareWithConsent(flags);
  discard(first);
  const { policy, models, redactor, sandbox } = first;
  const options = { ...flags, sandbox, cwd: process.cwd(), env: process.env };
  return {
    root: first.repo.root,
    model: models[0]?.id ?? "",
    sandboxed: sandbox === "required",
    redactor,
    store,
    prepare: async () => ({ ...(await prepareLocal(options)), policy, models, redactor }),
  };
}

export function discard({ repo }: LocalSetup): void {
  rmSync(repo.stateDir, { recursive: true, force: true, maxRetries: 2 });
}
