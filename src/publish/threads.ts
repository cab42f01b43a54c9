import { createOnce } from "../forge/client.ts";
import type { Post } from "../forge/objects.ts";
import { renderThreadReply } from "../report/comment.ts";
import type { Delivery } from "../report/types.ts";
import type { Result } from "../run/types.ts";
import { attempt } from "./failures.ts";
import type { PublishContext } from "./state.ts";

/** Answers each review thread that the run was asked about, in that thread. False means that another try may help. */
export async function answerThreads(context: PublishContext, result: Result, delivery: Delivery): Promise<boolean> {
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
