import * as z from "zod/mini";
import { replaceText } from "./edit/replace.ts";
import type { Diagnose } from "./lsp/server.ts";
import { describeMissing, MAX_FILE_BYTES, openForWriting } from "./paths.ts";
import { withoutLineMarks } from "./read/window.ts";
import { decodeFile } from "./text-file.ts";
import { defineTool, type Tool } from "./tool.ts";

export function editFile(diagnose: Diagnose): Tool {
  return defineTool({
    name: "edit_file",
    description: "Replace old_str, which must match exactly one place unless replace_all.",
    args: { path: z.string(), old_str: z.string(), new_str: z.string(), replace_all: z.optional(z.boolean()) },
    label: ({ path }) => `Edit ${path}`,

    async run({ path, old_str, new_str, replace_all = false }, context) {
      const entry = await openForWriting(path, MAX_FILE_BYTES, context);
      if (entry.kind !== "file") throw new Error(await describeMissing(path, context.workspace));
      if (entry.size > MAX_FILE_BYTES) throw new Error(`${path} is over 32 MB. Change it with a command, such as sed.`);
      const file = decodeFile(entry.bytes);
      if (!file) throw new Error(`${path} is a binary file.`);

      const search = withoutLineMarks(old_str, file.text);
      const replacement = search === old_str ? new_str : withoutLineMarks(new_str, file.text);
      const { text, report, excerpt } = replaceText(file.text, search, replacement, replace_all);
      const bytes = file.encode(text);
      const errors = await diagnose(entry.path, () => context.workspace.write(entry.path, bytes), context);
      return `${report}\n${excerpt}${errors}`;
    },
  });
}
