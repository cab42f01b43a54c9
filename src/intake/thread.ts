import { SetupError } from "../errors.ts";
import type { Forge } from "../forge/forge.ts";
import { hasMarker } from "../forge/marker.ts";
import { type Issue, type Post, type Pull, isFromFork, openingOf } from "../forge/objects.ts";
import { isEditedSinceDispatch, labelObjections } from "./approval.ts";
import { earlierRuns, grantedBy, inOrder, readPosts, trustedPosts } from "./discussion.ts";
import { gatherRequests, keyOf } from "./requests.ts";
import { Skip } from "./skip.ts";
import { type BranchChoice, findStart } from "./start.ts";
import { type Subject, describeTask } from "./task-text.ts";
import { type ThreadRequest, isAllow, isDispatch, labelAmong, wordsAfter } from "./trigger.ts";
import type { IntakeContext, Origin, StartingPoint, Work } from "./types.ts";
import { visibleCharacters } from "./visible.ts";

interface Thread {
  subjects: Subject[];
  posts: Post[];
}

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
  ]);
  const subject = { issue, opening: openingOf(issue), isPull };
  const subjects = [...linked.subjects, subject].toSorted((a, b) => Number(a.isPull) - Number(b.isPull));
  const asked = await readTask(context, request, { subjects, posts: inOrder([...own, ...linked.posts]) }, from);

  return { ...asked, from, open: (await choice).open, closes: isPull ? undefined : issue.number };
}

async function readTask(
  { forge, inputs, people, repository }: IntakeContext,
  asked: ThreadRequest,
  { subjects, posts }: Thread,
  { start, tip, target }: StartingPoint,
): Promise<Pick<Work, "task" | "allowed" | "notices" | "taken">> {
  const { command, approvedAt } = asked;
  const { phrase } = repository.policy.trigger;
  const approval = approvedAt ? Date.parse(approvedAt) : Infinity;
  const [trusted, runs] = await Promise.all([
    trustedPosts(people, posts, approval),
    earlierRuns(forge, [...subjects.map(({ opening }) => opening), ...posts]),
  ]);
  const isRerun = forge.context.runAttempt > 1;
  const { request, taken } = gatherRequests(asked, { phrase, trusted, runs, approval, isRerun });
  const requested = new Set(request.map(keyOf));
  const discussion = trusted.filter(
    (post) =>
      !requested.has(keyOf(post)) &&
      // A later request has a run of its own.
      !(post.createdAt > approval && wordsAfter(phrase, post.body) !== undefined),
  );

  let allowed: string[] = [];
  if (command?.allows) {
    if (grantedBy(runs, [approval]).length === 0) {
      throw new Skip("The last run asked for nothing, so there is nothing to allow.", { answer: true });
    }
    const earlier = discussion.filter(({ body }) => isAllow(wordsAfter(phrase, body)));
    allowed = grantedBy(runs, [...earlier.map(({ updatedAt }) => updatedAt), approval]);
  }

  // errand's own description of its pull request is a report, and its notes say the same in fewer words.
  const shown = subjects.map((subject) =>
    hasMarker(subject.opening.body) ? { ...subject, opening: { ...subject.opening, body: "" } } : subject,
  );
  const task = await describeTask({ subjects: shown, discussion, runs, request });
  const { images, notices } =
    task.imageLinks.length > 0
      ? await (await import("./images.ts")).fetchImages(forge, task.imageLinks)
      : { images: [], notices: [] };
  const hasLeftWork = start.commit !== tip && runs.some(({ marker }) => marker.commit);
  // A report alone does not say that a change is wanted, and reads like a question.
  const isUnasked = !inputs.prompt && request.every(({ body }) => body.trim().toLowerCase() === phrase.toLowerCase());
  const text = [
    task.text,
    isUnasked && "Resolve this in the repository's files. Begin by reading the code.",
    hasLeftWork && `This run begins afresh: earlier runs' changes are here only if ${target} has them.`,
    allowed.length > 0 && `These are now allowed, so go on with the work:\n${allowed.join("\n")}`,
  ];
  const title = visibleCharacters(subjects[0]?.issue.title ?? "");
  return {
    task: { text: text.filter(Boolean).join("\n\n"), title, images },
    allowed,
    taken,
    notices: [...task.notices, ...notices],
  };
}

/** An issue that no event vouches for. A dispatch approves it; otherwise its author or its label must. */
async function readApproved(context: IntakeContext, number: number): Promise<Issue> {
  const { forge, people } = context;
  const issue = await forge.issue(number);
  if (!issue) throw new SetupError(`The input "issue" names #${number}, which this repository does not have.`);
  if (!isDispatch(forge.context)) {
    const objection = issue.state === "open" ? await objectionTo(context, issue) : `#${number} is closed.`;
    if (objection) throw new Skip(objection);
  } else if (!(await people.trustedAmong([issue.user]))(issue.user) && (await isEditedSinceDispatch(forge, issue))) {
    throw new Skip(
      `#${number} changed after the dispatch, and its author is not a writer. Read it, and dispatch again.`,
    );
  }
  return issue;
}

async function objectionTo({ forge, people, repository }: IntakeContext, issue: Issue): Promise<string | undefined> {
  const [objection] = await labelObjections(forge, people, [issue], repository.policy.trigger.label);
  return objection && !(await people.trustedAmong([issue.user]))(issue.user) ? objection : undefined;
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
  return { subjects: objection ? [] : [{ issue, opening: openingOf(issue), isPull: false }], posts };
}
