import { SetupError } from "../errors.ts";
import type { JobContext } from "../forge/context.ts";
import { hasMarker } from "../forge/marker.ts";
import type { Issue, Label, Review, ReviewComment, WorkflowRun, Writing } from "../forge/objects.ts";
import type { Policy } from "../policy/types.ts";
import { Skip } from "./skip.ts";
import type { Origin, ReportingJob, TaskInputs } from "./types.ts";

/** Each is both a `mode` and a command, such as `/errand review`. */
export const REPORTING_JOBS: ReportingJob[] = ["review", "triage"];

/** What a person said after the phrase. */
export interface Command {
  kind: "comment" | "review" | "review_comment";
  source: Writing | Review | ReviewComment;
  /** Whether it is `/errand allow`. */
  allows: boolean;
  /** The job that it names, alone on its line. */
  job?: ReportingJob;
}

export interface ThreadRequest {
  kind: "thread";
  number: number;
  /** The text as it stood when a writer approved it. Absent when the event does not vouch for this thread. */
  approved?: Issue;
  approvedAt?: string;
  /** The event shows only that some label changed. */
  needsLabel?: boolean;
  command?: Command;
  /** A writer asked in an earlier comment, and the event's own sender counts for nothing. */
  isDisplaced?: boolean;
  /** Set for a job that pushes nothing. */
  job?: ReportingJob;
}

export type Request =
  | ThreadRequest
  | { kind: "job"; name: string }
  | { kind: "prompt" }
  | { kind: "failed_run"; run: WorkflowRun };

export const COMMAND_EVENTS = new Set(["issue_comment", "pull_request_review", "pull_request_review_comment"]);

/** What the event and the inputs ask for. It does not judge who asked. */
export function readRequest(context: JobContext, inputs: TaskInputs, trigger: Policy["trigger"]): Request {
  const { event, payload } = context;
  const subject = payload.pull_request ?? payload.issue;
  const run = watchedRun(context);
  const said = payload.comment ?? payload.review;
  if (hasMarker(said?.body)) throw new Skip("The comment is errand's own.");
  const mode = REPORTING_JOBS.find((name) => name === inputs.mode);
  if (mode) return requestInMode(context, inputs, trigger.phrase, mode);
  if (inputs.job && inputs.issue) throw new SetupError('Give the input "job" or the input "issue", not both.');
  if (inputs.job) return { kind: "job", name: inputs.job };

  const number = inputs.issue ? issueNumber(inputs.issue) : undefined;
  if (number !== undefined && number !== subject?.number) return { kind: "thread", number };

  if (subject) {
    const request = requestAbout(subject, context);
    if (COMMAND_EVENTS.has(event)) {
      const command = commandOf(context, trigger.phrase);
      if (command || number !== undefined) return { ...request, command, job: command?.job };
      throw new Skip(`The event is not a new comment or review with a line that begins with "${trigger.phrase}".`);
    }
    if (payload.action === "labeled" || payload.action === "label_updated") {
      const added = payload.label ? [payload.label] : payload.changes?.added_labels;
      if (number !== undefined || labelAmong(added, trigger.label)) return request;
      // Older Gitea does not say which label changed, so the issue's history must show who approved it.
      if (!payload.label && !payload.changes && labelAmong(subject.labels, trigger.label)) {
        return { kind: "thread", number: subject.number, needsLabel: true };
      }
      throw new Skip(`The label that was added is not "${trigger.label}".`);
    }
    if (number !== undefined || inputs.prompt) return request;
  } else if (run) {
    return { kind: "failed_run", run };
  } else if (inputs.prompt) {
    return { kind: "prompt" };
  }

  if (event === "schedule" || isDispatch(context)) {
    throw new SetupError(`The task is empty. On ${event}, give the input "prompt", "issue" or "job".`);
  }
  throw new Skip(`A ${event} event starts nothing without the input "prompt", "issue" or "job".`);
}

function requestAbout(subject: Issue, { payload: { comment, review } }: JobContext): ThreadRequest {
  // A review's comment is created as a draft, and updated when the review is submitted.
  const approvedAt = comment?.updated_at ?? comment?.created_at ?? review?.submitted_at ?? subject.updated_at;
  return { kind: "thread", number: subject.number, approved: subject, approvedAt };
}

