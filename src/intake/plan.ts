import { SetupError } from "../errors.ts";
import type { Policy } from "../policy/types.ts";
import type { Dismissal, GitHubClient, Intake, Plan } from "../forge/types.ts";
import { labelObjections } from "./approval.ts";
import { dismissalFor } from "./dismissal.ts";
import { jobBranch, jobIsWaiting } from "./job-work.ts";
import type { Issue } from "./payload.ts";
import { knowPeople } from "./people.ts";
import { branchesUnderReview } from "./pulls.ts";
import { surveyRepository } from "./survey.ts";
import { labelAmong } from "./trigger.ts";

/** GitHub refuses a larger matrix. */
const MOST_ENTRIES = 256;
/** Shares are whole hundredths of a cent, rounded down, so that they never add up to more than the budget. */
const UNITS_PER_DOLLAR = 10_000;

/** Lists the labelled issues, oldest first, and the jobs, and shares a budget out over them. Never rejects. */
export async function planWork(intake: Intake, budgetOf: (policy: Policy) => number): Promise<Plan | Dismissal> {
  try {
    return await plan(intake, budgetOf);
  } catch (error) {
    return dismissalFor(error, {});
  }
}

async function plan(intake: Intake, budgetOf: (policy: Policy) => number): Promise<Plan> {
  const { client } = intake;
  const peopleWith = knowPeople(client);
  const { policy, policyFault, branches } = await surveyRepository(intake);
  const people = peopleWith(policy.trigger.bots);
  await people.requireStarter();
  if (policyFault) throw policyFault;
  const budget = budgetOf(policy);

  const names = Object.keys(policy.jobs);
  const [waiting, underReview] = await Promise.all([
    labelledIssues(client, policy.trigger.label),
    names.some((name) => branches.has(jobBranch(name))) ? branchesUnderReview(client) : new Map<string, number>(),
  ]);
  const notices: string[] = [];
  const jobs = names.filter((name) => {
    const pullRequest = underReview.get(jobBranch(name));
    if (pullRequest !== undefined) notices.push(jobIsWaiting(name, pullRequest));
    return pullRequest === undefined;
  });
  const unlisted = jobs.splice(MOST_ENTRIES).length;

  // Only as many issues are looked into as can still be listed.
  const issues: number[] = [];
  while (waiting.length > 0 && issues.length + jobs.length < MOST_ENTRIES) {
    const room = MOST_ENTRIES - jobs.length - issues.length;
    const batch = waiting.splice(0, Math.max(room, 20));
    const objections = await labelObjections(client, people, batch, policy.trigger.label);
    notices.push(...objections.filter((objection) => objection !== undefined));
    const approved = batch.filter((_, index) => objections[index] === undefined);
    waiting.unshift(...approved.splice(room));
    issues.push(...approved.map(({ number }) => number));
  }
  if (waiting.length + unlisted > 0) {
    notices.push(`${waiting.length + unlisted} more wait for the next plan, because a matrix holds ${MOST_ENTRIES}.`);
  }

  const entries = [...issues.map((issue) => ({ issue })), ...jobs.map((job) => ({ job }))];
  const max_cost = Math.floor(Math.round(budget * UNITS_PER_DOLLAR) / entries.length) / UNITS_PER_DOLLAR;
  if (max_cost === 0)
    throw new SetupError(`$${budget} cannot be shared over ${entries.length} runs. Raise "max_cost".`);
  return { include: entries.map((entry) => ({ ...entry, max_cost })), notices };
}

async function labelledIssues(client: GitHubClient, label: string): Promise<Issue[]> {
  // A comma would be read as two labels, and Gitea ignores a label that it does not know.
  const filter = label.includes(",") ? {} : { labels: label };
  const issues = await client.list<Issue>("GET /repos/{owner}/{repo}/issues", { state: "open", ...filter });
  const byNumber = new Map(issues.map((issue) => [issue.number, issue]));
  return [...byNumber.values()]
    .filter((issue) => !issue.pull_request && labelAmong(issue.labels, label))
    .toSorted((a, b) => a.number - b.number);
}
