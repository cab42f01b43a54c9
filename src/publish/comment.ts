import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, SetupError } from "../errors.ts";
import { createOnce, isRefusal, statusOf } from "../forge/client.ts";
import { digestOf, type Marker, readMarker, withMarker } from "../forge/marker.ts";
import type { Post } from "../forge/objects.ts";
import { renderComment, renderThreadReply } from "../report/comment.ts";
import { createProgress } from "../report/progress.ts";
import { isOnlyLabelled } from "../report/triage.ts";
import type { Delivery } from "../report/types.ts";
import type { Result, RunEvent } from "../run/types.ts";
import { attempt } from "./failures.ts";
import { publishReview } from "./review.ts";
import type { PublishContext, PublishState } from "./state.ts";

const EDIT_EVERY_MS = 10_000;

/** Puts the result in the run's comment, and takes the trigger label off. False means that another try may help. */
export async function publishComment(context: PublishContext, result: Result, delivery: Delivery): Promise<boolean> {
  const { log, state } = context;
  const { review, triage } = result;
  const write = (text: string, marker: Marker): Promise<void> => writeComment(context, text, marker);
  const comment =
    state.origin.review && review && result.conclusion !== "error"
      ? publishReview(context, state.origin.review, { result, review, delivery }, write)
      : isOnlyLabelled(result)
        ? undefined
        : write(renderComment(result, delivery), finalMarker(state, result));
  const done = await Promise.all([
    attempt(log, "The comment could not be finished", comment),
    answerThreads(context, result, delivery),
    attempt(log, "The labels could not be added", addLabels(context, triage?.labels)),
    attempt(log, "The label could not be removed", removeLabel(context)),
  ]);
  return done.every(Boolean);
}

/** Makes the run's one comment say this, whether or not it exists yet. A run with no thread has none. */
async function writeComment(
  { forge, state, save, redactor }: PublishContext,
  text: string,
  marker: Marker,
): Promise<void> {
  const { thread } = state.origin;
  if (thread === undefined) return;
  const body = withMarker(redactor.redact(text), marker);
  // The first, because anyone can copy a marker once it is there.
  const find = async (): Promise<number | undefined> =>
    (await forge.comments(thread)).find((comment) => readMarker(comment.body)?.run === state.run)?.id;
  const known = state.commentId ?? (state.commented ? await find() : undefined);
  try {
    if (known !== undefined) return await forge.updateComment(known, body);
  } catch (error) {
    // Somebody deleted the comment, so a new one is posted.
    if (statusOf(error) !== 404) throw error;
  }
  save({ commented: true, commentId: undefined });
  save({ commentId: await createOnce({ create: () => forge.createComment(thread, body), find }, forge.signal) });
}

async function addLabels({ forge, state }: PublishContext, labels: string[] = []): Promise<void> {
  const { thread } = state.origin;
  if (thread !== undefined && labels.length > 0) await forge.addLabels(thread, labels);
}

/** With the label off, putting it on again starts another run, and `plan` does not list the issue. */
async function removeLabel({ forge, state }: PublishContext): Promise<void> {
  const { thread, label } = state.origin;
  if (thread === undefined || !label) return;
  await forge.removeLabel(thread, label).catch((error: unknown) => {
    if (statusOf(error) !== 404) throw error;
  });
}

/** The run's comment while the work goes on. */
export interface ProgressComment {
  /** Posts it, and reacts to the request. Rejects with a SetupError when a run that must push may not comment. */
  open(): Promise<void>;
  add(event: RunEvent): void;
  /** Settles once no edit is on its way that could arrive after the final one, or else after `waitMs`. */
  close(waitMs: number): Promise<void>;
}

