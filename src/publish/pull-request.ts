import { messageOf } from "../errors.ts";
import { createOnce, statusOf } from "../forge/client.ts";
import { draftPrefixOf, isDraft } from "../forge/forge.ts";
import { type Marker, readMarker, withMarker, withoutMarker } from "../forge/marker.ts";
import type { NewPull, Pull } from "../forge/objects.ts";
import { readText } from "../git/trees.ts";
import { isRecord, parseYaml } from "../json.ts";
import { FORGE_FOLDERS, isWorkflowFile } from "../paths.ts";
import { renderPullRequest } from "../report/pull-request.ts";
import type { Delivery } from "../report/types.ts";
import type { Result } from "../run/types.ts";
import type { BranchContext } from "./state.ts";

export class PullRequestClosed extends Error {
  override name = "PullRequestClosed";
}

type Content = Pick<NewPull, "title" | "body" | "draft">;

/**
 * Opens the branch's pull request, or brings the open one up to date, ready for review only when the change is
 * verified. One that errand did not open is left as it is. Rejects when there is none to show; lesser
 * failures are added to `delivery.problems`.
 */
export async function publishPullRequest(
  context: BranchContext,
  result: Result,
  delivery: Delivery,
  marker: Marker,
): Promise<NonNullable<Delivery["pullRequest"]>> {
  const { forge, destination, redactor } = context;
  const render = (earlier?: string): Content => {
    const { title, body } = renderPullRequest(result, delivery, { ...destination, earlier });
    return { title: redactor.redact(title), body: redactor.redact(body), draft: result.conclusion !== "verified" };
  };
  const content = render();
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
    const { title, body } = render(withoutMarker(pull.body ?? ""));
    // Gitea marks a draft by the start of its title, which must stay until the draft state is set.
    if (result.description?.title) pull = { ...pull, title: `${draftPrefixOf(pull)}${title}` };
    // What a job first offered is what it must not offer again.
    const fields = { title: pull.title, body: withMarker(body, { ...marker, change: readMarker(pull.body)?.change }) };
    await orProblem("The pull request's description could not be updated", forge.updatePull(pull.number, fields));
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

/** Says so when the repository's CI will not start by itself on what the job's own token pushed. */
export async function ciNotice({ forge, remote }: BranchContext, tree: string): Promise<string | undefined> {
  const folders = FORGE_FOLDERS.map((folder) => `${folder}/workflows/`);
  const listing = await remote.repo.git(["ls-tree", "-z", "--name-only", tree, "--", ...folders]);
  const files = listing.split("\0").filter(isWorkflowFile);
  const texts = await Promise.all(files.slice(0, 100).map((path) => readText(remote.repo, tree, path)));
  const events = new Set(texts.flatMap((text) => triggersOf(text ?? "")));
  if (!events.has("pull_request") && !events.has("push")) return undefined;
  if ((await forge.self()) !== forge.actionsBot) return undefined;
  const lasting = "To have it start by itself, set `github_token` to an App's or a personal token.";
  if (events.has("pull_request") && forge.holdsOwnRuns)
    return `CI waits for approval, because errand pushed with the job's own token. Choose "Approve workflows to run" on the pull request. ${lasting}`;
  const how = events.has("pull_request") ? "close and reopen the pull request" : "push an empty commit to the branch";
  return `CI will not start, because errand pushed with the job's own token. To start it, ${how}. ${lasting}`;
}

/** The events that start a workflow. A push counts only if a branch of errand's could start it. */
function triggersOf(workflow: string): string[] {
  const parsed = parseYaml(workflow);
  const on = isRecord(parsed) ? parsed.on : undefined;
  if (!isRecord(on)) return [on ?? []].flat().map(String);
  const push = isRecord(on.push) ? on.push : {};
  const isLimited = (push.branches || push.tags) && !/\*\*|errand/.test(String(push.branches));
  return Object.keys(on).filter((event) => event !== "push" || !isLimited);
}
