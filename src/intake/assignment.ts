import type { Task } from "../run/types.ts";
import { areOwnCommits } from "./commits.ts";
import { Skip, dismissalFor } from "./dismissal.ts";
import { jobWork } from "./job-work.ts";
import { requirePushRight } from "./landing.ts";
import type { Pull } from "./payload.ts";
import { knowPeople } from "./people.ts";
import { promptWork } from "./prompt-work.ts";
import { isFromFork } from "./pulls.ts";
import { surveyRepository } from "./survey.ts";
import { threadWork } from "./thread-work.ts";
import { type Request, originOf, readRequest, watchedRun } from "./trigger.ts";
import type { Scene, Work } from "./work.ts";
import { hasMarker } from "../forge/marker.ts";
import type { Assignment, Dismissal, Intake, Origin, PullRequest } from "../forge/types.ts";

/** Turns the event into work, or says why there is none. It only reads, and never rejects. */
export async function assign(intake: Intake): Promise<Assignment | Dismissal> {
  const origin: Origin = {};
  try {
    const peopleWith = knowPeople(intake.client);
    const survey = await surveyRepository(intake);
    const { policy, trusted } = survey;
    const scene: Scene = { ...intake, survey, people: peopleWith(policy.trigger.bots) };

    const request = await requestIn(scene);
    if (!survey.policyFault) intake.onRequest?.(policy);
    // Awaited last, because a reason to skip outranks a missing right: a fork's token may never push.
    const delivers = intake.inputs.deliver === "pr";
    const extras = Promise.all([delivers ? survey.readTemplate() : undefined, delivers && requirePushRight(intake)]);
    extras.catch(() => {});

    await scene.people.requireStarter();
    await refuseUnsafeEvent(scene, request);
    if (request.kind === "thread") Object.assign(origin, originOf(request, policy.trigger.label));
    if (survey.policyFault) throw survey.policyFault;

    const { task, landing, open, notices = [], ...rest } = await workFor(scene, request, origin);
    const [template] = await extras;

    return {
      kind: "assigned",
      origin,
      task: wholeTask(task, intake.inputs.prompt, landing),
      policy,
      trusted,
      ...landing,
      pullRequest: open && summarise(open),
      template,
      declined: [],
      allowed: [],
      ...rest,
      notices: [...landing.notices, ...notices],
    };
  } catch (error) {
    return dismissalFor(error, origin);
  }
}

async function requestIn({ client, inputs, people, survey }: Scene): Promise<Request> {
  try {
    return readRequest(client.context, inputs, survey.policy.trigger);
  } catch (error) {
    // A stranger's event fails no job. A writer's is not passed over when the broken policy may have named its trigger.
    const fault = survey.policyFault ?? error;
    if (!(fault instanceof Skip)) await people.requireStarter();
    throw fault;
  }
}

/** A fork's code must not become a task, and errand's own push must not start errand, whatever the inputs say. */
async function refuseUnsafeEvent({ client, remote }: Scene, request: Request): Promise<void> {
  const { event, payload, sha } = client.context;
  const run = watchedRun(client.context);
  const pull = payload.pull_request;
  if (run && (!run.head_repository || run.head_repository.id !== run.repository?.id)) {
    throw new Skip("The workflow run is of a fork's code.");
  }
  if (pull && isFromFork(pull)) {
    // Work on the pull request itself is declined later, with an answer.
    if (request.kind === "thread" && request.number === pull.number) return;
    throw new Skip(`#${pull.number} comes from a fork.`);
  }
  const isPush = ["opened", "synchronize", "synchronized"].includes(payload.action ?? "");
  const pushed = event === "push" ? sha : isPush ? pull?.head.sha : request.kind !== "failed_run" && run?.head_sha;
  if (!pushed) return;
  await remote.fetch([pushed], client.signal);
  if (await areOwnCommits(remote.repo, ["-1", pushed])) throw new Skip(`${pushed.slice(0, 7)} is errand's own commit.`);
}

async function workFor(scene: Scene, request: Request, origin: Origin): Promise<Work> {
  switch (request.kind) {
    case "thread":
      return threadWork(scene, request, origin);
    case "job":
      return jobWork(scene, request.name);
    case "prompt":
      return promptWork(scene);
    case "failed_run":
      return (await import("./failed-run-work.ts")).failedRunWork(scene, request.run, origin);
  }
}

function wholeTask(task: Task, prompt: string | undefined, { start, target, tip }: Work["landing"]): Task {
  const conflicts = start.merging?.conflicts ?? [];
  const parts = [
    task.text,
    prompt && (task.text ? `## Extra instructions\n\n${prompt}` : prompt),
    start.commit === tip &&
      start.base !== tip &&
      `This branch already holds work: \`git diff ${start.base.slice(0, 12)}\` shows it.`,
    conflicts.length > 0 &&
      `${target} conflicts with this branch, so it has been merged in. Resolve the conflicts, keeping the intent of both sides. A file without markers was deleted, renamed or is binary on one side.\n${conflicts.slice(0, 200).join("\n")}`,
  ];
  return { ...task, text: parts.filter(Boolean).join("\n\n") };
}

function summarise({ number, html_url, node_id = "", title, body, draft = false }: Pull): PullRequest {
  return { number, url: html_url, nodeId: node_id, title, body: body ?? "", draft, own: hasMarker(body) };
}