/** `contextUntil` gives a context whose requests end with that signal. */
export function createProgressComment(contextUntil: (signal: AbortSignal) => PublishContext): ProgressComment {
  const progress = createProgress();
  const [closed, abandoned] = [new AbortController(), new AbortController()];
  const context = contextUntil(abandoned.signal);
  const { forge, state, redactor, log } = context;
  let editing: Promise<void> = Promise.resolve();

  async function keepUpToDate(shown: string): Promise<void> {
    const { commentId } = state;
    if (commentId === undefined) return;
    while (await sleep(EDIT_EVERY_MS, true, { signal: closed.signal }).catch(() => false)) {
      const text = progress.render(forge.runUrl);
      if (text === shown) continue;
      try {
        await forge.updateComment(commentId, withMarker(redactor.redact(text), workingMarker(state)), { retries: 0 });
        shown = text;
      } catch {
        // The next edit makes up for this one.
      }
    }
  }

  return {
    async open() {
      const { thread, trigger } = state.origin;
      if (trigger) forge.react(trigger.kind, trigger.id).catch(() => {});
      // These post only their result.
      if (state.origin.review || state.origin.isTriage) return;
      const text = progress.render(forge.runUrl);
      const posted = writeComment(context, text, workingMarker(state));
      editing = posted.then(() => keepUpToDate(text)).catch(() => {});
      await posted.catch((error: unknown) => {
        if (!isRefusal(error)) return log.line(`The comment could not be posted yet: ${messageOf(error)}`);
        context.save({ origin: { ...state.origin, thread: undefined } });
        const message = `The token may not comment on #${thread}. Add "issues: write" and "pull-requests: write" to the workflow's "permissions". (${messageOf(error)})`;
        // The other ways of delivery are meant to work with a token that only reads.
        if (state.mode === "pr") throw new SetupError(message);
        log.warning(message);
      });
    },
    add: (event) => progress.add(event),
    async close(waitMs) {
      closed.abort();
      await Promise.race([editing, sleep(waitMs, undefined, { ref: false })]);
      abandoned.abort();
    },
  };
}

function workingMarker({ run, destination }: PublishState): Marker {
  const { fixing, taken, approved } = destination ?? {};
  return { run, conclusion: "working", tried: fixing, taken, approved };
}

/** `result` must be redacted already, since the marker is encoded. */
export function finalMarker(state: PublishState, result: Result): Marker {
  if (state.origin.isTriage) {
    // A stranger may have steered the model, so a later run gets no notes or commands that a writer has not seen.
    const test = result.triage?.reproduction?.test;
    return { run: state.run, conclusion: result.conclusion, tests: test && [digestOf(test)] };
  }
  const failing = (result.proof?.findings ?? []).flatMap(({ rule, name }) =>
    rule === "new_failure" || rule === "still_failing" ? [name] : [],
  );
  const notes = [
    result.reason,
    failing.length > 0 && `Still failing: ${failing.slice(0, 10).join("; ")}`,
    result.title,
    result.summary,
  ];
  const asked = result.refusals.filter(({ decision }) => decision === "ask").map(({ subject }) => subject);
  return {
    ...workingMarker(state),
    conclusion: result.conclusion,
    branch: state.pushed?.branch,
    commit: state.pushed?.commit,
    notes: notes.filter(Boolean).join("\n"),
    plan: result.plan,
    asked: [...new Set(asked)],
    change: state.identity,
    kind: result.claim?.kind,
    changedTests: result.claim?.changedTests?.length ? result.claim.changedTests : undefined,
  };
}

/** Answers each review thread that the run was asked about, in that thread. False means that another try may help. */
async function answerThreads(context: PublishContext, result: Result, delivery: Delivery): Promise<boolean> {
  const { forge, state, redactor, log } = context;
  const { threads = [] } = state.destination ?? {};
  // A run that failed or stopped has nothing to say about each thread, and its comment says why.
  if (!result.stop || result.conclusion === "error" || result.stop.kind !== "answered") return true;
  const tag = `<!-- errand:reply ${state.run} -->`;
  let isDone = true;
  for (const thread of threads.filter(({ id }) => !state.answered?.includes(id))) {
    const body = `${tag}\n${redactor.redact(renderThreadReply(result, delivery, thread))}`;
    const isOurs = ({ body, place }: Post): boolean =>
      body.startsWith(tag) && place?.path === thread.path && (place.first === thread.id || place.line === thread.line);
    const find = async (): Promise<true | undefined> => (await forge.reviews(thread.pull)).some(isOurs) || undefined;
    const create = (): Promise<true> => forge.replyInThread(thread, body).then(() => true);
    const answer = async (): Promise<void> => {
      if (!(state.isLastTry && (await find()))) await createOnce({ create, find }, forge.signal);
      context.save({ answered: [...(state.answered ?? []), thread.id] });
    };
    isDone = (await attempt(log, `The review comment on ${thread.path} could not be answered`, answer())) && isDone;
  }
  return isDone;
}
