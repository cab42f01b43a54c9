import { SetupError } from "../errors.ts";
import { type Pull, openingOf } from "../forge/objects.ts";
import { earlierRuns, readPosts } from "./discussion.ts";
import { describeReferences, promptMention } from "./references.ts";
import { Skip } from "./skip.ts";
import { findStart } from "./start.ts";
import { GUIDANCE, describeRuns, lastWordsOfWriters, quoted, section } from "./task-text.ts";
import type { IntakeContext, Work } from "./types.ts";
import { visibleCharacters } from "./visible.ts";

const MAX_EARLIER = 3;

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

  const closed = pulls.filter((pull) => !pull.merged_at);
  const [from, runs, turnedDown, outcomes, references] = await Promise.all([
    findStart(context, { branch, afresh: true, ofCheckout: true }),
    earlierRuns(forge, pulls.slice(0, MAX_EARLIER).map(openingOf)),
    earlierRuns(forge, closed.map(openingOf)),
    Promise.all(
      pulls
        .slice(0, MAX_EARLIER)
        .toReversed()
        .map((pull) => describeOutcome(context, pull)),
    ),
    describeReferences(context, [{ text: job.prompt }], []),
  ]);
  const text = [
    job.prompt,
    references.text,
    describeRuns(runs),
    section("What became of this job's last pull requests", outcomes),
    GUIDANCE.job,
  ];
  return {
    task: {
      text: text.filter(Boolean).join("\n\n"),
      when: job.when,
      title: `Run the ${name} job`,
      claim: { mustPass: true },
    },
    notices: references.notices,
    from,
    job: name,
    declined: turnedDown.flatMap(({ marker }) => marker.change ?? []),
  };
}

/** For a pull request that was closed unmerged, what writers said on it is the reason. */
async function describeOutcome(context: IntakeContext, pull: Pull): Promise<string> {
  const heading = `#${pull.number}, "${visibleCharacters(pull.title)}",`;
  if (pull.merged_at) return `${heading} was merged.`;
  const reasons = quoted(await lastWordsOfWriters(context, await readPosts(context.forge, pull.number, true)));
  return `${heading} was closed unmerged, so do not offer the same again.${reasons && ` Maintainers said:\n${reasons}`}`;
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
  const prompt = await promptMention(context);
  const [from, references] = await Promise.all([
    findStart(context, { branch, open, afresh, ofCheckout: true }),
    describeReferences(context, [prompt], []),
  ]);
  return {
    task: { text: [prompt.text, references.text].filter(Boolean).join("\n\n") },
    from,
    open,
    notices: references.notices,
  };
}
