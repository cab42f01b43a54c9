// From a repository's workflows to the jobs that a pull request of errand's would start.
import { posix } from "node:path";
import { messageOf } from "../../errors.ts";
import type { TreeFiles } from "../../git/types.ts";
import { once, type Table, table } from "../documents.ts";
import type { Check, CheckJob, CheckPlan, PlanOptions } from "../types.ts";
import { isErrand } from "./actions.ts";
import { MEASURES_SPEED, NEEDS_DOCKER, NEEDS_NETWORK } from "./commands.ts";
import { scopeOf, triggersOf } from "./events.ts";
import { type Artifact, type Reader, type Step, stringsOf } from "./expand.ts";
import { evaluate, holds, isUnknown, type Scope } from "./expressions.ts";
import { cellsOf, distance, shardOf, versionsAtHand, versionsIn, withoutVersions } from "./matrix.ts";
import { type Document, listOf, readDocument, withLowerKeys, WorkflowError } from "./parse.ts";
import { asSetup, type Cell, readCell } from "./steps.ts";

/** GitHub's limit. */
const MAX_CALL_DEPTH = 10;
/** Steps of all cells that are read for one workflow. */
const MAX_STEPS = 20_000;
const UNSET_INPUTS: Table = { boolean: false, number: 0 };
const REMOTE_WAIT_MS = 10_000;
const OTHER_SYSTEM = "It runs on another system.";
const OTHER_RUNNER = new RegExp(
  `windows|\\bwin|mac|darwin|bsd|gpu|s390|ppc|riscv${process.arch === "arm64" ? "" : "|\\barm|arm64|aarch64"}`,
  "i",
);
const OTHER_TARGET = /"(?!x86_64-unknown-linux-gnu")\w+-(unknown|pc|apple|linux|none|wasi)[\w-]*"/;

interface Walk extends Reader {
  options: PlanOptions;
  versions(): Promise<Record<string, string>>;
  remote(uses: string): Promise<Document | undefined>;
  /** Jobs that the pull request starts, which need no second reading for the push. */
  done: Set<string>;
}

/** A cell that is worth running, under the name that it gets. */
interface NamedCell extends Cell {
  name: string;
  /** Tells cells apart whose commands look alike. */
  shard: string;
  filter?: CheckJob["filter"];
}

