import { messageOf } from "../errors.ts";
import type { ToolCall } from "../models/types.ts";
import { judgeTool } from "../policy/commands.ts";
import type { Policy, Verdict } from "../policy/types.ts";
import type { Workspace } from "../sandbox/types.ts";
import { resolveName } from "./arguments.ts";
import { openTools } from "./catalog.ts";
import { describeInstructions } from "./instructions.ts";
import { fromRoot } from "./paths.ts";
import { Refusal } from "./permissions.ts";
import type { RunSubagent } from "./subagent.ts";
import type { Tool } from "./tool.ts";
import type { CallContext, Instructions, Permissions, Toolbox, ToolEvent, ToolResult } from "./types.ts";

const MAX_LABEL = 160;

export interface ToolboxSetup {
  workspace: Workspace;
  policy: Policy;
  instructions: Instructions;
  permissions: Permissions;
  outputSchema?: Record<string, unknown>;
  /** The job's variables, from which the policy gives MCP servers their secrets. */
  env: Record<string, string | undefined>;
  onSecret(secret: string): void;
  vision(): boolean;
  /** Without it there is no `subagent` tool. */
  subagent?: RunSubagent;
  /** The tool that ends the work. The policy cannot deny it. */
  finish?: Tool;
  /** The tools that only this job has. */
  extra?: Tool[];
  /** Ends the start-up of servers. */
  signal: AbortSignal;
  /** For what happens outside any call. */
  emit(event: ToolEvent): void;
}

export async function createToolbox(setup: ToolboxSetup): Promise<Toolbox> {
  const { workspace, policy, instructions, permissions } = setup;
  const { tools, close } = await openTools(setup);
  const byName = new Map(tools.map((tool) => [tool.definition.name, tool]));
  const find = (call: ToolCall): Tool | undefined => byName.get(resolveName(call.name, [...byName.keys()]) ?? "");
  const judge = (name: string): Verdict =>
    name === setup.finish?.definition.name ? { decision: "allow" } : judgeTool(policy, name);
  // A denied tool would only cost tokens. A call to it is still refused with the reason.
  const definitions = tools.map((tool) => tool.definition).filter(({ name }) => judge(name).decision !== "deny");
  const instructed = new Set<string>();

  async function run(
    call: ToolCall,
    context: CallContext,
    touch: (path: string) => void,
  ): Promise<string | ToolResult> {
    async function permit(verdict: Verdict): Promise<void> {
      const objection = await permissions.settle(verdict, context.signal);
      context.signal.throwIfAborted();
      if (objection) throw new Refusal(objection);
    }

    const tool = find(call);
    const verdict = judge(tool?.definition.name ?? call.name);
    if (tool || verdict.decision === "deny") await permit(verdict);
    if (!tool)
      throw new Error(`There is no tool ${call.name}. Use: ${definitions.map(({ name }) => name).join(", ")}.`);
    return tool.run(call.args, { ...context, workspace, policy, vision: setup.vision(), permit, touch });
  }

  /** The instruction files that cover these paths, each once in a context. */
  async function instructionsFor(paths: Set<string>, { emit }: CallContext): Promise<string> {
    let text = "";
    for (const path of paths) {
      const files = await instructions.nested(fromRoot(workspace, path) ?? "").catch((error: unknown) => {
        if (!instructed.has(messageOf(error))) emit({ type: "notice", text: messageOf(error) });
        instructed.add(messageOf(error));
        return [];
      });
      for (const file of files) {
        if (!instructed.has(file.path)) text += `\n\n${describeInstructions(file)}`;
        instructed.add(file.path);
      }
    }
    return text;
  }

  return {
    definitions,
    close,
    concurrent: (call) => find(call)?.concurrent ?? false,
    label(call) {
      const label = (find(call)?.label(call.args) ?? call.name).trim();
      const line = label
        .slice(0, MAX_LABEL)
        .split(/[\r\n]/, 1)
        .join("");
      return (line === label ? line : `${line} …`).toWellFormed();
    },
    async call(call, context) {
      const touched = new Set<string>();
      const result = await run(call, context, (path) => touched.add(path)).then(
        (value): ToolResult => (typeof value === "string" ? { text: value, isError: false } : value),
        (error: unknown): ToolResult => {
          if (!(error instanceof Refusal)) return { text: messageOf(error), isError: true };
          context.emit({ type: "refusal", refusal: error.objection });
          return { text: error.message, isError: true, refused: true };
        },
      );
      // A lone surrogate makes providers refuse every later request.
      return { ...result, text: (result.text + (await instructionsFor(touched, context))).toWellFormed() };
    },
    forget() {
      instructed.clear();
      for (const tool of tools) tool.forget?.();
    },
  };
}
