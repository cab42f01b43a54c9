import { SetupError } from "../errors.ts";
import { ignoreWithheld } from "../forge/client.ts";
import type { Forge } from "../forge/forge.ts";
import { digestOfIssue } from "../forge/marker.ts";
import { isFromFork, type Issue, openingOf, type Pull } from "../forge/objects.ts";
import { isEditedSinceDispatch, objectionTo } from "./approval.ts";
import { earlierRuns, inOrder, readPosts } from "./discussion.ts";
import { closedBy } from "./references.ts";
import { Skip } from "./skip.ts";
import { type BranchChoice, findStart } from "./start.ts";
import { readTask, type Thread } from "./thread-task.ts";
import { isDispatch, labelAmong, type ThreadRequest } from "./trigger.ts";
import type { IntakeContext, Origin, Work } from "./types.ts";

/** Work on an issue or a pull request. It adds the label to `origin` once it knows of one. */
export async function threadWork(context: IntakeContext, request: ThreadRequest, origin: Origin): Promise<Work> {
  const { forge, repository } = context;
  const issue = request.approved ?? (await readApproved(context, request.number));
  origin.label ??= labelAmong(issue.labels, repository.policy.trigger.label);
  if (request.needsLabel && !origin.label) throw new Skip(`#${issue.number} has lost its label since the event.`);
  const isPull = "head" in issue || Boolean(issue.pull_request);

  const choice = isPull ? pullBranch(forge, issue.number) : issueBranch(context, issue.number);
  const [from, own, linked] = await Promise.all([
    choice.then((found) => findStart(context, found)),
    readPosts(forge, issue.number, isPull),
    choice.then((found) => (isPull ? linkedIssue(context, found.branch) : linkedPull(forge, found.open))),
    choice.then(({ open }) => (open || !origin.label ? undefined : refuseDuplicate(context, request))),
  ]);
  const subject = { issue, opening: openingOf(issue), isPull };
  const subjects = [...linked.subjects, subject].toSorted((a, b) => Number(a.isPull) - Number(b.isPull));
  const { open } = await choice;
  const asked = await readTask(context, request, { subjects, posts: inOrder([...own, ...linked.posts]) }, from, open);
  const closes = isPull ? linked.subjects[0]?.issue.number : issue.number;
  return { ...asked, from, open, closes, approved: isPull ? undefined : digestOfIssue(issue) };
}

/** A label does not start a second pull request for an issue. A writer who asks in words, or dispatches, gets one. */
async function refuseDuplicate(
  { forge, inputs, repository }: IntakeContext,
  { number, command }: ThreadRequest,
): Promise<void> {
  if (command || isDispatch(forge.context) || inputs.deliver !== "pr") return;
  const pulls = await forge.openPulls().catch(ignoreWithheld);
  const other = pulls?.find(({ body }) => closedBy(forge.context, body ?? "").includes(number));
  if (!other) return;
  const { phrase } = repository.policy.trigger;
  throw new Skip(
    `${other.html_url} is open and already says that it closes this issue. To have errand work on it anyway, comment \`${phrase}\`.`,
    { answer: true },
  );
}

/** An issue that no event vouches for. A dispatch approves it; otherwise its author or its label must. */
async function readApproved(context: IntakeContext, number: number): Promise<Issue> {
  const { forge, people } = context;
  const issue = await readNamedIssue(forge, number);
  if (!isDispatch(forge.context)) {
    const objection = issue.state === "open" ? await objectionTo(context, issue) : `#${number} is closed.`;
    if (objection) throw new Skip(objection);
  } else if (!(await people.trusts(issue.user)) && (await isEditedSinceDispatch(forge, issue))) {
    throw new Skip(
      `#${number} changed after the dispatch, and its author is not a writer. Read it, and dispatch again.`,
    );
  }
  return issue;
}

export async function readNamedIssue(forge: Forge, number: number): Promise<Issue> {
  const issue = await forge.issue(number);
  if (issue) return issue;
  throw new SetupError(`The input "issue" names #${number}, which this repository does not have.`);
}

async function pullBranch(forge: Forge, number: number): Promise<BranchChoice> {
  const pull = await forge.pull(number);
  if (isFromFork(pull)) {
    throw new Skip(
      `#${number} comes from a fork, and errand works only on this repository's branches. Push its commits to one, and ask there.`,
      { answer: true },
    );
  }
  if (pull.state !== "open") throw new Skip(`#${number} is closed. Reopen it, or ask on an issue.`, { answer: true });
  return { branch: pull.head.ref, open: pull };
}

async function issueBranch({ forge, repository }: IntakeContext, number: number): Promise<BranchChoice> {
  const branch = `errand/issue-${number}`;
  const tip = repository.branches.get(branch);
  const pulls = tip ? await forge.pulls("all", branch) : [];
  const open = pulls.find(({ state }) => state === "open");
  return { branch, open, afresh: !open && pulls.some(({ head }) => head.sha === tip) };
}

/** What was said on the issue's pull request belongs to the same task. */
async function linkedPull(forge: Forge, pull: Pull | undefined): Promise<Thread> {
  return { subjects: [], posts: pull ? await readPosts(forge, pull.number, true) : [] };
}

/** The issue behind one of errand's branches. A command on the pull request does not approve a later edit of it. */
async function linkedIssue(context: IntakeContext, branch: string): Promise<Thread> {
  const number = Number(/^errand\/issue-(\d+)$/.exec(branch)?.[1]);
  const issue = number ? await context.forge.issue(number) : undefined;
  if (!issue) return { subjects: [], posts: [] };
  const [objection, posts] = await Promise.all([objectionTo(context, issue), readPosts(context.forge, number, false)]);
  // The request that started the work approved this very text, even if it was no label or the forge keeps no edits.
  const runs = objection ? await earlierRuns(context.forge, posts) : [];
  const isApproved = !objection || runs.some(({ marker }) => marker.approved === digestOfIssue(issue));
  return { subjects: isApproved ? [{ issue, opening: openingOf(issue), isPull: false }] : [], posts };
}
