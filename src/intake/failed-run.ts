import { type Pull, type WorkflowRun, openingOf } from "../forge/objects.ts";
import { earlierRuns } from "./discussion.ts";
import { describeFailedJobs } from "./failed-jobs.ts";
import { Skip } from "./skip.ts";
import { areOwnCommits, findStart } from "./start.ts";
import { GUIDANCE } from "./task-text.ts";
import type { IntakeContext, Origin, Work } from "./types.ts";

/** One try at fixing a failed build. It adds the pull request to `origin` once the try is due. */
export async function failedRunWork(context: IntakeContext, run: WorkflowRun, origin: Origin): Promise<Work> {
  const { forge, remote, repository } = context;
  const { head_sha: commit, conclusion } = run;
  const failed = run.head_branch ?? "";
  const short = commit.slice(0, 7);
  if (conclusion !== "failure" && conclusion !== "timed_out") throw new Skip("The workflow run did not fail.");
  if (run.event === "workflow_run") throw new Skip("The run that failed was itself started by another run.");
  if (repository.branches.get(failed) !== commit) throw new Skip(`${short} is not the newest commit of a branch.`);

  const [[open]] = await Promise.all([
    failed === repository.defaultBranch ? [] : forge.pulls("open", failed),
    remote.fetch([commit], forge.signal),
  ]);
  if (await areOwnCommits(remote.repo, ["-1", commit])) throw new Skip(`${short} is errand's own commit.`);
  const branch = open ? failed : `errand/ci-${short}`;
  await (open ? refuseSecondTry(context, open, commit) : refuseSecondBranch(context, run, branch));
  origin.thread = open?.number;

  const [from, { text: jobs, notices }] = await Promise.all([
    findStart(context, { branch, open, target: failed }),
    describeFailedJobs(forge, run),
  ]);
  const text = [`The workflow "${run.name}" failed on ${failed}. ${GUIDANCE.failedBuild}`, jobs];
  return {
    task: { text: text.join("\n\n"), title: `Fix the failing ${run.name} workflow`, claim: { mustPass: true } },
    from,
    open,
    fixing: commit,
    notices,
  };
}

async function refuseSecondTry({ forge }: IntakeContext, pull: Pull, commit: string): Promise<void> {
  const runs = await earlierRuns(forge, [openingOf(pull), ...(await forge.comments(pull.number))]);
  // With a personal token, a signed commit bears that person's name.
  if (runs.some(({ marker }) => marker.commit === commit))
    throw new Skip(`${commit.slice(0, 7)} is errand's own commit.`);
  // A person who reruns errand's own job is asking for another try.
  if (forge.context.runAttempt === 1 && runs.some(({ marker }) => marker.tried === commit)) throw tried(commit);
}

/** Without a pull request to comment on, a try leaves only its branch and its own pull request. */
async function refuseSecondBranch(
  { forge, repository }: IntakeContext,
  run: WorkflowRun,
  branch: string,
): Promise<void> {
  if (run.head_branch?.startsWith("errand/")) throw new Skip(`${run.head_branch} has no open pull request.`);
  const isRepeat = (run.run_attempt ?? 1) > 1 && forge.context.runAttempt === 1;
  if (isRepeat || repository.branches.has(branch) || (await forge.pulls("all", branch)).length > 0)
    throw tried(run.head_sha);
}

function tried(commit: string): Skip {
  return new Skip(`${commit.slice(0, 7)} has had its one try.`);
}
