import { messageOf } from "../errors.ts";
import { renderPullRequest } from "../report/pull-request.ts";
import type { Delivery } from "../report/types.ts";
import type { Result } from "../run/types.ts";
import { clip } from "../text.ts";
import { statusOf } from "../forge/client.ts";
import { pullsFrom } from "../intake/pulls.ts";
import { type Marker, readMarker, withMarker, withoutMarker } from "../forge/marker.ts";
import { createOnce } from "./create-once.ts";
import { type Pull, isDraft, setDraft, workInProgress } from "./draft.ts";
import type { ChangeCourier } from "./types.ts";

const MAX_BODY = 65_536;
/** Room for the note that stands for what was cut. */
const CUT_NOTE = 40;

export class PullRequestClosed extends Error {
  override name = "PullRequestClosed";
}

interface Offer {
  title: string;
  body: string;
  draft: boolean;
}

/**
 * Opens the branch's pull request, or brings the open one up to date, ready for review only when the change is
 * verified. Rejects when there is none to show; lesser failures are added to `delivery.problems`.
 */
export async function offerPullRequest(
  courier: ChangeCourier,
  outcome: Result,
  delivery: Delivery,
  marker: Marker,
): Promise<NonNullable<Delivery["pullRequest"]>> {
  const { client, destination, redactor } = courier;
  const render = (template?: string): Offer => {
    const { title, body } = renderPullRequest(outcome, delivery, { closes: destination.closes, template });
    return { title: redactor.redact(title), body: redactor.redact(body), draft: outcome.conclusion !== "verified" };
  };
  const offer = render(destination.template);
  const noting = <T>(what: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      client.signal.throwIfAborted();
      delivery.problems.push(`${what}: ${messageOf(error)}`);
      return undefined;
    });

  const pull = (await refresh(courier)) ?? (await open(courier, { ...offer, body: withMarker(offer.body, marker) }));
  const openedBy = readMarker(pull.body)?.run;
  if (openedBy === marker.run) {
    await Promise.all([
      noting("The labels of `pull_request.labels` could not be added", addLabels(courier, pull)),
      noting("The reviews of `pull_request.reviewers` could not be requested", requestReviews(courier, pull)),
    ]);
  } else if (destination.pullRequest?.own ?? openedBy !== undefined) {
    await noting("The pull request's description could not be updated", describe(courier, pull, render().body, marker));
  }
  const what = `The pull request could not be marked as ${offer.draft ? "a draft" : "ready for review"}`;
  const draft = (await noting(what, setDraft(client, pull, offer.draft))) ?? isDraft(pull);
  return { number: pull.number, url: pull.html_url, draft };
}

/** People may have edited, merged or closed the pull request while the model worked. */
async function refresh({ client, destination }: ChangeCourier): Promise<Pull | undefined> {
  if (!destination.pullRequest) return undefined;
  const { number } = destination.pullRequest;
  const { data } = await client.octokit.rest.pulls.get({ ...client.repo, pull_number: number });
  if (data.state === "open") return data;
  if (data.merged_at && destination.pullRequest.own) return undefined;
  throw new PullRequestClosed(
    `Pull request #${number} was ${data.merged_at ? "merged" : "closed"} while errand worked.`,
  );
}

async function open(courier: ChangeCourier, offer: Offer): Promise<Pull> {
  const { client, destination } = courier;
  const find = async (): Promise<Pull | undefined> => (await pullsFrom(client, destination.branch, "open"))[0];
  const attempt = (fields: Offer): Promise<Pull> => {
    const request = { ...client.repo, ...fields, head: destination.branch, base: destination.target };
    const create = async (): Promise<Pull> => (await client.octokit.rest.pulls.create(request)).data;
    return createOnce({ create, find }, client.signal);
  };
  const titled = { ...offer, draft: false, title: offer.draft ? workInProgress(offer.title) : offer.title };
  try {
    return await attempt(client.context.forge === "gitea" ? titled : offer);
  } catch (error) {
    if (/draft pull requests are not supported/i.test(messageOf(error))) return attempt(titled);
    const existing = [409, 422].includes(statusOf(error) ?? 0) ? await find() : undefined;
    if (!existing) throw error;
    return existing;
  }
}

/** The newest account comes first. The earlier one, which people may have edited, is folded beneath it. */
async function describe({ client }: ChangeCourier, pull: Pull, text: string, marker: Marker): Promise<void> {
  // What the job first offered is what it must not offer again.
  const newest = withMarker(text, { ...marker, change: readMarker(pull.body)?.change });
  const folded = (earlier: string): string =>
    `${newest}\n\n<details><summary>The description before this run</summary>\n\n${earlier}\n\n</details>`;
  // Its end is the oldest account, and the forge's edit history keeps that.
  const room = Math.max(0, MAX_BODY - folded("").length - CUT_NOTE);
  const body = folded(clip(withoutMarker(pull.body ?? ""), room, 1));
  await client.octokit.rest.pulls.update({ ...client.repo, pull_number: pull.number, body });
}

async function addLabels({ client, destination }: ChangeCourier, pull: Pull): Promise<void> {
  const { labels } = destination.settings;
  if (labels.length === 0) return;
  await client.octokit.rest.issues.addLabels({
    ...client.repo,
    issue_number: pull.number,
    labels,
    request: { retries: 2 },
  });
}

/** A reviewer is a login, or a team as `organisation/team`. */
async function requestReviews({ client, destination }: ChangeCourier, pull: Pull): Promise<void> {
  const names = destination.settings.reviewers.map((name) => name.replace(/^@/, ""));
  // GitHub refuses the whole request when it names the author, as it may under a personal token.
  const reviewers = names.filter(
    (name) => !name.includes("/") && name.toLowerCase() !== pull.user?.login.toLowerCase(),
  );
  const teams = names.filter((name) => name.includes("/")).map((name) => name.replace(/.*\//, ""));
  if (reviewers.length + teams.length === 0) return;
  await client.octokit.rest.pulls.requestReviewers({
    ...client.repo,
    pull_number: pull.number,
    reviewers,
    team_reviewers: teams,
    request: { retries: 2 },
  });
}
