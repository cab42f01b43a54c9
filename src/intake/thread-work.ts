import { SetupError } from "../errors.ts";
import { statusOf } from "../forge/client.ts";
import { hasMarker } from "../forge/marker.ts";
import type { GitHubClient, Origin } from "../forge/types.ts";
import { isEditedSinceDispatch, labelObjections } from "./approval.ts";
import { type Remark, inOrder, openingOf, readRemarks, trustedRemarks } from "./discussion.ts";
import { Skip } from "./dismissal.ts";
import { earlierRuns, grantedBy } from "./earlier-runs.ts";
import { type Destination, type Landing, findLanding } from "./landing.ts";
import type { Issue, Pull } from "./payload.ts";
import { isFromFork, pullsFrom } from "./pulls.ts";
import { gatherRequests, keyOf } from "./requests.ts";
import { type Subject, tellStory } from "./task-text.ts";
import { type ThreadRequest, isAllow, isDispatch, labelAmong, wordsAfter } from "./trigger.ts";
import { visibleCharacters } from "./visible.ts";
import type { Scene, Work } from "./work.ts";

interface Thread {
  subjects: Subject[];
  remarks: Remark[];
}

/** Work on an issue or a pull request. It adds the label to `origin` once it knows of one. */
export async function threadWork(scene: Scene, request: ThreadRequest, origin: Origin): Promise<Work> {
  const { client, survey } = scene;
  const issue = request.approved ?? (await readApproved(scene, request.number));
  origin.label ??= labelAmong(issue.labels, survey.policy.trigger.label);
  if (request.needsLabel && !origin.label) throw new Skip(`#${issue.number} has lost its label since the event.`);
  const isPull = "head" in issue || Boolean(issue.pull_request);

  const destination = isPull ? pullDestination(client, issue.number) : issueDestination(scene, issue.number);
  const [landing, own, linked] = await Promise.all([
    destination.then((found) => findLanding(scene, survey, found)),
    readRemarks(client, issue.number, isPull),
    destination.then((found) => (isPull ? linkedIssue(scene, found.branch) : linkedPull(client, found.open))),
  ]);
  const subject = { issue, opening: openingOf(issue), isPull };
  const subjects = [...linked.subjects, subject].toSorted((a, b) => Number(a.isPull) - Number(b.isPull));
  const told = await tell(scene, request, { subjects, remarks: inOrder([...own, ...linked.remarks]) }, landing);

  return { ...told, landing, open: (await destination).open, closes: isPull ? undefined : issue.number };
}

