import * as z from "zod/mini";
import type { Diagnose } from "./lsp/types.ts";
import { openForWriting } from "./paths.ts";
import { defineTool, type Tool } from "./tool.ts";

/** Enough of the old file to see its byte order mark and its line endings. */
const SAMPLE_BYTES = 16_384;

export function writeFile(diagnose: Diagnose): Tool {
  return defineTool({
    name: "write_file",
    description: "Create or overwrite a file, making parent folders.",
    args: { path: z.string(), content: z.string() },
    label: ({ path }) => `Write ${path}`,

    async run({ path, content }, context) {
      const entry = await openForWriting(path, SAMPLE_BYTES, context);
      const { text, kept } = inStyleOf(entry.kind === "file" ? entry.bytes.toString() : "", content);
      const errors = await diagnose(entry.path, () => context.workspace.write(entry.path, Buffer.from(text)), context);
      const note = kept.length > 0 ? `, keeping its ${kept.join(" and ")}` : "";
      return `${entry.kind === "file" ? "Overwrote" : "Created"} ${path}${note}.${errors}`;
    },
  });
}

/** The model is never shown these, so it cannot write them back, and losing them would change every line. */
function inStyleOf(old: string, content: string): { text: string; kept: string[] } {
  const keepsCrlf = old.includes("\r\n") && !/(?<!\r)\n/.test(old) && content.includes("\n") && !content.includes("\r");
  const keepsMark = old.startsWith("\ufeff") && /^[^\ufeff]/.test(content);
  return {
    text: (keepsMark ? "\ufeff" : "") + (keepsCrlf ? content.replaceAll("\n", "\r\n") : content),
    kept: [...(keepsCrlf ? ["CRLF line endings"] : []), ...(keepsMark ? ["byte order mark"] : [])],
  };
}