export async function readWorkflows(files: TreeFiles, paths: string[], options: PlanOptions): Promise<CheckPlan> {
  const plan: CheckPlan = { jobs: [], skipped: [], notices: [] };
  const document = once(async (path) => {
    const text = await files.read(path);
    return text === undefined ? undefined : readDocument(path, text);
  });
  const versions = once(async () => options.versions ?? versionsAtHand());
  let timeout: Promise<undefined> | undefined;
  const remote = once(async (uses) => {
    const [, owner, repo = "", path = "", ref = ""] = /^([\w.-]+)\/([\w.-]+)\/([^@]+)@(.+)$/.exec(uses) ?? [];
    if (!owner || !options.readRemote) return undefined;
    timeout ??= new Promise((resolve) => setTimeout(resolve, REMOTE_WAIT_MS, undefined).unref());
    const text = await Promise.race([options.readRemote(owner, repo, path, ref).catch(() => undefined), timeout]);
    return text === undefined ? undefined : readDocument(uses, text);
  });

  const read = async (path: string): Promise<{ found: NamedCell[]; notice?: string }> => {
    let steps = 0;
    const spend = (source: string): void => {
      if (++steps > MAX_STEPS) throw new WorkflowError(source, `It expands to more than ${MAX_STEPS} steps`);
    };
    try {
      const workflow = await document(path);
      if (workflow && !workflow.root.on) workflow.validate();
      const triggers = triggersOf(workflow?.root.on, options.branch);
      if (!workflow) return { found: [] };
      const walk = {
        files,
        branch: options.branch,
        options,
        versions: () => versions(""),
        document,
        remote,
        spend,
        done: new Set<string>(),
      };
      const found: NamedCell[] = [];
      for (const { event, filter } of triggers) {
        const cells = await readJobs(workflow, scopeOf(event, options), walk, [path]);
        found.push(...cells.map((cell) => ({ ...cell, filter })));
      }
      return { found };
    } catch (error) {
      const source = error instanceof WorkflowError ? error.source : `${path}:1`;
      const cause = messageOf(error).split("\n")[0]?.slice(0, 200).replace(/\.$/, "");
      return {
        found: [],
        notice: `${source}: ${cause}. ${source.startsWith(`${path}:`) ? "This workflow" : path} was passed over.`,
      };
    }
  };

  const seen = new Set<string>();
  const ids = new Set<string>();
  const results = await Promise.all(paths.map(read));
  for (const [index, { found, notice }] of results.entries()) {
    if (notice) plan.notices.push(notice);
    for (const { filter, ...cell } of found) {
      // The same command after the same set-up is the same check, unless only one of them has a path filter.
      const steps = withoutRepeats(cell.steps, (check, before) => {
        const setup = before.filter((step) => step.role === "setup" && !step.perTree).map(({ run }) => run);
        const key = JSON.stringify([setup, commandOf(check, true), cell.shard]);
        const isRepeat = seen.has(key) || seen.has(key + JSON.stringify(filter));
        seen.add(filter ? key + JSON.stringify(filter) : key);
        return isRepeat;
      });
      if (steps.length + cell.skipped.length === 0) continue;
      let id = ids.has(cell.name) ? `${posix.parse(paths[index] ?? "").name}/${cell.name}` : cell.name;
      for (let count = 2; ids.has(id); count++) id = `${cell.name} ${count}`;
      ids.add(id);
      if (steps.length > 0)
        plan.jobs.push({
          id,
          steps: steps.map((step) => ({ ...step, job: id })),
          toolchains: cell.toolchains,
          ...(filter && { filter }),
        });
      for (const skipped of cell.skipped) {
        if (!seen.has(skipped.source + skipped.name))
          plan.skipped.push({ ...skipped, job: id, ...(filter && { filter }) });
        seen.add(skipped.source + skipped.name);
      }
    }
  }
  return plan;
}

