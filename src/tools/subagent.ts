import * as z from "zod/mini";
import { clipLine } from "../text.ts";
import { defineTool, type Tool } from "./tool.ts";
import type { CallContext } from "./types.ts";

const MAX_REPORT = 20_000;

export type RunSubagent = (prompt: string, context: CallContext) => Promise<string>;

export function subagent(runSubagent: RunSubagent): Tool {
  return defineTool({
    name: "subagent",
    description:
      "Have a fresh agent, which knows only your prompt, investigate and report. Its edits are discarded. Calls run in parallel.",
    args: { prompt: z.string() },
    concurrent: true,
    label: ({ prompt }) => `Subagent: ${prompt}`,

    async run({ prompt }, { signal, emit }) {
      if (prompt.trim() === "") throw new Error("Not run: prompt is empty.");
      return clipLine(await runSubagent(prompt, { signal, emit }), MAX_REPORT) || "[the subagent reported nothing]";
    },
  });
}
