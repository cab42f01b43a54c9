import type { ConversationState, Spend, Tally } from "../../agent/types.ts";
import type { Applied } from "../cli/run/apply.ts";
import type { TreeEntry } from "../../git/types.ts";
import type { Answer, Objection } from "../../policy/types.ts";
import type { Conclusion, RunEvent } from "../../run/types.ts";

/** A run's events, plus those for turns and permission questions. Secrets are masked, in streamed text too. */
export type ConversationEvent =
  | RunEvent
  /** The message arrived during another turn, and waits. */
  | { type: "queued"; turn: number; text: string }
  /** A cancel took the message out of the queue. */
  | { type: "dropped"; turn: number }
  | { type: "turn_start"; turn: number; text: string }
  | { type: "permission_request"; id: string; question: Objection }
  | { type: "permission_answer"; id: string; answer: Answer | "lapsed" }
  /** `applied` is set where changes go to the working tree. */
  | { type: "turn_end"; turn: number; conclusion: Conclusion; spend: Tally; applied?: Applied };

/** Within a conversation, `id` only grows. */
export interface NumberedEvent {
  id: number;
  event: ConversationEvent;
}

/** A change that the working tree does not hold yet. It needs no repository: both sides of each file are here. */
export interface PendingFiles {
  entries: { before: TreeEntry; after: TreeEntry }[];
  /** By object id, with secrets masked unless they are committed. */
  blobs: Map<string, Uint8Array>;
}

/** All that a conversation needs to go on. */
export interface SavedState {
  memory?: ConversationState;
  files: PendingFiles;
  spent: Spend;
  turns: number;
  /** If this is set in a saved conversation, errand crashed during a turn. */
  inTurn: boolean;
  /** The temporary folder of its workspace, which a crash leaves behind. */
  scratch?: string;
}

export interface Listing {
  id: string;
  /** The checkout's top folder. */
  root: string;
  /** `chat`, `server`, or a platform and its chat, such as `telegram:42`. */
  place: string;
  /** The first message, on one line. */
  title: string;
  turns: number;
  /** ISO 8601. */
  updatedAt: string;
}
