import * as z from "zod/mini";
import type { Diagnose } from "./lsp/server.ts";
import { MAX_FILE_BYTES, openForWriting } from "./paths.ts";
import { withoutLineMarks } from "./read/window.ts";
import { decodeFile, NOT_LATIN1, type TextFile } from "./text-file.ts";
import { defineTool, type Tool } from "./tool.ts";

export function writeFile(diagnose: Diagnose): Tool {
  return defineTool({
    name: "write_file",
    description: "Create or overwrite a file, making parent folders.",
    args: { path: z.string(), content: z.string() },
    label: ({ path }) => `Write ${path}`,

    async run({ path, content }, context) {
      const entry = await openForWriting(path, MAX_FILE_BYTES, context);
      const old = decodeFile(entry.kind === "file" ? entry.bytes : Buffer.alloc(0));
      const text = withoutLineMarks(content, old?.text ?? "");
      const { bytes, kept } = inStyleOf(old, text);
      const marks = text === content ? "" : " read_file's [line N] marks were left out.";
      const errors = await diagnose(entry.path, () => context.workspace.write(entry.path, bytes), context);
      const note = kept.length > 0 ? `, keeping its ${kept.join(" and ")}` : "";
      return `${entry.kind === "file" ? "Overwrote" : "Created"} ${path}${note}.${marks}${errors}`;
    },
  });
}

/** The model is never shown these, so it cannot write them back, and losing them would change every line. */
function inStyleOf(file: TextFile | undefined, content: string): { bytes: Buffer; kept: string[] } {
  if (!file) return { bytes: Buffer.from(content), kept: [] };
  const keepsCrlf =
    file.text.includes("\r\n") && !/(?<!\r)\n/.test(file.text) && content.includes("\n") && !content.includes("\r");
  const text = keepsCrlf ? content.replaceAll("\n", "\r\n") : content;
  const plain = Buffer.from(text);
  const fits = /^[^\ufeff]/.test(text) && (file.encoding !== "Latin-1" || !NOT_LATIN1.test(text));
  const bytes = fits ? file.encode(text) : plain;
  const kept = keepsCrlf ? ["CRLF line endings"] : [];
  if (!bytes.equals(plain)) kept.push(file.encoding === "UTF-8" ? "byte order mark" : `${file.encoding} encoding`);
  return { bytes, kept };
}
