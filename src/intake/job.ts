import { SetupError } from "../errors.ts";
import { openingOf } from "../forge/objects.ts";
import { earlierRuns } from "./discussion.ts";
import { Skip } from "./skip.ts";
import { findStart } from "./start.ts";
import type { IntakeContext, Work } from "./types.ts";

export async function jobWork(context: IntakeContext, name: string): Promise<Work> {
  const { forge, inputs, repository } = context;
  const { jobs, file } = repository.policy;
  const job = Object.hasOwn(jobs, name) ? jobs[name] : undefined;
  if (!job) {
    const names = Object.keys(jobs);
    const fix = names.length > 0 ? `Use one of: ${names.join(", ")}.` : 'Add it under "jobs".';
    throw new SetupError(`The input "job" names "${name}", which ${file} does not have. ${fix}`);
  }

  const branch = jobBranch(name);
  const pulls = inputs.deliver === "pr" ? await forge.pulls("all", branch) : [];
  const open = pulls.find(({ state }) => state === "open");
  if (open) throw new Skip(jobIsWaiting(name, open.number));

  const [from, turnedDown] = await Promise.all([
    findStart(context, { branch, afresh: true, ofCheckout: true }),
    earlierRuns(forge, pulls.filter((pull) => !pull.merged_at).map(openingOf)),
  ]);
  return {
    task: { text: job.prompt, when: job.when, title: `Run the ${name} job` },
    from,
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

/** Work that only the `prompt` input describes. A rerun has the same id, and so goes on with the same branch. */
export async function promptWork(context: IntakeContext): Promise<Work> {
  const { forge, repository } = context;
  const branch = `errand/task-${forge.context.runId}`;
  const pulls = repository.branches.has(branch) ? await forge.pulls("all", branch) : [];
  const open = pulls.find(({ state }) => state === "open");
  const afresh = !open && pulls.length > 0;
  return { task: { text: "" }, from: await findStart(context, { branch, open, afresh, ofCheckout: true }), open };
}
