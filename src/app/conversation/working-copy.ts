import pLimit from "p-limit";
import { RequestError } from "../../errors.ts";
import { filesOf, patchBetween } from "../../git/trees.ts";
import { passGate } from "../../run/gate.ts";
import { newSecrets } from "../../run/leaks.ts";
import type { LocalSetup } from "../../run/local.ts";
import { isDeliverable } from "../../run/result.ts";
import { openSession } from "../../run/session.ts";
import type { Result, RunSetup, Session } from "../../run/types.ts";
import { protectImports } from "../../tools/instructions.ts";
import { type Applied, deliverLocally } from "../cli/run/apply.ts";
import { type AppContext, discard } from "./context.ts";
import { capture, NO_FILES, restore, type Restored } from "./pending-files.ts";
import type { SavedState } from "./types.ts";

interface Hooks extends Pick<RunSetup, "approve" | "onEvent"> {
  /** Called when `progress` holds another finished step. With `problem`, that step's files could not be saved. */
  onStep(problem?: unknown): Promise<void>;
  onUnmerged(unmerged: NonNullable<Restored["unmerged"]>): void;
}

/**
 * A conversation's pending change and the session that works on it. A workspace is an overlay on the checkout, so when
 * the working tree has changed, a new session is opened with the pending change merged in.
 */
export class WorkingCopy {
  readonly #app: AppContext;
  readonly #progress: SavedState;
  readonly #hooks: Hooks;
  readonly #inOrder = pLimit(1);
  /** `tree` is the files after the last finished step. */
  #current: { setup: LocalSetup; tree: string } | undefined;
  #session: Session | undefined;

  /** It keeps `progress.memory` and `progress.files` up to date. */
  constructor(app: AppContext, progress: SavedState, hooks: Hooks) {
    this.#app = app;
    this.#progress = progress;
    this.#hooks = hooks;
  }

  /** A session on the working tree as it stands. */
  open(): Promise<Session> {
    return this.#inOrder(async () => {
      const current = await this.#sync();
      const { memory, spent } = this.#progress;
      const { approve, onEvent } = this.#hooks;
      const conversation = memory ?? { context: 0, model: "", system: "", messages: [], asked: [], plan: [] };
      const resume = { conversation, tree: current.tree, spent, keepReasoning: true };
      const onStep: RunSetup["onStep"] = async (state, snapshot) => {
        this.#progress.memory = state;
        try {
          current.tree = await snapshot();
          this.#progress.files = await capture(
            current.setup,
            current.setup.start.tree,
            current.tree,
            this.#progress.files,
          );
        } catch (error) {
          return this.#hooks.onStep(error);
        }
        return this.#hooks.onStep();
      };
      return (this.#session ??= openSession({ ...current.setup, approve, onEvent, onStep, resume }));
    });
  }

  /** Puts a turn's change in the working tree. What cannot go there stays pending, and is merged at the next turn. */
  apply(result: Result): Promise<Applied> {
    return this.#inOrder(async () => {
      const setup = this.#current?.setup;
      if (!setup || !isDeliverable(result)) return { isWhole: !result.sandboxed };
      await this.#closeSession();
      const applied = await deliverLocally(setup.repo, result, "workspace");
      if (applied.isWhole) this.#progress.files = NO_FILES;
      await this.#release();
      return applied;
    });
  }

  /**
   * The pending change after the last finished step, for `git apply`. It has passed the same gate as any other. Its
   * context may hold a secret from the person's uncommitted work, so one that will leave the machine is refused then.
   */
  diff({ refresh, isRemote }: { refresh: boolean; isRemote: boolean }): Promise<Buffer> {
    return this.#inOrder(async () => {
      if (this.#progress.files.entries.length === 0) return Buffer.alloc(0);
      const { setup, tree } = (!refresh && this.#current) || (await this.#sync());
      const policy = await protectImports(setup.policy, await filesOf(setup.repo, setup.trusted));
      const { change } = await passGate({ ...setup, policy }, tree);
      const patch = await patchBetween(setup.repo, setup.start.tree, change?.tree ?? setup.start.tree);
      if (!isRemote || (await newSecrets(setup, setup.repo.headTree, [withoutDiffMarks(patch)])).size === 0)
        return patch;
      throw new RequestError(
        "conflict",
        'The patch would show a secret from uncommitted work, so it is not sent. Stop the bot, and get it with "errand chat --resume".',
      );
    });
  }

  /** Ends every process and removes the workspace. It can be opened again. */
  release(): Promise<void> {
    return this.#inOrder(() => this.#release());
  }

  async #sync(): Promise<{ setup: LocalSetup; tree: string }> {
    // Without a sandbox, the conversation's own edits change the working tree.
    if (this.#current && !this.#app.sandboxed) return this.#current;
    const setup = await this.#app.prepare();
    try {
      if (setup.start.tree === this.#current?.setup.start.tree && setup.repo.head === this.#current.setup.repo.head) {
        return this.#current;
      }
      await this.#release();
      const { tree, unmerged } = await restore(setup, this.#progress.files, setup.start.tree);
      if (unmerged) this.#hooks.onUnmerged(unmerged);
      this.#progress.files = await capture(setup, setup.start.tree, tree);
      this.#progress.scratch = setup.repo.stateDir;
      return (this.#current = { setup, tree });
    } finally {
      if (this.#current?.setup !== setup) discard(setup);
    }
  }

  async #release(): Promise<void> {
    const current = this.#current;
    this.#current = undefined;
    await this.#closeSession();
    if (current) discard(current.setup);
  }

  async #closeSession(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.close();
  }
}

/** The text before and after the change, each as it stands in the files. */
function withoutDiffMarks(patch: Buffer): string {
  const text = patch.toString("latin1");
  return [/^\+.*\n/gm, /^-.*\n/gm].map((otherSide) => text.replace(otherSide, "").replace(/^[ +-]/gm, "")).join("\n");
}
