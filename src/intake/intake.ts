import { hasMarker } from "../forge/marker.ts";
import { isFromFork, type Pull } from "../forge/objects.ts";
import type { CommitStyle } from "../report/types.ts";
import type { Task } from "../run/types.ts";
import { clip, fenced } from "../text.ts";
import { describeCommitStyle, readCommitStyle } from "./commit-style.ts";
import { failedRunWork } from "./failed-run.ts";
import { jobWork, promptWork } from "./job.ts";
import { lookUpPeople } from "./people.ts";
import { readRepository } from "./repository.ts";
import { findDisplaced } from "./requests.ts";
import { reviewWork } from "./review.ts";
import { resultFor, Skip } from "./skip.ts";
import { areOwnCommits, requirePushRight } from "./start.ts";
import { extraInstructions } from "./task-text.ts";
import { threadWork } from "./thread.ts";
import { triageWork } from "./triage.ts";
import { COMMAND_EVENTS, originOf, readRequest, type Request, type ThreadRequest, watchedRun } from "./trigger.ts";
import type {
  Destination,
  Intake,
  IntakeContext,
  IntakeOptions,
  JobWork,
  Origin,
  ReportingJob,
  StartingPoint,
  Work,
} from "./types.ts";
import { visibleCharacters } from "./visible.ts";

const TEMPLATE_CHARACTERS = 4000;

type ReportingWork = (context: IntakeContext, request: ThreadRequest, origin: Origin) => Promise<JobWork>;

/** Each of these checks who asked, and builds its job's task. */
const REPORTING_WORK: Record<ReportingJob, ReportingWork> = {
  async review(context, request, origin) {
    await context.people.requireStarter();
    await refuseUnsafeEvent(context, request);
    return reviewWork(context, request, origin);
  },
  triage: triageWork,
};

/** Turns the event into an assignment, or says why there is none. It only reads, and never rejects. */
export async function intake(options: IntakeOptions): Promise<Intake> {
  const origin: Origin = {};
  try {
    const peopleWith = lookUpPeople(options.forge);
    const repository = await readRepository(options);
    const { policy, trusted, defaultCommit } = repository;
    const context: IntakeContext = { ...options, repository, people: peopleWith(policy.trigger.bots) };
    const request = await requestOrDisplaced(context);
    const trust = { trusted, defaultCommit, policy };
    if (request.kind === "thread" && request.job) {
      const work = await REPORTING_WORK[request.job](context, request, origin);
      return { origin, assignment: { ...work, ...trust, job: request.job } };
    }
    const { work, destination } = await fixWork(context, request, origin);
    return { origin, assignment: { ...work, ...trust }, destination };
  } catch (error) {
    return { origin: error instanceof Skip && !error.answer ? {} : origin, result: resultFor(error) };
  }
}

/** The task of a fix, and where its change goes. */
async function fixWork(
  context: IntakeContext,
  request: Request,
  origin: Origin,
): Promise<{ work: JobWork; destination: Destination }> {
  const { inputs, repository } = context;
  const { policy, defaultBranch } = repository;
  // Awaited last, because a reason to skip outranks a missing permission: a fork's token may never push.
  const extras = Promise.all(
    inputs.deliver === "pr" ? [repository.readTemplate(), readCommitStyle(context), requirePushRight(context)] : [],
  );
  extras.catch(() => {});
  if (request.kind !== "thread" || !request.isDisplaced) await context.people.requireStarter();
  await refuseUnsafeEvent(context, request);
  if (request.kind === "thread") Object.assign(origin, originOf(request, policy.trigger.label));
  if (repository.policyFault) throw repository.policyFault;

  const { task, from, open, allowed = [], notices = [], ...details } = await workFor(context, request, origin);
  const { start, branch, target, tip } = from;
  const [template, style] = await extras;
  const prompt = request.kind === "prompt" ? undefined : inputs.prompt;
  const whole = { ...wholeTask(task, prompt, from, howToWrite(template, style, open)), isFollowUp: open !== undefined };
  return {
    work: { task: whole, start, defaultBranch, allowed, notices: [...from.notices, ...notices] },
    destination: {
      ...details,
      branch,
      target,
      tip,
      pullRequest: open && summarize(open),
      template,
      style,
      settings: policy.pull_request,
      phrase: policy.trigger.phrase,
    },
  };
}

