import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { assumedCost } from "../../../agent/ledger.ts";
import { changedDependencies } from "../../../checks/setup/dependencies.ts";
import { messageOf } from "../../../errors.ts";
import { isPartialClone } from "../../../git/repository.ts";
import { missingFiles } from "../../../git/trees.ts";
import type { Model } from "../../../models/types.ts";
import { type PastChange, changesWithTests } from "../../../proof/history.ts";
import { type EvalTask, type Evaluation, describeTask, sum } from "../../../report/scores.ts";
import { formatCost, formatCounted, formatDuration, oneLine } from "../../../report/text.ts";
import { PHASES, describeCost } from "../../../report/wording.ts";
import { hasPrice } from "../../../run/settings.ts";
import type { RunEvent } from "../../../run/types.ts";
import { attempt } from "./attempt.ts";
import { Judge, type Rejection } from "./judge.ts";
import type { Progress } from "./progress.ts";
import type { Project } from "./project.ts";
import { requestFromIssues, requestFromMessage } from "./request.ts";
import { type Saved, type SavedAttempt, fingerprint } from "./saved.ts";

/** A larger change is several tasks, or more than a message can describe. */
const LARGEST = { lines: 400, files: 10, commits: 10 };
/** The search ends after this many commits in a row whose tests do not run, or that are no task for any reason. */
const MAX_BROKEN = 8;
const MAX_REJECTED = 40;

const PARTIAL = "This clone lacks files of old commits. Clone it without --filter.";

export interface EvaluatorSettings {
  project: Project;
  saved: Saved;
  /** With none, tasks are only found. */
  models: Model[];
  baseUrl?: string;
  wanted: number;
  /** US dollars for all attempts of these models, those of earlier runs included. */
  ceiling: number;
  progress: Progress;
  signal: AbortSignal;
}

/** Goes back through history. Every model tries a task before the next is sought, so that a stop leaves them comparable. */
export class Evaluator {
  readonly #settings: EvaluatorSettings;
  readonly #tasks: EvalTask[] = [];
  readonly #notices = new Set<string>();
  /** Models that cannot be reached. */
  readonly #dropped = new Set<Model>();
  #isAtCeiling = false;
  #asksForge = true;

  constructor(settings: EvaluatorSettings) {
    this.#settings = settings;
  }

