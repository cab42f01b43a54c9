import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { messageOf } from "../errors.ts";
import { statusOf } from "../forge/client.ts";
import type { Forge } from "../forge/forge.ts";
import type { WorkflowJob, WorkflowRun } from "../forge/objects.ts";
import { createCondenser } from "../sandbox/output/condenser.ts";
import { Skip } from "./skip.ts";
import { visibleCharacters } from "./visible.ts";

const MAX_JOBS = 4;
const STEP_CHARACTERS = 6000;
const MAX_STEPS = 2;
const TIMESTAMP = /^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;

/** The failing part of each failed job's log. */
export async function describeFailedJobs(forge: Forge, run: WorkflowRun): Promise<{ text: string; notices: string[] }> {
  const jobs = await forge.jobs(run.id);
  const failed = jobs.filter(hasFailed);
  // A job that runs out of time is reported as cancelled.
  const suspects = failed.length > 0 ? failed : jobs.filter(({ conclusion }) => conclusion === "cancelled");
  if (suspects.length === 0) throw new Skip("No job of that run failed, so there is no log to work from.");

  // The legs of a matrix mostly fail alike, so each job's first leg goes before any second one.
  const firsts = new Map(suspects.toReversed().map((job) => [job.name.replace(/ \(.*/, ""), job]));
  const ranked = [...new Set([...suspects.filter((job) => [...firsts.values()].includes(job)), ...suspects])];
  const notices: string[] = [];
  const logs = await Promise.all(ranked.slice(0, MAX_JOBS).map((job) => readFailure(forge, job, notices)));

  const parts = logs.map((log, index) => {
    const { name, steps } = ranked[index] as WorkflowJob;
    const step = steps?.find(hasFailed)?.name;
    const heading = `## Job "${name}"${step ? `, step "${step}"` : ""}`;
    if (log === undefined) return `${heading}\nIts log is not available.`;
    return logs.indexOf(log) < index ? `${heading}\nIt failed in the same way.` : `${heading}\n${fenced(log)}`;
  });
  const others = ranked.slice(MAX_JOBS, MAX_JOBS + 20).map(({ name }) => name);
  if (others.length > 0) parts.push(`Also failed: ${others.join("; ")}`);
  return { text: visibleCharacters(parts.join("\n\n")), notices };
}

function hasFailed({ conclusion }: { conclusion: string | null }): boolean {
  return conclusion === "failure" || conclusion === "timed_out";
}

async function readFailure(forge: Forge, { id, name }: WorkflowJob, notices: string[]): Promise<string | undefined> {
  try {
    return await failingSteps(Readable.from(await forge.jobLog(id)));
  } catch (error) {
    if (forge.signal.aborted || statusOf(error) === 403) throw error;
    notices.push(`The log of the job "${name}" could not be read: ${messageOf(error)}`);
    return undefined;
  }
}

/** Streams a log of any size, and keeps the steps that report an error, or else the last one. */
async function failingSteps(log: Readable): Promise<string> {
  const kept: string[] = [];
  let step = { command: "", output: createCondenser(STEP_CHARACTERS), failed: false };
  let inPreamble = false;
  const written = (): string => `${step.command}${step.output.finish().text}`.trim();

  for await (const stamped of createInterface({ input: log, crlfDelay: Infinity })) {
    const line = stamped.replace(TIMESTAMP, "");
    if (line === "Post job cleanup.") break;
    if (line.startsWith("##[group]Run ")) {
      if (step.failed) kept.push(written());
      const command = `$ ${line.slice("##[group]Run ".length, 500)}\n`;
      step = { command, output: createCondenser(STEP_CHARACTERS), failed: false };
      // The group repeats the script, and lists the step's variables.
      inPreamble = true;
    } else if (line.startsWith("##[endgroup]")) {
      inPreamble = false;
    } else if (!inPreamble) {
      step.failed ||= line.startsWith("##[error]");
      step.output.write(
        Buffer.from(`${line.replace(/^##\[(\w+)\]/, (_, kind) => (kind === "group" ? "" : `${kind}: `))}\n`),
      );
    }
  }
  log.destroy();
  if (step.failed || kept.length === 0) kept.push(written());
  return kept.slice(0, MAX_STEPS).join("\n\n");
}

function fenced(text: string): string {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
