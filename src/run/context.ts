import { type Conversation, startConversation } from "../agent/conversation.ts";
import { Ledger } from "../agent/ledger.ts";
import { type Briefing, systemPrompt } from "../agent/prompt.ts";
import type { Clock } from "../agent/types.ts";
import type { CheckRunner } from "../checks/run.ts";
import { startChecks } from "../checks/start.ts";
import { filesOf, patchBetween } from "../git/trees.ts";
import type { TreeFiles } from "../git/types.ts";
import { Prover } from "../proof/prover.ts";
import type { Workspace, Workspaces } from "../sandbox/types.ts";
import { loadInstructions, protectImports } from "../tools/instructions.ts";
import { createPermissions } from "../tools/permissions.ts";
import { createToolbox } from "../tools/toolbox.ts";
import type { Toolbox } from "../tools/types.ts";
import type { EventSummary } from "./event-summary.ts";
import { type Gated, gatherFrom, NOTHING_GATED } from "./gate.ts";
import { changesFiles, type JobDefinition, JOBS } from "./jobs.ts";
import { saveCheckpoint } from "./recover.ts";
import { releaseDiskSpaceIfFull } from "./reserves.ts";
import { refuseUnpricedModels } from "./settings.ts";
import { type ConfigureAgent, subagentRunner } from "./subagent.ts";
import type { RunEvent, RunSetup } from "./types.ts";

/** What a job works with: the model, its workspace and the checks. */
export interface RunContext extends Omit<SessionState, "closing"> {
  setup: RunSetup;
  job: JobDefinition;
  checks: string[];
  ledger: Ledger;
  conversation: Conversation;
  runner: CheckRunner;
  prover: Prover;
  /** These hold what set-up installed. */
  workspaces: Workspaces;
  workspace: Workspace;
  toolbox: Toolbox;
  /** Adds this to the model's next tool result. The same text is sent only once. */
  tellLater(text: string): void;
  /** Takes the model's files through the gate. A stop does not abort this, or the work would be lost. */
  gather(): Promise<Gated>;
  /** Whether `output_schema` is set and the model has not yet called `submit_result`. */
  owesResult(): boolean;
}

/** What the session shares with its context. */
export interface SessionState {
  workspaces: Workspaces;
  /** Aborts when the session closes. */
  closing: AbortSignal;
  emit(event: RunEvent): void;
  events(): EventSummary;
  clock(): Clock;
}

/** Reads the trusted files and opens the workspace, side by side, since all of it delays the first request. */
export async function createRunContext(given: RunSetup, session: SessionState): Promise<RunContext> {
  const { repo, start, models, redactor, workingDirectory, outputSchema } = given;
  const { closing, emit } = session;
  const job = JOBS[given.job ?? "fix"];
  refuseUnpricedModels(given);

  const files = await filesOf(repo, given.trusted);
  const onNotice = (text: string): void => emit({ type: "notice", text });
  const onSetupStep = (name: string): void => emit({ type: "setup_step", name });
  const starting = startChecks({
    ...given,
    files,
    workspaces: session.workspaces,
    signal: closing,
    onNotice,
    onSetupStep,
  });
  // Without a sandbox, the work is done in the checkout itself, which a job that only reports must leave alone.
  const purpose = changesFiles(given.job) || session.workspaces.sandboxed ? "work" : "scratch";
  const work = { commit: start.commit, tree: given.resume?.tree ?? start.tree, purpose } as const;
  const [{ runner, workspaces, commands: checks }, workspace, instructions, policy, paths] = await Promise.all([
    starting,
    starting.then((started) => started.workspaces.open(work)),
    loadInstructions(files, workingDirectory, given.policy.files.hide),
    protectImports(given.policy, files),
    startingPaths(given, files),
    models[0]?.warm(),
  ]);
  const setup = { ...given, policy };
  runner.plan.notices.forEach(onNotice);
  saveCheckpoint(setup, checks);

  const tree = async (): Promise<string> => (await workspace.snapshot(closing)).tree;
  const ledger = new Ledger(policy.limits, setup.resume?.spent, models);
  const permissions = createPermissions({ approve: setup.approve, allowed: setup.allowed });
  const briefing: Omit<Briefing, "role" | "cwd"> = {
    policy,
    sandboxed: workspaces.sandboxed,
    paths,
    instructions: instructions.prompt,
  };
  const configureAgent: ConfigureAgent = async (role, place, extras) => {
    const tools = await createToolbox({
      workspace: place,
      policy,
      instructions,
      permissions,
      env: process.env,
      onSecret: (secret) => redactor.add(secret),
      vision: () => conversation.memory.model.vision,
      signal: closing,
      emit,
      ...extras,
    });
    const call: Toolbox["call"] = async (...args) => {
      const result = await tools.call(...args);
      return { ...result, text: redactor.redactHeld(result.text) };
    };
    return { toolbox: { ...tools, call }, system: systemPrompt({ ...briefing, role, cwd: place.cwd }), ledger };
  };

  const subagent = subagentRunner({
    ...session,
    workspaces,
    commit: start.commit,
    checks,
    tree,
    configureAgent,
    models: () => conversation.memory.models,
  });
  const extra = job.tools?.(() => context);
  const agent = await configureAgent(job.prompt(checks), workspace, {
    subagent,
    outputSchema,
    extra,
    finish: job.finish,
  });
  const news: string[] = [];
  const known = new Set<string>();
  const conversation: Conversation = startConversation({
    ...agent,
    models,
    emit,
    resume: setup.resume?.conversation,
    keepReasoning: setup.resume?.keepReasoning,
    diff: async () =>
      redactor.redactHeld((await patchBetween(repo, start.tree, await tree(), { binary: false })).toString()),
    news: () => redactor.redactHeld(news.splice(0).join("\n")) || undefined,
    checkpoint: (state) => setup.onStep?.(state, tree),
  });

  const context: RunContext = {
    setup,
    job,
    checks,
    ledger,
    conversation,
    workspace,
    toolbox: agent.toolbox,
    emit,
    runner,
    workspaces,
    prover: new Prover({
      repo,
      runner,
      workingDirectory,
      isolated: workspaces.sandboxed && policy.network.services.length === 0,
      emit,
    }),
    events: session.events,
    clock: session.clock,
    tellLater(text) {
      if (!known.has(text)) news.push(text);
      known.add(text);
    },
    async gather() {
      releaseDiskSpaceIfFull(repo.stateDir);
      return changesFiles(setup.job) ? gatherFrom(workspace, setup, closing) : NOTHING_GATED;
    },
    owesResult: () => outputSchema !== undefined && session.events().structured === undefined,
  };
  return context;
}

/** The files that the model begins with, relative to the working directory. */
async function startingPaths(
  { repo, start, trusted, workingDirectory }: RunSetup,
  trustedFiles: TreeFiles,
): Promise<string[]> {
  const { paths } = trusted === start.commit && !start.merging ? trustedFiles : await filesOf(repo, start.tree);
  const prefix = workingDirectory === "." ? "" : `${workingDirectory}/`;
  return paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
}