  get evaluation(): Evaluation {
    const { project, models } = this.#settings;
    return {
      project: basename(join(project.repo.root, project.workingDirectory)),
      tasks: this.#tasks,
      models: models.map(({ id }) => id),
      attempts: models.flatMap((model) => this.#attemptsOf(model)),
      notices: [...this.#notices],
    };
  }

  /** Whether a model could not be reached. */
  get hasFailed(): boolean {
    return this.#dropped.size > 0;
  }

  /** Whether an attempt at one of the tasks is still to be made. */
  get isUnfinished(): boolean {
    const { models } = this.#settings;
    return this.#tasks.some(({ commit }) => models.some((model) => !this.#hasTried(model, commit)));
  }

  /** Rejects on an abort. What is done by then is saved, and is in `evaluation`. */
  async run(): Promise<void> {
    const { project, saved, models, wanted, progress, signal } = this.#settings;
    let rejections: Rejection[] = [];
    progress.show("Reading the history");
    for await (const change of changesWithTests(project.repo, project.tip, project.workingDirectory)) {
      signal.throwIfAborted();
      if (isTooLarge(change)) continue;
      const isStopped = this.#isAtCeiling || (models.length > 0 && this.#dropped.size === models.length);
      if (isStopped && !saved.examined[change.commit]) return;
      const rejection = await this.#take(change);
      if (this.#tasks.length === wanted) return;
      rejections = rejection ? [...rejections, rejection] : [];
      if (rejection) progress.say("plain", `${nameOf(change)}: no task. ${rejection.reason}`);
      const broken = rejections.filter(({ isBroken }) => isBroken);
      if (broken.length >= MAX_BROKEN)
        return this.#fallShort(`The tests of older commits do not run. ${broken[0]?.reason}`);
      if (rejections.length >= MAX_REJECTED) return this.#fallShort(`The next ${MAX_REJECTED} commits gave none.`);
    }
    const broken = rejections.find(({ isBroken }) => isBroken)?.reason ?? "";
    this.#fallShort(
      existsSync(join(project.repo.gitDir, "shallow"))
        ? "This clone is shallow. Run `git fetch --unshallow`."
        : isPartialClone(project.repo)
          ? PARTIAL
          : `No other commit makes a small change to code and has a test that fails without it. ${broken}`,
    );
  }

  #fallShort(why: string): void {
    const found = this.#tasks.length;
    const count = found === 0 ? "No task was found" : `Only ${found} of ${this.#settings.wanted} tasks were found`;
    this.#notices.add(`${count}. ${why}`.trim());
  }

  /** Makes a task of the change, and has each model try it. */
  async #take(change: PastChange): Promise<Rejection | undefined> {
    const { project, saved, models, wanted, progress, signal } = this.#settings;
    const { commit, parent } = change;
    const known = saved.examined[commit];
    if (known && "reason" in known) return known;
    const isDue = (model: Model): boolean =>
      !this.#isAtCeiling && !this.#dropped.has(model) && !this.#hasTried(model, commit);
    if (known && !models.some(isDue)) return void (await this.#add(change, known));
    const missing = await Promise.all([parent, commit].map((one) => missingFiles(project.repo, `${one}^{tree}`, ".")));
    if (missing.flat().length > 0) return { reason: PARTIAL, isBroken: true };
    // No run that is compared has the network, so a model could not install them.
    if ((await changedDependencies(project.repo, parent, commit, project.workingDirectory)).length > 0)
      return (saved.examined[commit] = { reason: "It changes the dependencies." });

    progress.show(`Task ${this.#tasks.length + 1} of ${wanted}`, `Running the tests of ${nameOf(change)}`);
    const judge = await Judge.open(project, change, signal);
    try {
      const examined = await judge.examine();
      if ("reason" in examined) {
        const rejection = { ...examined, reason: oneLine(project.redactor.redact(examined.reason), 400) };
        if (!known) saved.examined[commit] = rejection;
        saved.save();
        return rejection;
      }
      const title = oneLine(change.title, 200);
      const task = await this.#add(change, { commit, title, ...requestFromMessage(change), ...known, ...examined });
      for (const model of models) if (isDue(model)) await this.#attempt(change, task, judge, model);
      return undefined;
    } finally {
      await judge.close();
    }
  }

  async #add(change: PastChange, found: EvalTask): Promise<EvalTask> {
    const { project, saved, models, progress, signal } = this.#settings;
    let task = found;
    // Once a model has had a text, the others get the same.
    if (this.#asksForge && task.issues.length === 0 && !saved.attempts.some((one) => one.commit === task.commit)) {
      try {
        task = { ...task, ...(await requestFromIssues(project.repo, change, signal)) };
      } catch (error) {
        signal.throwIfAborted();
        this.#asksForge = false;
        const why = project.redactor.redact(messageOf(error));
        this.#notices.add(`Issues could not be read, so tasks are made from commit messages. ${why}`);
      }
    }
    this.#tasks.push(task);
    saved.examined[task.commit] = task;
    saved.save();
    progress.say("good", `${nameOf(change)}: task ${this.#tasks.length} (${describeTask(task)})`);
    for (const model of models) {
      const earlier = this.#attemptsOf(model).find(({ commit, end }) => commit === task.commit && end);
      if (earlier) this.#announce(earlier, ", in an earlier run");
    }
    return task;
  }

