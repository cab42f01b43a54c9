import { join } from "node:path";
import type { CommandOptions, CommandResult, Workspace } from "../sandbox/types.ts";
import type { Check, CheckJob, CheckPlan, SetupStep } from "./types.ts";

const MAX_FILE_BYTES = 2 ** 20;
const STEP_OUTPUT = /\$\{\{\s*steps\.([\w-]+)\.outputs\.([\w-]+)\s*\}\}/g;

/** How programs and package managers say that they would have needed the network. */
export const NO_NETWORK =
  /could not resolve host|getaddrinfo (ENOTFOUND|EAI_AGAIN)|name or service not known|: no such host|UnknownHostException|ENOTCACHED|ERR_PNPM_NO_OFFLINE|No matching distribution found|network (connectivity is|was) disabled|(in|using) offline mode|--offline was specified|reading file:\/\/\S+\/cache\/download/i;

/** How they say that a download failed, with a network or without. */
export const CANNOT_DOWNLOAD = new RegExp(
  `${NO_NETWORK.source}|unable to access '|failed to (download|fetch)|could not download|ProxyError|tunneling socket|npm (error|ERR!) (network|40\\d)|The sandbox refused`,
  "i",
);

export interface Limit {
  signal: AbortSignal;
  /** Epoch milliseconds. */
  deadline: number;
}

/** Variables, and folders that go before those on `PATH`. */
export interface Environment {
  env: Record<string, string>;
  path: string[];
}

type Step = Pick<SetupStep | Check, "run" | "cwd" | "env" | "id">;

/** Runs the steps of one CI job in a workspace, and passes on what each writes to `$GITHUB_ENV` and its like. */
export class JobShell {
  readonly workspace: Workspace;
  readonly #given: Environment;
  readonly #timeoutMs: number;

  constructor(workspace: Workspace, given: Environment, timeoutMs: number) {
    this.workspace = workspace;
    this.#given = given;
    this.#timeoutMs = timeoutMs;
  }

