import { resolve } from "node:path";
import * as z from "zod/mini";
import type { Workspace } from "../sandbox/types.ts";
import { formatCount, shellQuote } from "../text.ts";
import { describeMissing, fromRoot, MAX_FILE_BYTES } from "./paths.ts";
import { createReadHistory } from "./read/history.ts";
import { readImage } from "./read/image.ts";
import { chooseWindow } from "./read/window.ts";
import { decodeFile } from "./text-file.ts";
import { defineTool, type Tool } from "./tool.ts";
import type { Instructions } from "./types.ts";

const MAX_NAMES = 500;

export function readFile(instructions: Instructions): Tool {
  const history = createReadHistory();
  return defineTool({
    name: "read_file",
    description:
      "Read a file (400 lines by default), folder or image. offset: first line, from 1. Rereading shows only changes.",
    args: { path: z.string(), offset: z.optional(z.number()), limit: z.optional(z.number()) },
    concurrent: true,
    label: ({ path, offset }) => `Read ${path}${offset && offset > 1 ? ` from line ${offset}` : ""}`,
    forget: history.forget,

    async run({ path, offset, limit }, { workspace, vision, touch, signal }) {
      // A skill is an instruction, so it comes from the trusted commit and not from the branch being worked on.
      const skill = instructions.skill(fromRoot(workspace, resolve(workspace.cwd, path)) ?? "");
      if (skill !== undefined) return skill;

      const entry = await workspace.read(path, MAX_FILE_BYTES);
      if (entry.kind === "missing") throw new Error(await describeMissing(path, workspace));
      if (entry.kind === "special") throw new Error(`${path} is a device, a socket or a pipe, not a file.`);
      touch(entry.path);
      if (entry.kind === "folder") return listFolder(entry.names);

      const image = readImage(entry.bytes, entry.size, vision);
      if (image) return image;
      const file = decodeFile(entry.bytes);
      if (!file)
        return `[binary file, ${formatCount(entry.size)} bytes, starting ${entry.bytes.toString("hex", 0, 16)}]`;
      if (file.text === "") return "[empty file]";

      const lines = file.text.replace(/\r?\n$/, "").split(/\r?\n/);
      const isWhole = entry.size <= MAX_FILE_BYTES;
      if (!isWhole && lines.length > 1) lines.pop();
      const total = isWhole ? lines.length : await countLines(entry.path, workspace, signal);
      const window = chooseWindow(lines, total, offset, limit);
      const notes = [window.note];
      if (!isWhole) notes.push(`[only the first 32 MB of ${formatCount(entry.size)} bytes; use grep or sed]`);
      return [history.show(entry.path, lines, window), ...notes.filter(Boolean)].join("\n");
    },
  });
}

async function countLines(path: string, workspace: Workspace, signal: AbortSignal): Promise<number> {
  const { exitCode, output } = await workspace.run(`LC_ALL=C grep -ac '' ${shellQuote(path)}`, {
    timeoutMs: 30_000,
    signal,
  });
  if (exitCode !== 0) throw new Error(`${path} is too large to read here. Use head, grep or sed.`);
  return Number(output.text);
}

function listFolder(names: string[]): string {
  const more = names.length > MAX_NAMES ? [`[${formatCount(names.length - MAX_NAMES)} more; use ls or find]`] : [];
  return [...names.slice(0, MAX_NAMES), ...more].join("\n") || "[empty folder]";
}
