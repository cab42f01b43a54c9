import { join } from "node:path";
import { tryOrUndefined } from "../errors.ts";
import type { Forge } from "../forge/forge.ts";
import type { Remote } from "../git/remote.ts";
import type { Destination, Origin } from "../intake/types.ts";
import type { Delivery } from "../report/types.ts";
import type { Result } from "../run/types.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { loadState, saveState } from "../state-file.ts";

/** What has been published so far. It is saved at each advance, so that publishing again repeats none of it. */
export interface PublishState {
  /** Names this execution of the step, in markers, branches and artifacts. */
  run: string;
  mode: Delivery["mode"];
  origin: Origin;
  destination?: Destination;
  /** The result that is being published. */
  result?: Result;
  /** Set before the comment is created, since the answer to that may be lost. */
  commented?: boolean;
  commentId?: number;
  /** `sent` is set before the review is created, since the answer to that may be lost. */
  review?: "sent" | "posted";
  /** The commit that is being pushed, and the change that it was made from. */
  commit?: BuiltCommit & { parent: string; tree: string };
  /** The tips that the branch was found at, each time that it had moved. */
  movedTo?: (string | undefined)[];
  /** Identifies a job's change, so that it is not offered again once a person has closed it. */
  identity?: string;
  pushed?: Pushed;
  pullRequest?: Delivery["pullRequest"];
  artifact?: Delivery["artifact"];
  /** The ids of the review threads that have their answer. */
  answered?: number[];
  /** Whether the change was put in the checkout. */
  applied?: boolean;
  /** Set in the post step, after which nothing tries again. */
  isLastTry?: boolean;
  /** Whether only cleaning up is left. */
  done?: boolean;
}

export interface BuiltCommit {
  id: string;
  problems: string[];
}

export interface Pushed {
  branch: string;
  commit: string;
  /** The branch that it was meant for, or else the target, when it had to be pushed beside it. */
  beside?: string;
  problems: string[];
}

/** The step's log. Any text may be given to it: it is redacted, and the runner never takes it for a command. */
export interface Log {
  line(text: string): void;
  /** Prints a group with exactly this text. False, with nothing printed, when the log would alter it. */
  verbatim(title: string, text: string): boolean;
  /** Ends the open group, since groups do not nest, and starts another when given a title. */
  group(title?: string): void;
  warning(text: string): void;
  error(text: string): void;
}

/** What every part of publishing works with. */
export interface PublishContext {
  state: Readonly<PublishState>;
  save(advance: Partial<PublishState>): void;
  /** Its signal ends the publishing. */
  forge: Forge;
  redactor: Redactor;
  log: Log;
}

/** The same, for a change that goes to a branch. */
export interface BranchContext extends PublishContext {
  remote: Remote;
  destination: Destination;
}

export type SavedState = Pick<PublishContext, "state" | "save">;

const FILE = "publish.json";

export function keepState(stateDir: string, state: PublishState): SavedState {
  return {
    state,
    save(advance) {
      Object.assign(state, advance);
      // On a full disk the post step will know less, but this step must still publish.
      tryOrUndefined(() => saveState(join(stateDir, FILE), state));
    },
  };
}

export function loadPublishState(stateDir: string): PublishState | undefined {
  return loadState(join(stateDir, FILE));
}
