import * as z from "zod/mini";
import type { Diagnose } from "./lsp/types.ts";
import { openForWriting } from "./paths.ts";
import { defineTool, type Tool } from "./tool.ts";

export function writeFile(diagnose: Diagnose): Tool {
  return defineTool({
    name: "write_file",
    description: "Create or overwrite a file, making parent folders.",
    args: { path: z.string(), content: z.string() },
    label: ({ path }) => `Write ${path}`,

    async run({ path, content }, context) {
      const entry = await openForWriting(path, 0, context);
      const write = (): Promise<void> => context.workspace.write(entry.path, Buffer.from(content));
      const errors = await diagnose(entry.path, write, context);
      return `${entry.kind === "missing" ? "Created" : "Overwrote"} ${path}.${errors}`;
    },
  });
}
