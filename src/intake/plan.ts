import { SetupError } from "../errors.ts";
import type { Forge } from "../forge/forge.ts";
import type { Issue } from "../forge/objects.ts";
import type { Policy } from "../policy/types.ts";
import { labelObjections } from "./approval.ts";
import { jobBranch, jobIsWaiting } from "./job.ts";
import { lookUpPeople } from "./people.ts";
import { readRepository } from "./repository.ts";
import { labelAmong } from "./trigger.ts";
import type { IntakeOptions } from "./types.ts";

/** GitHub refuses a larger matrix. */
const MAX_ENTRIES = 256;
/** Shares are whole hundredths of a cent, rounded down, so that they never add up to more than the budget. */
const UNITS_PER_DOLLAR = 10_000;

export interface Plan {
  include: (({ issue: number } | { job: string }) & { max_cost: number })[];
  /** What is waiting but not listed, one sentence each. */
  notices: string[];
}

/** Lists the labelled issues, oldest first, and the jobs, and shares a budget out over them. */
export async function planWork(options: IntakeOptions, budgetOf: (policy: Policy) => number): Promise<Plan> {
  const { forge } = options;
  const peopleWith = lookUpPeople(forge);
  const { policy, policyFault, branches } = await readRepository(options);
  const people = peopleWith(policy.trigger.bots);
  await people.requireStarter();
  if (policyFault) throw policyFault;
  const budget = budgetOf(policy);

  const names = Object.keys(policy.jobs);
  const [waiting, pulls] = await Promise.all([
    labelledIssues(forge, policy.trigger.label),
    names.some((name) => branches.has(jobBranch(name))) ? forge.pulls("open") : [],
  ]);
  const notices: string[] = [];
  const jobs = names.filter((name) => {
    const pullRequest = pulls.find((pull) => forge.branchOf(pull) === jobBranch(name))?.number;
    if (pullRequest !== undefined) notices.push(jobIsWaiting(name, pullRequest));
    return pullRequest === undefined;
  });
  const unlisted = jobs.splice(MAX_ENTRIES).length;

  // Only as many issues are looked into as can still be listed.
  const issues: number[] = [];
  while (waiting.length > 0 && issues.length + jobs.length < MAX_ENTRIES) {
    const room = MAX_ENTRIES - jobs.length - issues.length;
    const batch = waiting.splice(0, Math.max(room, 20));
    const objections = await labelObjections(forge, people, batch, policy.trigger.label);
    notices.push(...objections.filter((objection) => objection !== undefined));
    const approved = batch.filter((_, index) => objections[index] === undefined);
    waiting.unshift(...approved.splice(room));
    issues.push(...approved.map(({ number }) => number));
  }
  if (waiting.length + unlisted > 0) {
    notices.push(`${waiting.length + unlisted} more wait for the next plan, because a matrix holds ${MAX_ENTRIES}.`);
  }

  const entries = [...issues.map((issue) => ({ issue })), ...jobs.map((job) => ({ job }))];
  const max_cost = Math.floor(Math.round(budget * UNITS_PER_DOLLAR) / entries.length) / UNITS_PER_DOLLAR;
  if (max_cost === 0)
    throw new SetupError(`$${budget} cannot be shared over ${entries.length} runs. Raise "max_cost".`);
  return { include: entries.map((entry) => ({ ...entry, max_cost })), notices };
}

async function labelledIssues(forge: Forge, label: string): Promise<Issue[]> {
  const issues = await forge.openIssues(label);
  const byNumber = new Map(issues.map((issue) => [issue.number, issue]));
  return [...byNumber.values()]
    .filter((issue) => !issue.pull_request && labelAmong(issue.labels, label))
    .toSorted((a, b) => a.number - b.number);
}
