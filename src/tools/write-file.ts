import * as z from "zod/mini";
import type { Diagnose } from "./lsp/server.ts";
import { MAX_FILE_BYTES, openForWriting } from "./paths.ts";
import { withoutLineMarks } from "./read/window.ts";
import { decodeFile, NOT_LATIN1, type TextFile } from "./text-file.ts";
import { defineTool, type Tool } from "./tool.ts";

const LONG_FILE_LINES = 20;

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
      return `${entry.kind === "file" ? "Overwrote" : "Created"} ${path}${note}.${lossOf(old?.text, text)}${marks}${errors}`;
    },
  });
}

/** Weak models overwrite a file that they have not read with only the lines that they meant to add. */
function lossOf(old = "", text: string): string {
  const [before = 0, after = 0] = [old, text].map((content) => content.trimEnd().split("\n").length);
  if (before < LONG_FILE_LINES || after > before / 2) return "";
  return ` It had ${before} lines and now has ${after}. If you meant to keep them, restore it with git and edit it.`;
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