async function readJobs(
  document: Document,
  scope: Scope,
  walk: Walk,
  callers: string[],
  artifacts: Artifact[] = [],
): Promise<NamedCell[]> {
  document.validate();
  const jobs = table(document.root.jobs);
  const started = new Map<string, Promise<boolean>>();
  const found: NamedCell[] = [];
  // Jobs are read after those that they need, for their artifacts and because a skipped job skips its dependants.
  const start = async (id: string, waiting: string[]): Promise<boolean> => {
    const job = table(jobs[id]);
    const source = document.sourceOf(job);
    if (waiting.includes(id)) throw new WorkflowError(source, `The job ${id} needs itself`);
    const read = async (): Promise<boolean> => {
      let ready = true;
      for (const need of listOf(job.needs)) ready = (await start(String(need), [...waiting, id])) && ready;
      const runsErrand = listOf(job.steps)
        .map(table)
        .some((step) => isErrand(source, String(step.uses), Object.keys(table(step.with))));
      try {
        if (runsErrand || (!ready && !/always\(|cancelled\(|failure\(/i.test(String(job.if))) || !holds(job.if, scope))
          return false;
        if (callers.length === 1 && walk.done.has(id)) return true;
        if (callers.length === 1) walk.done.add(id);
        found.push(...(await readJob(id, job, { document, scope, walk, callers, artifacts })));
        return true;
      } catch (error) {
        throw error instanceof WorkflowError ? error : new WorkflowError(source, messageOf(error));
      }
    };
    const result = started.get(id) ?? read();
    started.set(id, result);
    return result;
  };
  for (const id of Object.keys(jobs)) await start(id, []);
  return found;
}

interface JobContext {
  document: Document;
  scope: Scope;
  walk: Walk;
  /** The workflows that lead here, this one last. */
  callers: string[];
  artifacts: Artifact[];
}

/** The cell nearest to the toolchains at hand, and every other that runs a different command. */
async function readJob(id: string, job: Table, context: JobContext): Promise<NamedCell[]> {
  const { walk } = context;
  const strategy = evaluate(job.strategy, context.scope);
  const versions = table(strategy).matrix ? await walk.versions() : {};
  const matrices = cellsOf(isUnknown(strategy) ? strategy : table(strategy).matrix, versions);
  const cells: (NamedCell & { matrix: Table; distance: number })[] = [];
  for (const matrix of matrices) {
    walk.spend(context.document.sourceOf(job));
    const scope = { ...context.scope, matrix };
    if (evaluate(job["continue-on-error"], scope) === true) continue;
    const inCell =
      typeof job.uses === "string"
        ? await readCall(id, job, { ...context, scope })
        : [await readSteps(id, job, { ...context, scope })];
    for (const cell of inCell) {
      const far = cell.skipped.some(({ reason }) => reason === OTHER_SYSTEM)
        ? 1e9
        : distance({ ...versionsIn(matrix), ...cell.toolchains }, versions);
      cells.push({ ...cell, matrix, shard: job.uses ? cell.shard : shardOf(matrix), distance: far });
    }
  }
  if (matrices.length > 1) cells.sort((a, b) => a.distance - b.distance);
  context.artifacts.push(...cells.flatMap(({ uploads }) => uploads));
  if (matrices.length <= 1) return cells;

  const seen = new Set<string>();
  const sources = new Set<string>();
  const kept = cells.flatMap((cell) => {
    const keys: string[] = [];
    const steps = withoutRepeats(cell.steps, (check) => {
      const [bare, full] = [false, true].map((withEnv) => withoutVersions(commandOf(check, withEnv)) + cell.shard);
      keys.push(bare ?? "", full ?? "");
      // On another version, different variables alone do not make another check.
      return seen.has((cell.distance === cells[0]?.distance ? full : bare) ?? "");
    });
    const skipped = cell.skipped.filter(({ source }) => !sources.has(source));
    for (const key of keys) seen.add(key);
    for (const { source } of [...cell.steps, ...skipped]) sources.add(source);
    return steps.length + skipped.length > 0 ? [{ ...cell, steps, skipped }] : [];
  });
  return kept.map((cell) => {
    const own = Object.entries(cell.matrix).filter(
      ([key, value]) =>
        typeof value !== "object" &&
        value !== "" &&
        !isUnknown(value) &&
        kept.some(({ matrix }) => matrix[key] !== value),
    );
    return own.length > 0
      ? {
          ...cell,
          name: `${cell.name} (${own
            .map(([, value]) => value)
            .join(", ")
            .replace(/\s+/g, " ")
            .slice(0, 40)})`,
        }
      : cell;
  });
}

async function readSteps(id: string, job: Table, { document, scope, walk, artifacts }: JobContext): Promise<NamedCell> {
  const runner = JSON.stringify(evaluate(job["runs-on"], scope)) ?? "";
  const isOther = OTHER_RUNNER.test(runner) || OTHER_TARGET.test(JSON.stringify(scope.matrix));
  const os = /win(?<!darwin)/i.test(runner) ? "Windows" : /mac|darwin/i.test(runner) ? "macOS" : "Linux";
  const inJob = { ...scope, runner: { ...table(scope.runner), os } };
  const container = evaluate(job.container, scope);
  const image = typeof container === "string" ? container : table(container).image;
  const obstacle = isOther ? OTHER_SYSTEM : image ? NEEDS_DOCKER : obstacleInName(id, String(document.root.name));
  const cell = await readCell(
    job,
    {
      document,
      scope: inJob,
      env: { ...stringsOf(document.root.env, inJob), ...stringsOf(job.env, inJob) },
      defaults: { ...table(table(document.root.defaults).run), ...table(table(job.defaults).run) },
      artifacts,
      obstacle,
      hasServices: Object.values(table(evaluate(job.services, scope))).some((service) => table(service).image !== ""),
    },
    walk,
  );
  return { ...cell, name: id, shard: "" };
}

function obstacleInName(job: string, workflow: string): string | undefined {
  const isAboutSpeed = (name: string): boolean =>
    /bench|(?<![a-z])perf(ormance)?(?![a-z])|codspeed/i.test(name) && !/test|\bci\b/i.test(name);
  if (isAboutSpeed(job) || isAboutSpeed(workflow)) return MEASURES_SPEED;
  return /downstream|third.party|ecosystem/i.test(job) ? NEEDS_NETWORK : undefined;
}

/** The jobs of a reusable workflow. */
async function readCall(
  id: string,
  job: Table,
  { document, scope, walk, callers, artifacts }: JobContext,
): Promise<NamedCell[]> {
  const source = document.sourceOf(job);
  const uses = String(job.uses);
  // In another repository's workflow, `./` is that repository at the same commit.
  const [, repository, ref] = /^(?!\.)([^/]+\/[^/]+)\/[^@]+(@.+)$/.exec(callers.at(-1) ?? "") ?? [];
  const isLocal = /^[.$]\//.test(uses);
  const path = !isLocal ? uses : repository ? `${repository}/${uses.slice(2)}${ref}` : uses.slice(2);
  if (callers.includes(path)) throw new WorkflowError(source, `${path} calls itself`);
  if (callers.length >= MAX_CALL_DEPTH)
    throw new WorkflowError(source, `Workflows are nested more than ${MAX_CALL_DEPTH} deep`);
  const called = await (isLocal && !repository ? walk.document(path) : walk.remote(path));
  if (!called && isLocal && !repository) throw new WorkflowError(source, `${path} does not exist`);
  if (!called) {
    const skipped = [
      { job: id, name: path, reason: "Its workflow is in another repository, and could not be read.", source },
    ];
    return [{ name: id, shard: "", steps: [], skipped, toolchains: {}, uploads: [] }];
  }
  const declared = Object.entries(table(table(table(called.root.on).workflow_call).inputs));
  const defaults = declared.map(([name, input]) => [
    name.toLowerCase(),
    evaluate(table(input).default, scope) ?? UNSET_INPUTS[String(table(input).type)] ?? "",
  ]);
  const inputs = { ...Object.fromEntries(defaults), ...withLowerKeys(table(evaluate(job.with, scope))) };
  const found = await readJobs(called, { ...scope, inputs, matrix: {} }, walk, [...callers, path], artifacts);
  const used = found.filter(({ steps, skipped }) => steps.length + skipped.length > 0);
  return used.map((cell) => ({ ...cell, name: used.length > 1 ? `${id}/${cell.name}` : id }));
}

/** What makes a check the same as another. A variable that the script names, or that chooses its work, always counts. */
function commandOf({ run, cwd, env = {} }: Check, withEnv: boolean): string {
  const counts = (name: string): boolean =>
    run.includes(name) || /^[TN]OX/.test(name) || (withEnv && !/COV|COLOR|^CI(_|$)/.test(name));
  return JSON.stringify([run, cwd, Object.entries(env).filter(([name]) => counts(name))]);
}

/** The steps without checks that run elsewhere. A build stays, as set-up, for the checks after it. */
function withoutRepeats(steps: Step[], isRepeat: (check: Check, before: Step[]) => boolean): Step[] {
  const kept = steps.flatMap((step, index): Step[] => {
    if (step.role === "setup" || !isRepeat(step, steps.slice(0, index))) return [step];
    return step.kind === "build" || step.kind === "generated" ? [asSetup(step)] : [];
  });
  return kept.slice(0, kept.findLastIndex(({ role }) => role === "check") + 1);
}
