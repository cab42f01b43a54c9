import { SetupError } from "../errors.ts";
import { budget, duration, type Quantity, readQuantity } from "./quantities.ts";
import type { WrittenPolicy } from "./schema.ts";
import { quote, suggest } from "./suggest.ts";
import type { Job, Policy } from "./types.ts";

/** The job's settings go over the policy's, and the caller's inputs over both. An empty input is no input. */
export function withOverrides(policy: Policy, inputs: { job?: string; timeout?: string; maxCost?: string }): Policy {
  const job = inputs.job ? jobNamed(policy, inputs.job) : undefined;
  const limits = {
    timeout: readInput("timeout", inputs.timeout, duration),
    cost: readInput("max_cost", inputs.maxCost, budget),
  };
  const forJob = { checks: job?.checks, setup: job?.setup, network: job?.network, limits: job?.limits };
  return overlay(overlay(policy, forJob), { limits });
}

/** Sections are merged key by key; a list replaces the list below it. */
export function overlay(policy: Policy, written: WrittenPolicy): Policy {
  return merge(policy, written) as Policy;
}

function merge(below: unknown, above: unknown): unknown {
  if (typeof above !== "object" || above === null || Array.isArray(above)) return above;
  const merged = new Map(Object.entries(below ?? {}));
  for (const [name, value] of Object.entries(above)) {
    if (value !== undefined) merged.set(name, merge(merged.get(name), value));
  }
  return Object.fromEntries(merged);
}

function jobNamed({ jobs, file }: Policy, name: string): Job | undefined {
  const names = Object.keys(jobs);
  if (names.includes(name)) return jobs[name];
  const fix = names.length > 0 ? suggest(name, names) : 'Add it under "jobs".';
  throw new SetupError(`${file} has no job ${quote(name)}. ${fix}`);
}

function readInput(name: string, text: string | undefined, quantity: Quantity<number>): number | undefined {
  return text?.trim() ? readQuantity(`The input "${name}"`, text, quantity) : undefined;
}
