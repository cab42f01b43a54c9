import { SetupError } from "../errors.ts";
import { openingOf } from "./discussion.ts";
import { Skip } from "./dismissal.ts";
import { earlierRuns } from "./earlier-runs.ts";
import { findLanding } from "./landing.ts";
import { pullsFrom } from "./pulls.ts";
import type { Scene, Work } from "./work.ts";

export async function jobWork(scene: Scene, name: string): Promise<Work> {
  const { client, inputs, survey } = scene;
  const { jobs, file } = survey.policy;
  const job = Object.hasOwn(jobs, name) ? jobs[name] : undefined;
  if (!job) {
    const names = Object.keys(jobs);
    const fix = names.length > 0 ? `Use one of: ${names.join(", ")}.` : 'Add it under "jobs".';
    throw new SetupError(`The input "job" names "${name}", which ${file} does not have. ${fix}`);
  }

  const branch = jobBranch(name);
  const pulls = inputs.deliver === "pr" ? await pullsFrom(client, branch, "all") : [];
  const open = pulls.find(({ state }) => state === "open");
  if (open) throw new Skip(jobIsWaiting(name, open.number));

  const [landing, turnedDown] = await Promise.all([
    findLanding(scene, survey, { branch, afresh: true, ofCheckout: true }),
    earlierRuns(client, pulls.filter((pull) => !pull.merged_at).map(openingOf)),
  ]);
  return {
    task: { text: job.prompt, when: job.when, title: `Run the ${name} job` },
    landing,
    job: name,
    declined: turnedDown.flatMap(({ marker }) => marker.change ?? []),
  };
}

export function jobBranch(name: string): string {
  return `errand/job-${name}`;
}

export function jobIsWaiting(name: string, pullRequest: number): string {
  return `The job "${name}" waits while its pull request, #${pullRequest}, is open.`;
}
