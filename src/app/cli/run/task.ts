import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { SetupError, messageOf } from "../../../errors.ts";
import type { Policy } from "../../../policy/types.ts";
import type { Task } from "../../../run/types.ts";

/** What the user typed or piped. With a job, it may be nothing. */
export async function readRequest(words: string[], flags: { prompt?: string; job?: string }): Promise<string> {
  const typed = [words.join(" "), flags.prompt].filter(Boolean).join("\n\n");
  const request = (typed === "-" ? await text(process.stdin) : typed).trim();
  if (request || flags.job) return request;
  throw new SetupError('The task is empty. Say what to do, as in: errand run "Fix the failing date test"');
}

export function taskOf(request: string, policy: Policy, jobName: string | undefined): Task {
  const job = jobName ? policy.jobs[jobName] : undefined;
  return { text: [job?.prompt, request].filter(Boolean).join("\n\n"), when: job?.when };
}

/** `--output-schema` takes the schema itself, as the action does, or a file's name. */
export function readSchemaFlag(value: string | undefined): string | undefined {
  if (!value || /^\s*[{[]/.test(value)) return value;
  try {
    return readFileSync(value, "utf8");
  } catch (error) {
    throw new SetupError(`--output-schema is neither a JSON object nor a file that can be read: ${messageOf(error)}`);
  }
}
