import * as z from "zod/mini";
import { defineTool } from "./tool.ts";

export const todoWrite = defineTool({
  name: "todo_write",
  description: "Set your whole plan, which the user sees. For long tasks only.",
  args: { items: z.array(z.object({ text: z.string(), done: z.optional(z.boolean()) })) },
  label: ({ items }) => `Plan: ${items.filter(({ done }) => done).length} of ${items.length} done`,

  async run({ items }, { emit }) {
    emit({ type: "plan", items: items.map(({ text, done = false }) => ({ text, done })) });
    return "Plan saved.";
  },
});
