import { SetupError } from "../errors.ts";
import { ignoreWithheld } from "../forge/client.ts";
import type { Forge } from "../forge/forge.ts";
import { digestOfIssue, hasMarker, withoutMarker } from "../forge/marker.ts";
import { isFromFork, type Issue, openingOf, type Post, type Pull } from "../forge/objects.ts";
import { readDescription } from "../report/pull-request.ts";
import { isEditedSinceDispatch, objectionTo } from "./approval.ts";
import { describeFiles, fetchImages } from "./attachments.ts";
import { earlierRuns, grantedBy, inOrder, readPosts, sortOutsiders, trustedPosts } from "./discussion.ts";
import { describeFailedChecks } from "./failed-jobs.ts";
import { closedBy, describeReferences, promptMention } from "./references.ts";
import { gatherRequests, keyOf } from "./requests.ts";
import { describeShownTests } from "./shown-tests.ts";
import { Skip } from "./skip.ts";
import { type BranchChoice, findStart } from "./start.ts";
import { describeTask, GUIDANCE, type Subject } from "./task-text.ts";
import { isAllow, isDispatch, labelAmong, type ThreadRequest, wordsAfter } from "./trigger.ts";
import type { IntakeContext, Origin, StartingPoint, TaskPart, Work } from "./types.ts";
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
    choice.then(({ open }) => (open || !origin.label ? undefined : refuseDuplicate(context, request))),
  ]);
  const subject = { issue, opening: openingOf(issue), isPull };
  const subjects = [...linked.subjects, subject].toSorted((a, b) => Number(a.isPull) - Number(b.isPull));
  const asked = await readTask(
    context,
    request,
    { subjects, posts: inOrder([...own, ...linked.posts]) },
    from,
    (await choice).open,
  );

  const { open } = await choice;
  const closes = isPull ? linked.subjects[0]?.issue.number : issue.number;
  return { ...asked, from, open, closes, approved: isPull ? undefined : digestOfIssue(issue) };
}

