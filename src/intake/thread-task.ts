import { hasMarker, withoutMarker } from "../forge/marker.ts";
import type { Issue, Post, Pull } from "../forge/objects.ts";
import { readDescription } from "../report/pull-request.ts";
import { describeFiles, fetchImages } from "./attachments.ts";
import { earlierRuns, grantedBy, inOrder, keyOf, sortOutsiders, trustedPosts } from "./discussion.ts";
import { describeFailedChecks } from "./failed-jobs.ts";
import { describeReferences, promptMention } from "./references.ts";
import { gatherRequests } from "./requests.ts";
import { describeShownTests } from "./shown-tests.ts";
import { Skip } from "./skip.ts";
import { describeTask, GUIDANCE, type Subject } from "./task-text.ts";
import { approvalTime, isAllow, labelAmong, type ThreadRequest, wordsAfter } from "./trigger.ts";
import type { IntakeContext, StartingPoint, TaskPart, Work } from "./types.ts";
import { visibleCharacters } from "./visible.ts";

export interface Thread {
  subjects: Subject[];
  posts: Post[];
}

/** Words the task from the thread's posts, its attachments, the issues that it names and its failing checks. */
export async function readTask(
  context: IntakeContext,
  asked: ThreadRequest,
  { subjects, posts }: Thread,
  { start, tip, target }: StartingPoint,
  open: Pull | undefined,
): Promise<Pick<Work, "task" | "allowed" | "notices" | "taken" | "threads">> {
  const { forge, inputs, people, repository } = context;
  const { command } = asked;
  const { phrase } = repository.policy.trigger;
  const approval = approvalTime(asked);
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
  // What an earlier run said holds as long as its work is on the branch.
  const earlier = start.commit === tip ? runs.findLast(({ marker }) => marker.commit)?.marker : undefined;
  const isUnproved = hasMarker(open?.body) && earlier !== undefined && earlier.conclusion !== "verified";
  const hasLeftWork = start.commit !== tip && runs.some(({ marker }) => marker.commit);
  const text = [
    task.text,
    ...background.map((part) => part.text),
    failing.text,
    guidanceFor(subjects, request, beyondPhrase),
    hasLeftWork && `This run begins afresh: earlier runs' changes are here only if ${target} has them.`,
    isUnproved && "This branch is not verified yet. If it needs no edit, finish with done, and errand checks it again.",
    allowed.length > 0 && `These are now allowed, so go on with the work:\n${allowed.join("\n")}`,
  ];
  const title = visibleCharacters(subjects[0]?.issue.title ?? "");
  const isBug = subjects.some(({ issue, isPull }) => !isPull && isBugReport(issue));
  const claim = { isBug, kind: earlier?.kind, changedTests: earlier?.changedTests };
  return {
    task: {
      text: text.filter(Boolean).join("\n\n"),
      title,
      images,
      claim,
      isUnproved,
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

/** Projects write the label as `bug`, `type: bug`, `kind/bug`, `C-bug` or with an emoji. */
function isBugReport({ labels, type }: Issue): boolean {
  return [...(labels ?? []), ...(type ? [type] : [])].some(({ name }) =>
    /^\W*((type|kind|category|issue|[a-z])\W+)?bug(\W+report)?\W*$/i.test(name.replace(/:\w+:/g, "")),
  );
}