/** With such a mode the step does that job or nothing, so no comment can make it push. */
function requestInMode(context: JobContext, inputs: TaskInputs, phrase: string, job: ReportingJob): ThreadRequest {
  const { event, payload } = context;
  if (inputs.job) throw new SetupError(`The input "job" does not go with "mode: ${job}". Remove one of them.`);
  const subject = payload.pull_request ?? payload.issue;
  const number = inputs.issue ? issueNumber(inputs.issue) : undefined;
  if (number !== undefined && number !== subject?.number) return { kind: "thread", number, job };
  if (!subject) throw new SetupError(`On ${event}, "mode: ${job}" needs the input "issue".`);
  const command = COMMAND_EVENTS.has(event) ? commandOf(context, phrase) : undefined;
  if (COMMAND_EVENTS.has(event) && command?.job !== job && number === undefined)
    throw new Skip(`The event is not a new comment or review with the line "${phrase} ${job}".`);
  return { ...requestAbout(subject, context), command, job };
}

/** When a writer approved the thread, in epoch milliseconds. Without such a time, every post counts as earlier. */
export function approvalTime({ approvedAt }: ThreadRequest): number {
  return approvedAt ? Date.parse(approvedAt) : Infinity;
}

/** A deployment's payload names a run too, but is not about it. */
export function watchedRun({ event, payload }: JobContext): WorkflowRun | undefined {
  return event === "workflow_run" ? payload.workflow_run : undefined;
}

export function isDispatch({ event }: JobContext): boolean {
  return event === "workflow_dispatch" || event === "repository_dispatch";
}

export function labelAmong(labels: Label[] | null | undefined, name: string): Label | undefined {
  const label = labels?.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
  return label && { id: label.id, name: label.name };
}

export function originOf({ number, approved, command }: ThreadRequest, label: string): Origin {
  // A review takes no reaction.
  const trigger =
    command && command.kind !== "review"
      ? { kind: command.kind, id: command.source.id }
      : { kind: "issue" as const, id: number };
  return { thread: number, trigger, label: labelAmong(approved?.labels, label) };
}

/** The rest of the first line that begins with the phrase. A quotation, code or a hidden comment does not count. */
export function wordsAfter(phrase: string, body: string | null | undefined): string | undefined {
  const uncommented = (body ?? "").replace(/<!--[^]*?(?:-->|$)/g, "");
  let fence: string | undefined;
  for (const line of uncommented.split(/\r\n?|\n/)) {
    const text = line.trim();
    if (fence !== undefined) {
      if (text.startsWith(fence)) fence = undefined;
      continue;
    }
    fence = /^(?:`{3,}(?!.*`)|~{3,})/.exec(text)?.[0];
    if (/^(?: {4}|\t)/.test(line) || text.slice(0, phrase.length).toLowerCase() !== phrase.toLowerCase()) continue;
    const rest = text.slice(phrase.length);
    if (/^(?:$|\s|[,:.!](?:\s|$))/.test(rest)) return rest.replace(/^[,:.!]/, "").trim();
  }
  return undefined;
}

/** The word must stand alone: "/errand allow guests to sign in" asks for a fix. */
export function isAllow(words: string | undefined): boolean {
  return /^allow[.!]?$/i.test(words ?? "");
}

/** The name must stand alone: "/errand review the docs and fix them" asks for a fix. */
export function jobNamedBy(words: string | undefined): ReportingJob | undefined {
  return REPORTING_JOBS.find((name) => name === words?.toLowerCase().replace(/[.!]$/, ""));
}

function commandOf({ event, payload }: JobContext, phrase: string): Command | undefined {
  // An edit does not approve anything: whoever edits a comment need not be its author. Gitea calls a review "reviewed".
  if (![undefined, "created", "submitted", "reviewed"].includes(payload.action)) return undefined;
  const { comment, review, sender = null } = payload;
  const source = comment ?? (review && { ...review, user: review.user ?? sender, body: review.body ?? review.content });
  const words = wordsAfter(phrase, source?.body);
  if (!source || words === undefined) return undefined;
  const kind = !comment ? "review" : event === "pull_request_review_comment" ? "review_comment" : "comment";
  return { kind, source, allows: isAllow(words), job: jobNamedBy(words) };
}

function issueNumber(text: string): number {
  const digits = /^#?([1-9]\d{0,9})$/.exec(text.trim())?.[1];
  if (digits) return Number(digits);
  throw new SetupError(`The input "issue" must be a number such as 12, but is ${JSON.stringify(text.slice(0, 80))}.`);
}