async function readTask(
  context: IntakeContext,
  asked: ThreadRequest,
  { subjects, posts }: Thread,
  { start, tip, target }: StartingPoint,
  open: Pull | undefined,
): Promise<Pick<Work, "task" | "allowed" | "notices" | "taken" | "threads">> {
  const { forge, inputs, people, repository } = context;
  const { command, approvedAt } = asked;
  const { phrase } = repository.policy.trigger;
  const approval = approvedAt ? Date.parse(approvedAt) : Infinity;
  const [trusted, runs, prompt] = await Promise.all([
    trustedPosts(people, posts, approval),
    earlierRuns(forge, [...subjects.map(({ opening }) => opening), ...posts]),
    promptMention(context),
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

  // Of errand's own description, the model needs the text and not the report.
  const textOf = (body: string): string => readDescription(withoutMarker(body)).text.join("\n\n");
  const shown = subjects.map((subject) =>
    hasMarker(subject.opening.body)
      ? { ...subject, opening: { ...subject.opening, body: textOf(subject.opening.body) } }
      : subject,
  );
  const writers = [...request, ...discussion];
  const { admitted, withheld } = await sortOutsiders(
    people,
    [...subjects.map(({ opening }) => opening), ...posts],
    writers,
  );
  const task = describeTask(forge, {
    subjects: shown,
    discussion: inOrder([...discussion, ...admitted]),
    admitted,
    runs,
    request,
  });
  const mentions = [...task.shown].map(([post, text]) => ({
    text,
    approvedAt: writers.includes(post) ? post.updatedAt : undefined,
  }));
  const words = [inputs.prompt ?? "", ...request.map(({ body }) => body)].join("\n");
  const known = [...subjects.map(({ issue }) => issue.number), ...(open ? [open.number] : [])];
  const beyondPhrase = words.trim().toLowerCase().replaceAll(phrase.toLowerCase(), "").trim();
  // A request for something else must not end up with failing tests in its change.
  const asksForFix =
    beyondPhrase === "" ||
    /^(please )?(fix|resolve|address)( (it|this|these|them|all|the (bugs?|findings?|issue|review)))?( please)?\W*$/.test(
      beyondPhrase,
    );
  const [{ images, notices }, failing, ...background] = await Promise.all([
    fetchImages(forge, task.imageLinks),
    describeShownTests(forge, posts, { request, approval }, asksForFix),
    describeFiles(forge, task.links),
    describeReferences(context, [...mentions, prompt], known),
    open
      ? describeFailedChecks(forge, tip ?? open.head.sha, /\b(CI|checks?|builds?|fail\w*|red)\b/i.test(words))
      : { text: "", notices: [] },
    describeWithheld(withheld),
  ]);

  const threads = request.flatMap(({ thread, place }) =>
    place ? { id: place.first, pull: thread, path: place.path, line: place.line } : [],
  );
  const distinct = [...new Map(threads.map((thread) => [thread.id, thread])).values()];
  const hasLeftWork = start.commit !== tip && runs.some(({ marker }) => marker.commit);
  const text = [
    task.text,
    ...background.map((part) => part.text),
    failing.text,
    guidanceFor(subjects, request, beyondPhrase),
    hasLeftWork && `This run begins afresh: earlier runs' changes are here only if ${target} has them.`,
    allowed.length > 0 && `These are now allowed, so go on with the work:\n${allowed.join("\n")}`,
  ];
  const title = visibleCharacters(subjects[0]?.issue.title ?? "");
  // What an earlier run said holds as long as its work is on the branch.
  const earlier = start.commit === tip ? runs.findLast(({ marker }) => marker.commit)?.marker : undefined;
  const isBug = subjects.some(({ issue, isPull }) => !isPull && isBugReport(issue));
  const claim = { isBug, kind: earlier?.kind, changedTests: earlier?.changedTests };
  return {
    task: {
      text: text.filter(Boolean).join("\n\n"),
      title,
      images,
      claim,
      tests: failing.tests,
      threads: distinct.map(({ id }) => id),
    },
    allowed,
    taken,
    threads: distinct,
    notices: [...task.notices, ...notices, ...background.flatMap((part) => part.notices)],
  };
}

/** `words` are what was asked, beyond the phrase. A report alone does not say that a change is wanted. */
function guidanceFor(subjects: Subject[], request: Post[], words: string): string | undefined {
  if (request.some(({ kind }) => kind === "review" || kind === "review_comment")) return GUIDANCE.review;
  if (words) return /\?|^(explain|why|how|what|where)\b/.test(words) ? GUIDANCE.question : undefined;
  const isQuestion = subjects.some(
    ({ issue }) => labelAmong(issue.labels, "question") || issue.title.trim().endsWith("?"),
  );
  return isQuestion ? `${GUIDANCE.question} Otherwise: ${GUIDANCE.issue}` : GUIDANCE.issue;
}

function describeWithheld(withheld: Post[]): TaskPart {
  if (withheld.length === 0) return { text: "", notices: [] };
  const replies =
    withheld.length === 1
      ? "1 reply by someone who is not a writer"
      : `${withheld.length} replies by people who are not writers`;
  return {
    text: `You were not shown ${replies}. If you lack something that the reporter may have said there, ask for it.`,
    notices: [`The model did not get ${replies}. To admit a reply, quote it or link to it in your next request.`],
  };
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

/** Projects write the label as `bug`, `type: bug`, `kind/bug`, `C-bug` or with an emoji. */
function isBugReport({ labels, type }: Issue): boolean {
  return [...(labels ?? []), ...(type ? [type] : [])].some(({ name }) =>
    /^\W*((type|kind|category|issue|[a-z])\W+)?bug(\W+report)?\W*$/i.test(name.replace(/:\w+:/g, "")),
  );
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
