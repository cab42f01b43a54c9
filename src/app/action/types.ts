import type { LiveComment } from "../../publish/live-comment.ts";
import type { Delivery } from "../../report/types.ts";
import type { Result, Session } from "../../run/types.ts";
import type { Forge } from "./forge.ts";
import type { KeptJournal } from "./journal.ts";
import type { Step } from "./step.ts";

/** All that a step has to hand once it knows what it was asked. */
export type Scene = Step & Forge & KeptJournal;

/** Enough to tell of a result, which needs no checkout. */
export type Desk = Omit<Scene, "remote">;

/** An outcome, with what is still open of the work that led to it. The post step has only the outcome. */
export interface Worked {
  outcome: Result;
  session?: Session;
  live?: LiveComment;
  /** The checkout's files as the job left them, when the model worked in it and they are to be put back. */
  originalTree?: string;
}

/** How far a change got. */
export interface Sent {
  /** The outcome as it is to be told: a failed push, or a moved branch, changes it. */
  outcome: Result;
  delivery: Delivery;
  /** Of a job's change. */
  identity?: string;
  /** False when another try might get further. */
  isFinal: boolean;
}