async function tell(
  { client, inputs, people, survey }: Scene,
  asked: ThreadRequest,
  { subjects, remarks }: Thread,
  { start, tip, target }: Landing,
): Promise<Pick<Work, "task" | "allowed" | "notices" | "taken">> {
  const { command, approvedAt } = asked;
  const { phrase } = survey.policy.trigger;
  const approval = approvedAt ? Date.parse(approvedAt) : Infinity;
  const [trusted, runs] = await Promise.all([
    trustedRemarks(people, remarks, approval),
    earlierRuns(client, [...subjects.map(({ opening }) => opening), ...remarks]),
  ]);
  const isRerun = client.context.runAttempt > 1;
  const { request, taken } = gatherRequests(asked, { phrase, trusted, runs, approval, isRerun });
  const requested = new Set(request.map(keyOf));
  const discussion = trusted.filter(
    (remark) =>
      !requested.has(keyOf(remark)) &&
      // A later request has a run of its own.
      !(remark.createdAt > approval && wordsAfter(phrase, remark.body) !== undefined),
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
  const story = await tellStory({ subjects: shown, discussion, runs, request });
  const { images, notices } =
    story.pictures.length > 0
      ? await (await import("./images.ts")).fetchImages(client, story.pictures)
      : { images: [], notices: [] };
  const hasLeftWork = start.commit !== tip && runs.some(({ marker }) => marker.commit);
  // A report alone does not say that a change is wanted, and reads like a question.
  const isUnasked = !inputs.prompt && request.every(({ body }) => body.trim().toLowerCase() === phrase.toLowerCase());
  const text = [
    story.text,
    isUnasked && "Resolve this in the repository's files. Begin by reading the code.",
    hasLeftWork && `This run begins afresh: earlier runs' changes are here only if ${target} has them.`,
    allowed.length > 0 && `These are now allowed, so go on with the work:\n${allowed.join("\n")}`,
  ];
  const title = visibleCharacters(subjects[0]?.issue.title ?? "");
  return {
    task: { text: text.filter(Boolean).join("\n\n"), title, images },
    allowed,
    taken,
    notices: [...story.notices, ...notices],
  };
}

/** An issue that no event vouches for. A dispatch approves it; otherwise its author or its label must. */
async function readApproved(scene: Scene, number: number): Promise<Issue> {
  const { client, people } = scene;
  const issue = await readIssue(client, number);
  if (!issue) throw new SetupError(`The input "issue" names #${number}, which this repository does not have.`);
  if (!isDispatch(client.context)) {
    const objection = issue.state === "open" ? await objectionTo(scene, issue) : `#${number} is closed.`;
    if (objection) throw new Skip(objection);
  } else if (!(await people.trustedAmong([issue.user]))(issue.user) && (await isEditedSinceDispatch(client, issue))) {
    throw new Skip(
      `#${number} changed after the dispatch, and its author is not a writer. Read it, and dispatch again.`,
    );
  }
  return issue;
}

async function objectionTo({ client, people, survey }: Scene, issue: Issue): Promise<string | undefined> {
  const [objection] = await labelObjections(client, people, [issue], survey.policy.trigger.label);
  return objection && !(await people.trustedAmong([issue.user]))(issue.user) ? objection : undefined;
}

async function readIssue({ octokit, repo }: GitHubClient, issue_number: number): Promise<Issue | undefined> {
  try {
    const issue = (await octokit.rest.issues.get({ ...repo, issue_number })).data;
    // A transferred issue redirects to another repository, under another number.
    return issue.number === issue_number ? (issue as Issue) : undefined;
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 410) return undefined;
    throw error;
  }
}

async function pullDestination({ octokit, repo }: GitHubClient, pull_number: number): Promise<Destination> {
  const pull = (await octokit.rest.pulls.get({ ...repo, pull_number })).data as Pull;
  if (isFromFork(pull)) {
    throw new Skip(
      `#${pull_number} comes from a fork, and errand works only on this repository's branches. Push its commits to one, and ask there.`,
      { answer: true },
    );
  }
  if (pull.state !== "open")
    throw new Skip(`#${pull_number} is closed. Reopen it, or ask on an issue.`, { answer: true });
  return { branch: pull.head.ref, open: pull };
}

async function issueDestination({ client, survey }: Scene, number: number): Promise<Destination> {
  const branch = `errand/issue-${number}`;
  const tip = survey.branches.get(branch);
  const pulls = tip ? await pullsFrom(client, branch, "all") : [];
  const open = pulls.find(({ state }) => state === "open");
  return { branch, open, afresh: !open && pulls.some(({ head }) => head.sha === tip) };
}

/** What was said on the issue's pull request belongs to the same task. */
async function linkedPull(client: GitHubClient, pull: Pull | undefined): Promise<Thread> {
  return { subjects: [], remarks: pull ? await readRemarks(client, pull.number, true) : [] };
}

/** The issue behind one of errand's branches. A command on the pull request does not approve a later edit of it. */
async function linkedIssue(scene: Scene, branch: string): Promise<Thread> {
  const number = Number(/^errand\/issue-(\d+)$/.exec(branch)?.[1]);
  const issue = number ? await readIssue(scene.client, number) : undefined;
  if (!issue) return { subjects: [], remarks: [] };
  const [objection, remarks] = await Promise.all([objectionTo(scene, issue), readRemarks(scene.client, number, false)]);
  return { subjects: objection ? [] : [{ issue, opening: openingOf(issue), isPull: false }], remarks };
}