/** Any comment's run can take the place of a writer's in a concurrency group, so it must not just be skipped. */
async function requestOrDisplaced(context: IntakeContext): Promise<Request> {
  const { forge, inputs, people, repository } = context;
  const isFix = (inputs.mode ?? "run") === "run" && !inputs.job && !inputs.issue && !repository.policyFault;
  if (!isFix || !COMMAND_EVENTS.has(forge.context.event)) return requestIn(context);
  try {
    const request = await requestIn(context);
    await people.requireStarter();
    return request;
  } catch (error) {
    const displaced = error instanceof Skip && (await findDisplaced(context).catch(() => undefined));
    if (displaced) return displaced;
    throw error;
  }
}

async function requestIn({ forge, inputs, people, repository }: IntakeContext): Promise<Request> {
  try {
    return readRequest(forge.context, inputs, repository.policy.trigger);
  } catch (error) {
    // A stranger's event must not fail the job. A writer hears of a broken policy, since it may have named this trigger.
    const fault = repository.policyFault ?? error;
    if (!(fault instanceof Skip)) await people.requireStarter();
    throw fault;
  }
}

/** Work must not start on a fork's code, and errand's own push must not start errand, whatever the inputs say. */
async function refuseUnsafeEvent({ forge, remote }: IntakeContext, request: Request): Promise<void> {
  const { event, payload, sha } = forge.context;
  const run = watchedRun(forge.context);
  const pull = payload.pull_request;
  if (run && (!run.head_repository || run.head_repository.id !== run.repository?.id)) {
    throw new Skip("The workflow run is of a fork's code.");
  }
  if (pull && isFromFork(pull)) {
    // Work on the pull request itself is declined later, with an answer.
    if (request.kind === "thread" && request.number === pull.number) return;
    throw new Skip(`#${pull.number} comes from a fork.`);
  }
  // A job that pushes nothing cannot start itself.
  if (request.kind === "thread" && request.job) return;
  const isPush = ["opened", "synchronize", "synchronized"].includes(payload.action ?? "");
  const pushed = event === "push" ? sha : isPush ? pull?.head.sha : request.kind !== "failed_run" && run?.head_sha;
  if (!pushed) return;
  await remote.fetch([pushed], forge.signal);
  if (await areOwnCommits(remote.repo, ["-1", pushed])) throw new Skip(`${pushed.slice(0, 7)} is errand's own commit.`);
}

async function workFor(context: IntakeContext, request: Request, origin: Origin): Promise<Work> {
  switch (request.kind) {
    case "thread":
      return threadWork(context, request, origin);
    case "job":
      return jobWork(context, request.name);
    case "prompt":
      return promptWork(context);
    case "failed_run":
      return failedRunWork(context, request.run, origin);
  }
}

function wholeTask(
  task: Task,
  prompt: string | undefined,
  { start, target, tip }: StartingPoint,
  writing: string,
): Task {
  const conflicts = start.merging?.conflicts ?? [];
  const parts = [
    task.text,
    extraInstructions(prompt),
    start.commit === tip &&
      start.base !== tip &&
      `This branch already holds work: \`git diff ${start.base.slice(0, 12)}\` shows it.`,
    conflicts.length > 0 &&
      `${target} conflicts with this branch, so it has been merged in. Resolve the conflicts, keeping the intent of both sides. A file without markers was deleted, renamed or is binary on one side.\n${conflicts.slice(0, 200).join("\n")}`,
    writing,
  ];
  return { ...task, text: parts.filter(Boolean).join("\n\n") };
}

/** What the model needs in order to write the title and the description as a contributor would. */
function howToWrite(template: string | undefined, style: CommitStyle | undefined, open: Pull | undefined): string {
  const form = !open && template?.trim() && fenced(clip(visibleCharacters(template).trim(), TEMPLATE_CHARACTERS, 1));
  return [
    style && describeCommitStyle(style),
    form &&
      `If you change anything, write finish's body in this template, with its headings. Leave out what does not apply, and tick no box that speaks for a person.\n${form}`,
    open &&
      (hasMarker(open.body)
        ? "In finish, reply says what this run did, and its first line titles this run's commit. Give title and body only if the pull request's no longer describe the whole branch."
        : "In finish, reply says what this run did, and its first line titles your commit."),
  ]
    .filter(Boolean)
    .join("\n");
}

function summarize({ number, html_url, title, body, draft = false }: Pull): Destination["pullRequest"] {
  return { number, url: html_url, title, body: body ?? "", draft, own: hasMarker(body) };
}
