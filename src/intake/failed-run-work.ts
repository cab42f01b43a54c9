import { areOwnCommits } from "./commits.ts";
import { openingOf, readComments } from "./discussion.ts";
import { Skip } from "./dismissal.ts";
import { earlierRuns } from "./earlier-runs.ts";
import { describeFailedJobs } from "./failed-jobs.ts";
import { findLanding } from "./landing.ts";
import type { Pull, WorkflowRun } from "./payload.ts";
import { pullsFrom } from "./pulls.ts";
import type { Origin } from "../forge/types.ts";
import type { Scene, Work } from "./work.ts";

/** One try at fixing a failed build. It adds the pull request to `origin` once the try is due. */
export async function failedRunWork(scene: Scene, run: WorkflowRun, origin: Origin): Promise<Work> {
  const { client, remote, survey } = scene;
  const { head_sha: commit, conclusion } = run;
  const failed = run.head_branch ?? "";
  const short = commit.slice(0, 7);
  if (conclusion !== "failure" && conclusion !== "timed_out") throw new Skip("The workflow run did not fail.");
  if (run.event === "workflow_run") throw new Skip("The run that failed was itself started by another run.");
  if (survey.branches.get(failed) !== commit) throw new Skip(`${short} is not the newest commit of a branch.`);

  const [[open]] = await Promise.all([
    failed === survey.defaultBranch ? [] : pullsFrom(client, failed, "open"),
    remote.fetch([commit], client.signal),
  ]);
  if (await areOwnCommits(remote.repo, ["-1", commit])) throw new Skip(`${short} is errand's own commit.`);
  const branch = open ? failed : `errand/ci-${short}`;
  await (open ? refuseSecondTry(scene, open, commit) : refuseSecondBranch(scene, run, branch));
  origin.thread = open?.number;

  const [landing, { text: jobs, notices }] = await Promise.all([
    findLanding(scene, survey, { branch, open, target: failed }),
    describeFailedJobs(scene, run),
  ]);
  const text = [
    `The workflow "${run.name}" failed on ${failed}. Find the cause and fix it. If the cause is not in this repository's files, change nothing and say so.`,
    jobs,
  ];
  return {
    task: { text: text.join("\n\n"), title: `Fix the failing ${run.name} workflow` },
    landing,
    open,
    fixing: commit,
    notices,
  };
}

async function refuseSecondTry({ client }: Scene, pull: Pull, commit: string): Promise<void> {
  const runs = await earlierRuns(client, [openingOf(pull), ...(await readComments(client, pull.number))]);
  // With a personal token, a signed commit bears that person's name.
  if (runs.some(({ marker }) => marker.commit === commit))
    throw new Skip(`${commit.slice(0, 7)} is errand's own commit.`);
  // A person who reruns errand's own job is asking for another try.
  if (client.context.runAttempt === 1 && runs.some(({ marker }) => marker.tried === commit)) throw tried(commit);
}

/** Without a pull request to comment on, a try leaves only its branch and its own pull request. */
async function refuseSecondBranch({ client, survey }: Scene, run: WorkflowRun, branch: string): Promise<void> {
  if (run.head_branch?.startsWith("errand/")) throw new Skip(`${run.head_branch} has no open pull request.`);
  const isRepeat = (run.run_attempt ?? 1) > 1 && client.context.runAttempt === 1;
  if (isRepeat || survey.branches.has(branch) || (await pullsFrom(client, branch, "all")).length > 0)
    throw tried(run.head_sha);
}

function tried(commit: string): Skip {
  return new Skip(`${commit.slice(0, 7)} has had its one try.`);
}
