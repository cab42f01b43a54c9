import { type Conversation, startConversation } from "../agent/conversation.ts";
import { Ledger } from "../agent/ledger.ts";
import { type Briefing, systemPrompt } from "../agent/prompt.ts";
import type { Clock } from "../agent/types.ts";
import { filesOf, patchBetween } from "../git/trees.ts";
import { detectChecks } from "../checks/manifests.ts";
import { createProver } from "../proof/prover.ts";
import type { Prover } from "../proof/types.ts";
import { loadInstructions } from "../tools/instructions.ts";
import { createPermissions } from "../tools/permissions.ts";
import { createToolbox } from "../tools/toolbox.ts";
import type { Toolbox } from "../tools/types.ts";
import type { Workspace, Workspaces } from "../sandbox/types.ts";
import { releaseDiskSpaceIfFull } from "./disk-reserve.ts";
import { saveCheckpoint } from "./recover.ts";
import type { EventSummary } from "./event-summary.ts";
import { type Gated, gatherFrom } from "./gate.ts";
import { refuseUnpricedModels } from "./settings.ts";
import { type ConfigureAgent, subagentRunner } from "./subagent.ts";
import type { RunEvent, RunSetup } from "./types.ts";

/** What a job works with: the model, its workspace and the checks. */
export interface RunContext {
  setup: RunSetup;
  checks: string[];
  ledger: Ledger;
  conversation: Conversation;
  prover: Prover;
  workspace: Workspace;
  toolbox: Toolbox;
  emit(event: RunEvent): void;
  /** Takes the model's files through the gate. A stop does not abort this, or the work would be lost. */
  gather(): Promise<Gated>;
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
export async function createRunContext(setup: RunSetup, session: SessionState): Promise<RunContext> {
  const { repo, start, policy, models, redactor, workingDirectory, outputSchema } = setup;
  const { workspaces, closing, emit } = session;
  refuseUnpricedModels(setup);

  const [workspace, { checks, instructions, paths }] = await Promise.all([
    workspaces.open({ commit: start.commit, tree: setup.resume?.tree ?? start.tree, purpose: "work" }),
    readRepository(setup),
    models[0]?.warm(),
  ]);
  saveCheckpoint(setup, checks);

  const tree = async (): Promise<string> => (await workspace.snapshot(closing)).tree;
  const ledger = new Ledger(policy.limits, setup.resume?.spent);
  const permissions = createPermissions({ approve: setup.approve, allowed: setup.allowed });
  const briefing: Omit<Briefing, "role" | "cwd"> = {
    policy,
    sandboxed: workspaces.sandboxed,
    paths,
    checks,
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
    commit: start.commit,
    tree,
    configureAgent,
    models: () => conversation.memory.models,
  });
  const agent = await configureAgent("main", workspace, { subagent, outputSchema });
  const conversation: Conversation = startConversation({
    ...agent,
    models,
    emit,
    resume: setup.resume?.conversation,
    keepReasoning: setup.resume?.keepReasoning,
    diff: async () =>
      redactor.redactHeld((await patchBetween(repo, start.tree, await tree(), { binary: false })).toString()),
    checkpoint: (state) => setup.onStep?.(state, tree),
  });

  return {
    setup,
    checks,
    ledger,
    conversation,
    workspace,
    toolbox: agent.toolbox,
    emit,
    prover: createProver({
      repo,
      workspaces,
      checks,
      installed: setup.installed,
      setup: policy.setup,
      checkTimeoutMs: policy.limits.check_timeout,
      workingDirectory,
      emit,
    }),
    async gather() {
      releaseDiskSpaceIfFull(repo.stateDir);
      return gatherFrom(workspace, setup, closing);
    },
    owesResult: () => outputSchema !== undefined && session.events().structured === undefined,
  };
}

async function readRepository({ repo, start, trusted, policy, workingDirectory }: RunSetup): Promise<{
  checks: string[];
  instructions: Awaited<ReturnType<typeof loadInstructions>>;
  paths: string[];
}> {
  const isSame = trusted === start.commit && !start.merging;
  const [files, working] = await Promise.all([filesOf(repo, trusted), isSame ? undefined : filesOf(repo, start.tree)]);
  const [checks, instructions] = await Promise.all([
    policy.checks === "auto" ? detectChecks(files, workingDirectory) : policy.checks,
    loadInstructions(files, workingDirectory, policy.files.hide),
  ]);
  const prefix = workingDirectory === "." ? "" : `${workingDirectory}/`;
  const paths = (working ?? files).paths
    .filter((path) => path.startsWith(prefix))
    .map((path) => path.slice(prefix.length));
  return { checks, instructions, paths };
}