  async #attempt(change: PastChange, { commit, text }: EvalTask, judge: Judge, model: Model): Promise<void> {
    const { project, saved, wanted, ceiling, progress, signal } = this.#settings;
    const server = this.#serverOf(model);
    const record: SavedAttempt = { commit, model: model.id, server, cost: hasPrice(model) ? 0 : undefined };
    const budget = ceiling - this.#spent;
    saved.attempts.push(record);
    const show = (doing: string): void => {
      const spent =
        record.cost === undefined ? describeCost(undefined) : `${formatCost(this.#spent)} of ${formatCost(ceiling)}`;
      progress.show(`Task ${this.#tasks.length} of ${wanted}`, model.id, doing, spent);
    };
    const onEvent = (event: RunEvent): void => {
      if (event.type === "phase") show(PHASES[event.phase]);
      if (event.type === "step") show(`Step ${event.step}`);
      if (event.type !== "usage") return;
      // Saved at once, so that what a killed run spent still counts.
      record.cost = event.total.cost;
      if (record.cost === undefined && model.isHosted) record.assumedCost = assumedCost(event.total);
      saved.save();
    };
    const transcript = join(saved.folder, `${commit.slice(0, 7)}-${model.id.replace(/[^\w.]+/g, "-")}-${server}.jsonl`);
    const onJudging = (): void => show("Running the commit's tests");
    const end = await attempt({ project, change, text, judge, model, budget, transcript, signal, onEvent, onJudging });

    if (!("cause" in end)) {
      record.end = end;
      this.#announce(record);
    } else if (end.cause === "ceiling") {
      this.#isAtCeiling = true;
      this.#notices.add(
        `The next request could have crossed the ceiling of ${formatCost(ceiling)}, of which ${formatCost(this.#spent)} is spent. To go on, repeat the command with a higher --max-cost.`,
      );
    } else {
      if (end.isLasting) this.#dropped.add(model);
      progress.say("warn", `${model.id}: not counted. ${end.message}`, "  ");
      this.#notices.add(`${model.id} could not finish: ${oneLine(end.message, 400)} To try again, repeat the command.`);
    }
    if (!record.end && !record.cost && !record.assumedCost) saved.attempts.pop();
    saved.save();
  }

  #announce({ model, cost, end }: SavedAttempt, when = ""): void {
    if (!end) return;
    const figures = [end.conclusion, formatCounted(end.steps, "step"), formatDuration(end.ms), describeCost(cost)];
    const text = `${model}: ${end.solved ? "solved" : "not solved"}${when} (${figures.join(", ")}). ${end.why}`;
    this.#settings.progress.say(end.solved ? "good" : "bad", text, "  ");
  }

  get #spent(): number {
    return sum(
      this.#settings.models.flatMap((model) => this.#attemptsOf(model)).map((one) => one.cost ?? one.assumedCost ?? 0),
    );
  }

  #hasTried(model: Model, commit: string): boolean {
    return this.#attemptsOf(model).some((one) => one.commit === commit && one.end);
  }

  #attemptsOf(model: Model): SavedAttempt[] {
    const server = this.#serverOf(model);
    return this.#settings.saved.attempts.filter((one) => one.model === model.id && one.server === server);
  }

  /** With its address and its settings, such as its effort. */
  #serverOf({ id }: Model): string {
    const { project, models, baseUrl } = this.#settings;
    const providerOf = (name = ""): string | undefined => name.toLowerCase().split("/")[0];
    const settings = Object.entries(project.policy.models).find(([name]) => name.toLowerCase() === id.toLowerCase());
    return fingerprint([providerOf(id) === providerOf(models[0]?.id) ? baseUrl : undefined, settings?.[1]]);
  }
}

function isTooLarge({ code, commits }: PastChange): boolean {
  const lines = sum(code.map(({ added = 0, removed = 0 }) => added + removed));
  return lines > LARGEST.lines || code.length > LARGEST.files || commits > LARGEST.commits;
}

function nameOf({ commit, title }: PastChange): string {
  return `${commit.slice(0, 7)} ${oneLine(title, 60)}`;
}
