import type { Remote } from "../git/remote.ts";
import type { Delivery } from "../report/types.ts";
import type { Policy } from "../policy/types.ts";
import type { Result } from "../run/types.ts";
import type { Redactor } from "../secrets/types.ts";
import type { Assignment, GitHubClient, Origin } from "../forge/types.ts";

/** Where a change goes: the assignment, without what only the model needs. */
export type Destination = Omit<Assignment, "kind" | "origin" | "task" | "policy" | "trusted" | "start" | "notices"> & {
  settings: Policy["pull_request"];
  phrase: string;
};

export interface Landing {
  branch: string;
  commit: string;
  /** The branch that it was meant for, or else the target, when it had to be pushed beside it. */
  beside?: string;
  problems: string[];
}

/** What delivery has done so far. It is saved at each advance, so that the post step repeats none of it. */
export interface Journal {
  /** Names this execution of the step, in markers, branches and artifacts. */
  run: string;
  mode: Delivery["mode"];
  origin: Origin;
  destination?: Destination;
  /** Set before the comment is created, since the answer to that may be lost. */
  commented?: boolean;
  commentId?: number;
  outcome?: Result;
  /** The commit that is being pushed. */
  commit?: { id: string; problems: string[] };
  landing?: Landing;
  pullRequest?: Delivery["pullRequest"];
  artifact?: Delivery["artifact"];
  /** Whether the change was put in the checkout. */
  applied?: boolean;
  /** Whether only cleaning up is left. */
  done?: boolean;
}

/** What every part of delivery needs. */
export interface Courier {
  client: GitHubClient;
  redactor: Redactor;
  journal: Readonly<Journal>;
  record(advance: Partial<Journal>): void;
}

export interface ChangeCourier extends Courier {
  remote: Remote;
  destination: Destination;
}