  /** What the next step would get, apart from its own variables. */
  async environment(): Promise<Environment> {
    const [env, path] = await Promise.all([this.#read("github-env"), this.#read("github-path")]);
    // The runner refuses this one.
    const { NODE_OPTIONS: _refused, ...variables } = parseVariables(env);
    return {
      env: { ...this.#given.env, ...variables },
      path: [...path.split(/\r?\n/).filter(Boolean).reverse(), ...this.#given.path],
    };
  }

  /** The arguments with which `Workspace.run` runs the step. */
  async commandOf(step: Step, { signal, deadline }: Limit): Promise<[string, CommandOptions]> {
    const env = variablesOf(this.workspace, await this.environment());
    env.GITHUB_OUTPUT = join(this.workspace.temp, outputFile(step.id));
    for (const [name, value] of Object.entries(step.env ?? {})) env[name] = await this.#withOutputs(value);
    const timeoutMs = Math.max(1, Math.min(this.#timeoutMs, deadline - Date.now()));
    return [await this.#withOutputs(step.run), { timeoutMs, signal, env, cwd: step.cwd }];
  }

  /** Gives what went wrong, if anything did. */
  async attempt(step: Step, limit: Limit, name = step.run): Promise<string | undefined> {
    const detail = await this.commandOf(step, limit)
      .then((command) => this.workspace.run(...command))
      .then(failureOf, (error: Error) => error.message);
    return detail === undefined ? undefined : `${inCode(name)} failed${detail && ` (${detail})`}`;
  }

  async #withOutputs(text: string): Promise<string> {
    const outputs = new Map<string, [string, string][]>();
    for (const [, id = ""] of text.matchAll(STEP_OUTPUT))
      outputs.set(id, Object.entries(parseVariables(await this.#read(outputFile(id)))));
    return text.replace(
      STEP_OUTPUT,
      (_, id: string, name: string) =>
        outputs.get(id)?.findLast(([key]) => key.toLowerCase() === name.toLowerCase())?.[1] ?? "",
    );
  }

  async #read(name: string): Promise<string> {
    const entry = await this.workspace.read(join(this.workspace.temp, name), MAX_FILE_BYTES);
    return entry.kind === "file" ? new TextDecoder().decode(entry.bytes) : "";
  }
}

/** A command that is not a step of any job, such as a model's test. */
export function standaloneCheck(kind: Check["kind"], run: string, cwd: string): Check {
  return { role: "check", kind, job: "", name: run, run, cwd, source: "" };
}

export function runsTests({ steps }: CheckJob): boolean {
  return steps.some((step) => step.role === "check" && step.kind === "test");
}

/** The job whose tools serve commands that belong to no job: of those that run tests, the one with the least set-up. */
export function mainJob({ jobs }: CheckPlan): CheckJob | undefined {
  const setupSteps = ({ steps }: CheckJob): number => steps.filter(({ role }) => role === "setup").length;
  return jobs.filter(runsTests).sort((a, b) => setupSteps(a) - setupSteps(b))[0] ?? jobs[0];
}

/** What a step sees in CI, without the secrets. */
export function variablesOf({ root, temp, env: base }: Workspace, { env, path }: Environment): Record<string, string> {
  return {
    GITHUB_ACTIONS: "true",
    GITHUB_EVENT_NAME: "pull_request",
    GITHUB_WORKSPACE: root,
    GITHUB_ENV: join(temp, "github-env"),
    GITHUB_PATH: join(temp, "github-path"),
    GITHUB_OUTPUT: join(temp, outputFile()),
    GITHUB_STEP_SUMMARY: join(temp, "github-step-summary"),
    RUNNER_TEMP: temp,
    RUNNER_OS: process.platform === "darwin" ? "macOS" : "Linux",
    RUNNER_ARCH: process.arch.toUpperCase(),
    ...env,
    PATH: [...new Set(path), env.PATH ?? base.PATH ?? []].flat().join(":"),
  };
}

/** Reads `NAME=value` lines and `NAME<<END` blocks, as the runner does. */
export function parseVariables(text: string): Record<string, string> {
  const variables: Record<string, string> = Object.create(null);
  const lines = text.split(/\r?\n/);
  for (let at = 0; at < lines.length; at++) {
    const [, name, operator, value = ""] = /^([^=]+?)(=|<<)(.*)$/s.exec(lines[at] ?? "") ?? [];
    if (!name) continue;
    const end = operator === "=" ? at : lines.indexOf(value, at + 1);
    if (end < 0) break;
    variables[name] = operator === "=" ? value : lines.slice(at + 1, end).join("\n");
    at = end;
  }
  return variables;
}

export function notesOf({ note, refusedHosts }: CommandResult): string[] {
  const refusals = refusedHosts.map(({ host, mend }) => `The sandbox refused ${host}. To allow it: ${mend}`);
  return note ? [note, ...refusals] : refusals;
}

/** Allows 20 ms, because a timer can fire just before its deadline. */
export function isOver({ signal, deadline }: Limit): boolean {
  return signal.aborted || Date.now() + 20 >= deadline;
}

/** What a script begins with, short enough to name it by. */
export function firstLine(script: string): string {
  const [first = "", ...more] = script.split("\n").filter((line) => line.trim() && !/^\s*(#|set -)/.test(line));
  return first.slice(0, 200) + (more.length > 0 ? " …" : "");
}

/** A command or a path as one short span of Markdown code. */
export function inCode(text: string): string {
  return `\`${firstLine(text).replace(/[`\p{Cc}]/gu, "?")}\``;
}

/** The gist of a failure in one line, or undefined for a success. */
function failureOf(result: CommandResult): string | undefined {
  if (result.ending === "exited" && result.exitCode === 0) return undefined;
  if (result.ending === "timeout") return "it timed out";
  const lines = result.output.text.trim().split("\n");
  const firstError = lines.findIndex((line) => /\berror\b/i.test(line));
  const gist = firstError < 0 ? lines.slice(-2) : lines.slice(firstError, firstError + 2);
  const cause = lines.find((line) => CANNOT_DOWNLOAD.test(line)) ?? gist.join(" ");
  return notesOf(result).join(" ") || cause.trim().slice(0, 300);
}

function outputFile(stepId = ""): string {
  return `github-output-${stepId.toLowerCase().replace(/[^\w-]/g, "_")}`;
}
