import { messageOf } from "../errors.ts";
import { createOnce, statusOf } from "../forge/client.ts";
import { draftPrefixOf, isDraft } from "../forge/forge.ts";
import { type Marker, readMarker, withMarker, withoutMarker } from "../forge/marker.ts";
import type { NewPull, Pull } from "../forge/objects.ts";
import { renderPullRequest } from "../report/pull-request.ts";
import type { Delivery } from "../report/types.ts";
import type { Result } from "../run/types.ts";
import { clip } from "../text.ts";
import type { BranchContext } from "./state.ts";

const MAX_BODY = 65_536;
/** Room for the note that stands for what was cut. */
const CUT_NOTE = 40;

export class PullRequestClosed extends Error {
  override name = "PullRequestClosed";
}

type Content = Pick<NewPull, "title" | "body" | "draft">;

/**
 * Opens the branch's pull request, or brings the open one up to date, ready for review only when the change is
 * verified. One that errand did not open is left as it is. Rejects when there is none to show; lesser failures are added to `delivery.problems`.
 */
export async function publishPullRequest(
  context: BranchContext,
  result: Result,
  delivery: Delivery,
  marker: Marker,
): Promise<NonNullable<Delivery["pullRequest"]>> {
  const { forge, destination, redactor } = context;
  const render = (options: { template?: string; earlier?: string }): Content => {
    const { title, body } = renderPullRequest(result, delivery, { closes: destination.closes, ...options });
    return { title: redactor.redact(title), body: redactor.redact(body), draft: result.conclusion !== "verified" };
  };
  const content = render({ template: destination.template });
  const orProblem = <T>(what: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      forge.signal.throwIfAborted();
      delivery.problems.push(`${what}: ${messageOf(error)}`);
      return undefined;
    });

  let pull = (await refresh(context)) ?? (await open(context, { ...content, body: withMarker(content.body, marker) }));
  const openedBy = readMarker(pull.body)?.run;
  const isOwn = openedBy === marker.run || (destination.pullRequest?.own ?? openedBy !== undefined);
  if (!isOwn) return { number: pull.number, url: pull.html_url, draft: isDraft(pull) };

  if (openedBy === marker.run) {
    await Promise.all([
      orProblem("The labels of `pull_request.labels` could not be added", addLabels(context, pull)),
      orProblem("The reviews of `pull_request.reviewers` could not be requested", requestReviews(context, pull)),
    ]);
  } else {
    const { title, body } = render({ earlier: pull.body ?? "" });
    // Gitea marks a draft by the start of its title, which must stay until the draft state is set.
    if (result.description?.title) pull = { ...pull, title: `${draftPrefixOf(pull)}${title}` };
    await orProblem("The pull request's description could not be updated", describe(context, pull, body, marker));
  }
  const what = `The pull request could not be marked as ${content.draft ? "a draft" : "ready for review"}`;
  const setDraft = (): Promise<boolean> => forge.setDraft(pull, content.draft).then(() => content.draft);
  const draft =
    isDraft(pull) === content.draft ? content.draft : ((await orProblem(what, setDraft())) ?? isDraft(pull));
  return { number: pull.number, url: pull.html_url, draft };
}

/** People may have edited, merged or closed the pull request while the model worked. */
async function refresh({ forge, destination }: BranchContext): Promise<Pull | undefined> {
  if (!destination.pullRequest) return undefined;
  const { number } = destination.pullRequest;
  const pull = await forge.pull(number);
  if (pull.state === "open") return pull;
  if (pull.merged_at && destination.pullRequest.own) return undefined;
  throw new PullRequestClosed(
    `Pull request #${number} was ${pull.merged_at ? "merged" : "closed"} while errand worked.`,
  );
}

async function open(context: BranchContext, content: Content): Promise<Pull> {
  const { forge, destination } = context;
  const find = async (): Promise<Pull | undefined> => (await forge.pulls("open", destination.branch))[0];
  const create = (): Promise<Pull> =>
    forge.createPull({ ...content, head: destination.branch, base: destination.target });
  try {
    return await createOnce({ create, find }, forge.signal);
  } catch (error) {
    const existing = [409, 422].includes(statusOf(error) ?? 0) ? await find() : undefined;
    if (!existing) throw error;
    return existing;
  }
}

/** The newest account comes first. The earlier one, which people may have edited, is folded beneath it. */
async function describe(
  { forge, destination }: BranchContext,
  pull: Pull,
  text: string,
  marker: Marker,
): Promise<void> {
  // What the job first offered is what it must not offer again.
  const newest = withMarker(text, { ...marker, change: readMarker(pull.body)?.change });
  const folded = (earlier: string): string =>
    `${newest}\n\n<details><summary>The description before this run</summary>\n\n${earlier}\n\n</details>`;
  // Its end is the oldest account, and the forge's edit history keeps that.
  const room = Math.max(0, MAX_BODY - folded("").length - CUT_NOTE);
  // Only the newest account may close the issue.
  const earlier = withoutMarker(pull.body ?? "").replace(
    new RegExp(`^Closes(?= #${destination.closes}\\r?$)`, "m"),
    "Refers to",
  );
  await forge.updatePull(pull.number, { title: pull.title, body: folded(clip(earlier, room, 1)) });
}

async function addLabels({ forge, destination }: BranchContext, pull: Pull): Promise<void> {
  const { labels } = destination.settings;
  if (labels.length > 0) await forge.addLabels(pull.number, labels);
}

/** A reviewer is a login, or a team as `organisation/team`. */
async function requestReviews({ forge, destination }: BranchContext, pull: Pull): Promise<void> {
  const names = destination.settings.reviewers.map((name) => name.replace(/^@/, ""));
  // GitHub refuses the whole request when it names the author, as it may under a personal token.
  const reviewers = names.filter(
    (name) => !name.includes("/") && name.toLowerCase() !== pull.user?.login.toLowerCase(),
  );
  const teams = names.filter((name) => name.includes("/")).map((name) => name.replace(/.*\//, ""));
  if (reviewers.length + teams.length > 0) await forge.requestReviews(pull.number, reviewers, teams);
}
