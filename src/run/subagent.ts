import pLimit from "p-limit";
import { type Conversation, startConversation } from "../agent/conversation.ts";
import type { Ledger } from "../agent/ledger.ts";
import { HABITS } from "../agent/prompt.ts";
import type { AgentEvent, Clock } from "../agent/types.ts";
import type { Model } from "../models/types.ts";
import type { Workspace, Workspaces } from "../sandbox/types.ts";
import type { RunSubagent } from "../tools/subagent.ts";
import type { createToolbox } from "../tools/toolbox.ts";
import type { Toolbox } from "../tools/types.ts";

/** Few run at once, because each has a sandbox of its own. */
const AT_ONCE = 4;

const ROLE = `You help a coding agent with one job, in a throwaway copy of its files: your edits are discarded.
${HABITS}
To finish, reply with no tool call: a short report that stands alone, with exact paths, lines and code.`;

function roleOf(checks: string[]): string {
  return checks.length > 0 ? `${ROLE}\nThe repository's checks are: ${checks.join("; ")}` : ROLE;
}

/** Gives a conversation its tools and prompt for one workspace. */
export type ConfigureAgent = (
  role: string,
  workspace: Workspace,
  extras?: Partial<Parameters<typeof createToolbox>[0]>,
) => Promise<{ toolbox: Toolbox; system: string; ledger: Ledger }>;

export interface Parent {
  workspaces: Workspaces;
  commit: string;
  checks: string[];
  tree(): Promise<string>;
  models(): Model[];
  clock(): Clock;
  configureAgent: ConfigureAgent;
  emit(event: AgentEvent): void;
}

/** Runs prompts in fresh contexts on throwaway copies of the parent's files, under its ledger, policy and deadline. */
export function subagentRunner(parent: Parent): RunSubagent {
  const limit = pLimit(AT_ONCE);
  let count = 0;
  return (prompt, { signal }) => limit(runSubagent, parent, ++count, prompt, signal);
}

async function runSubagent(parent: Parent, subagent: number, prompt: string, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const emit = (event: AgentEvent): void => parent.emit({ ...event, subagent });
  const workspace = await parent.workspaces.open({
    commit: parent.commit,
    tree: await parent.tree(),
    purpose: "scratch",
  });
  let toolbox: Toolbox | undefined;
  try {
    const vision = (): boolean => conversation.memory.model.vision;
    const agent = await parent.configureAgent(roleOf(parent.checks), workspace, { emit, signal, vision });
    toolbox = agent.toolbox;
    const models = parent.models();
    const conversation: Conversation = startConversation({ ...agent, models, emit, diff: async () => "" });
    const stop = await conversation.send(prompt, { signal, deadline: parent.clock().deadline });
    if (stop.kind === "answered") return stop.text;
    const cause =
      "message" in stop ? stop.message : "limit" in stop ? `the ${stop.limit} limit was reached` : "it was cancelled";
    throw new Error(`The subagent stopped early: ${cause}`);
  } finally {
    await toolbox?.close();
    await workspace.close();
  }
}
