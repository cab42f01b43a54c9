import { PushError } from "../../git/push.ts";
import { type Reprove, landChange } from "../../publish/branch.ts";
import { identityOf } from "../../publish/change-identity.ts";
import { isRefusal } from "../../publish/create-once.ts";
import { compareUrl, whyNoPullRequest, whyNotPushed } from "../../publish/failures.ts";
import { PullRequestClosed, offerPullRequest } from "../../publish/pull-request.ts";
import { finalMarker } from "../../publish/run-marker.ts";
import type { ChangeCourier, Landing } from "../../publish/types.ts";
import type { Delivery } from "../../report/types.ts";
import { masked } from "../../run/mask.ts";
import { isDeliverable } from "../../run/result.ts";
import type { Result, Session } from "../../run/types.ts";
import type { Scene, Sent } from "./types.ts";

/** Proving again must leave time to push, and half of a short remainder is the most that it may take. */
const PUSH_RESERVE_MS = 60_000;

/** Takes the journal's outcome as far as a pull request, when it has a change that is meant for one. Never rejects. */
export async function deliverToBranch(scene: Scene, outcome: Result, session: Session | undefined): Promise<Sent> {
  const { journal, clock, redactor } = scene;
  const { destination, mode } = journal;
  const delivery: Delivery = { mode, problems: [], phrase: destination?.phrase };
  if (mode !== "pr" || !destination || !isDeliverable(outcome)) return { outcome, delivery, isFinal: true };

  const courier = { ...scene, destination, client: scene.connect(clock.closing, clock.closeAt()) };
  delivery.runUrl = courier.client.context.runUrl;
  const { start, tree } = outcome.change;
  let identity: string | undefined;
  try {
    identity = destination.job && (await identityOf(scene.remote.repo, start.commit, tree));
    if (identity && destination.declined.includes(identity))
      return { outcome: declined(outcome), delivery, isFinal: true };
    scene.record({ landing: journal.landing ?? (await landChange(courier, session && reproveWith(scene, session))) });
  } catch (error) {
    const isFinal = error instanceof PushError && !error.transient;
    const next = !isFinal && session && "The post step will try again.";
    const reason = redactor.redact([whyNotPushed(error), next, outcome.reason].filter(Boolean).join(" "));
    return { outcome: { ...(journal.outcome ?? outcome), conclusion: "error", reason }, delivery, isFinal };
  }
  const sent = { outcome: journal.outcome ?? outcome, delivery, identity, isFinal: true };
  return journal.landing ? offer(courier, journal.landing, sent) : sent;
}

async function offer(courier: ChangeCourier, { branch, commit, beside, problems }: Landing, sent: Sent): Promise<Sent> {
  const { journal, client, destination, redactor } = courier;
  const delivery = { ...sent.delivery, branch, commit, problems: masked(problems, redactor) };
  const compare = { compareUrl: compareUrl(client.context, beside ?? destination.target, branch) };
  // One issue or job has one pull request, so a branch beside its own gets none.
  if (beside) return { ...sent, delivery: { ...delivery, ...compare } };
  try {
    const marker = finalMarker(journal, sent.outcome, sent.identity);
    const pullRequest = journal.pullRequest ?? (await offerPullRequest(courier, sent.outcome, delivery, marker));
    courier.record({ pullRequest });
    return { ...sent, delivery: { ...delivery, pullRequest } };
  } catch (error) {
    const isClosed = error instanceof PullRequestClosed;
    // The push has reached the open pull request, even if nothing else could.
    const open = isClosed ? undefined : destination.pullRequest;
    delivery.problems.push(isClosed ? error.message : whyNoPullRequest(error, open ? "updated" : "opened"));
    const place = open ? { pullRequest: open } : compare;
    return { ...sent, delivery: { ...delivery, ...place }, isFinal: isClosed || isRefusal(error) };
  }
}

function reproveWith({ clock, log }: Scene, session: Session): Reprove {
  return async (outcome, moved) => {
    const left = clock.closeAt() - Date.now();
    const time = AbortSignal.timeout(Math.floor(Math.max(left - PUSH_RESERVE_MS, left / 2, 0)));
    const signal = AbortSignal.any([clock.cancelled, time]);
    log.line("The branch has moved, so the change is applied to its new tip.");
    const proved = await session.reprove(outcome, moved, signal);
    // Unfinished work claims no proof. For the rest, a proof that was cut short is worth less than the first one.
    const isCutShort = clock.cancelled.aborted || time.aborted;
    return isCutShort && outcome.conclusion !== "partial" ? undefined : proved;
  };
}

function declined(outcome: Result): Result {
  const notice = "This job offered the same change before, and it was closed unmerged, so it is not offered again.";
  const conclusion = outcome.conclusion === "partial" ? "partial" : "no_change";
  return { ...outcome, conclusion, notices: [notice, ...outcome.notices] };
}
