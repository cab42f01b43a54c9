import { posix } from "node:path";
import type { TreeFiles } from "../git/types.ts";
import { parseJsonTable, table } from "./documents.ts";

const MOST_FILES = 20;

/** The files in which each task runner keeps its commands. */
const TASK_FILES: [RegExp, string[]][] = [
  [/\b(npm|pnpm|yarn|bun)\b|\bnode --run\b/, ["package.json"]],
  [/\bmake\b/, ["GNUmakefile", "makefile", "Makefile"]],
  [/\bjust\b/, ["justfile", "Justfile"]],
  [/\btox\b/, ["tox.ini", "tox.toml", "pyproject.toml"]],
  [/\bnox\b/, ["noxfile.py"]],
  [/\b(hatch|poe|pdm)\b/, ["hatch.toml", "pyproject.toml"]],
];

/** The tracked files that hold the commands behind a step, such as a Makefile or a shell script, with their texts. */
export async function scriptsBehind(
  files: TreeFiles,
  { run, cwd }: { run: string; cwd: string },
): Promise<Map<string, string>> {
  const scripts = new Map<string, string>();
  const commands = [run];
  for (const command of commands) {
    const tasks = TASK_FILES.flatMap(([pattern, names]) => (pattern.test(command) ? names : []));
    const named = command.match(/(?<![\w./-])[\w./-]+(?:\.sh|\/[\w-]+)(?![\w./-])/g) ?? [];
    for (const path of new Set([...tasks, ...named].map((name) => posix.join(cwd, name)))) {
      const text = scripts.has(path) || scripts.size >= MOST_FILES ? undefined : await files.read(path);
      if (text === undefined) continue;
      scripts.set(path, text);
      commands.push(commandsIn(path, text));
    }
  }
  return scripts;
}

/** The part of a script's text that may be commands. */
export function commandsIn(path: string, text: string): string {
  return posix.basename(path) === "package.json"
    ? Object.values(table(parseJsonTable(text)?.scripts)).join("\n")
    : text;
}
