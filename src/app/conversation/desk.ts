import { type Applied, deliverLocally } from "../cli/run/apply.ts";
import { patchBetween } from "../../git/trees.ts";
import { createQueue } from "../../queue.ts";
import { passGate } from "../../run/gate.ts";
import { isDeliverable } from "../../run/result.ts";
import { openSession } from "../../run/session.ts";
import type { Result, RunSetup, Session } from "../../run/types.ts";
import type { Progress } from "./types.ts";
import { type Host, type Setup, discard } from "./host.ts";
import { NO_FILES, type Restored, capture, restore } from "./pending-files.ts";

export interface Hooks extends Pick<RunSetup, "approve" | "onEvent"> {
  /** `progress` holds one more finished step, apart from its files when `problem` is set. */
  onStep(problem?: unknown): Promise<void>;
  onUnmerged(unmerged: NonNullable<Restored["unmerged"]>): void;
}

/**
 * A conversation's files and session. A workspace is a view of the checkout, which must not change beneath it, so
 * whenever the working tree has moved the session is opened anew, with the pending change merged in.
 */
export class Desk {
  readonly #host: Host;
  readonly #progress: Progress;
  readonly #hooks: Hooks;
  readonly #inOrder = createQueue();
  /** `tree` is the files after the last finished step. */
  #laid: { setup: Setup; tree: string } | undefined;
  #session: Session | undefined;

  /** It keeps `progress.memory` and `progress.files` up to date. */
  constructor(host: Host, progress: Progress, hooks: Hooks) {
    this.#host = host;
    this.#progress = progress;
    this.#hooks = hooks;
  }

  /** A session on the working tree as it stands. */
  open(): Promise<Session> {
    return this.#inOrder(async () => {
      const laid = await this.#lay();
      const { memory, spent } = this.#progress;
      const { approve, onEvent } = this.#hooks;
      const conversation = memory ?? { context: 0, model: "", system: "", messages: [], asked: [], plan: [] };
      const resume = { conversation, tree: laid.tree, spent, keepReasoning: true };
      const onStep: RunSetup["onStep"] = async (state, snapshot) => {
        this.#progress.memory = state;
        try {
          laid.tree = await snapshot();
          this.#progress.files = await capture(laid.setup, laid.setup.start.tree, laid.tree, this.#progress.files);
        } catch (error) {
          return this.#hooks.onStep(error);
        }
        return this.#hooks.onStep();
      };
      return (this.#session ??= openSession({ ...laid.setup, approve, onEvent, onStep, resume }));
    });
  }

  /** Puts a turn's change in the working tree. What cannot go there stays pending, and is merged at the next turn. */
  apply(outcome: Result): Promise<Applied> {
    return this.#inOrder(async () => {
      const setup = this.#laid?.setup;
      if (!setup || !isDeliverable(outcome)) return { isWhole: !outcome.sandboxed };
      await this.#closeSession();
      const applied = await deliverLocally(setup.repo, outcome, "workspace");
      if (applied.isWhole) this.#progress.files = NO_FILES;
      await this.#clear();
      return applied;
    });
  }

  /** The pending change after the last finished step, for `git apply`. It has passed the same gate as any other. */
  diff({ refresh }: { refresh: boolean }): Promise<Buffer> {
    return this.#inOrder(async () => {
      if (this.#progress.files.entries.length === 0) return Buffer.alloc(0);
      const { setup, tree } = (!refresh && this.#laid) || (await this.#lay());
      const { change } = await passGate(setup, tree);
      return patchBetween(setup.repo, setup.start.tree, change?.tree ?? setup.start.tree);
    });
  }

  /** Ends every process and removes the workspace. It can be opened again. */
  clear(): Promise<void> {
    return this.#inOrder(() => this.#clear());
  }

  async #lay(): Promise<{ setup: Setup; tree: string }> {
    // In place, the working tree moves with the conversation's own edits.
    if (this.#laid && !this.#host.sandboxed) return this.#laid;
    const setup = await this.#host.prepare();
    try {
      if (setup.start.tree === this.#laid?.setup.start.tree && setup.repo.head === this.#laid.setup.repo.head) {
        return this.#laid;
      }
      await this.#clear();
      const { tree, unmerged } = await restore(setup, this.#progress.files, setup.start.tree);
      if (unmerged) this.#hooks.onUnmerged(unmerged);
      this.#progress.files = await capture(setup, setup.start.tree, tree);
      this.#progress.scratch = setup.repo.stateDir;
      return (this.#laid = { setup, tree });
    } finally {
      if (this.#laid?.setup !== setup) discard(setup);
    }
  }

  async #clear(): Promise<void> {
    const laid = this.#laid;
    this.#laid = undefined;
    await this.#closeSession();
    if (laid) discard(laid.setup);
  }

  async #closeSession(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.close();
  }
}
