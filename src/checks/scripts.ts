import { posix } from "node:path";
import type { TreeFiles } from "../git/types.ts";
import { parseJsonTable, table } from "./documents.ts";
import { MAKEFILES } from "./manifests.ts";

const MAX_FILES = 20;

/** The files in which each task runner keeps its commands. */
const TASK_FILES: [RegExp, string[]][] = [
  [/\b(npm|pnpm|yarn|bun)\b|\bnode --run\b/, ["package.json"]],
  [/\bmake\b/, MAKEFILES],
  [/\bjust\b/, ["justfile", "Justfile"]],
  [/\btox\b/, ["tox.ini", "tox.toml", "pyproject.toml"]],
  [/\bnox\b/, ["noxfile.py"]],
  [/\b(hatch|poe|pdm)\b/, ["hatch.toml", "pyproject.toml"]],
];

/** A file that holds commands. */
export interface Script {
  path: string;
  text: string;
  /** The part of it that the step may run. */
  commands: string;
}

/** The tracked files that hold the commands behind a step, such as a Makefile or a shell script. */
export async function scriptsBehind(files: TreeFiles, { run, cwd }: { run: string; cwd: string }): Promise<Script[]> {
  const scripts = new Map<string, Script>();
  const callers = [run];
  for (const caller of callers) {
    const tasks = TASK_FILES.flatMap(([pattern, names]) => (pattern.test(caller) ? names : []));
    const named = caller.split(/[^\w./-]+/).filter((word) => /\.sh$|\/[\w-]+$/.test(word));
    for (const path of new Set([...tasks, ...named].map((name) => posix.join(cwd, name)))) {
      const text = scripts.has(path) || scripts.size >= MAX_FILES ? undefined : await files.read(path);
      if (text === undefined) continue;
      const commands = commandsIn(posix.basename(path), text.replaceAll("\r", ""), caller);
      scripts.set(path, { path, text, commands });
      callers.push(commands);
    }
  }
  return [...scripts.values()];
}

/** Of a file of named tasks, those that the caller names, and those that they name in turn. */
function commandsIn(name: string, text: string, caller: string): string {
  let tasks: Map<string, string>;
  let roots = caller;
  if (name === "package.json") tasks = packageScripts(text);
  else if (/makefile$|^justfile$/i.test(name)) {
    const rules = makeRules(text);
    tasks = new Map(rules.map(({ target, needs, recipe }) => [target, needs + recipe]));
    // A variable may hold a command, and a bare `make` runs the first rule.
    tasks.set("variables", text.match(/^[\w.-]+ *[:?+]?=.*/gm)?.join("\n") ?? "");
    roots += ` variables ${/\b(make|just) *($|[\n;&|])/.test(caller) ? (rules[0]?.target ?? "") : ""}`;
  } else if (name === "pyproject.toml") {
    // Its lists of dependencies name tools that the step does not run.
    return text
      .split(/^(?=\[)/m)
      .filter((section) => /^\[+tool\.(tox|hatch\.envs|poe|pdm\.scripts)\b/.test(section))
      .join("");
  } else return text;

  const reached = new Map<string, string>([["", roots]]);
  for (const body of reached.values()) {
    for (const word of new Set(body.split(/[^\w:.*-]+/))) {
      const group =
        word.includes("*") && word.length > 2
          ? [...tasks.keys()].filter((task) => task.startsWith(word.replace(/\*.*/, "")))
          : [];
      for (const task of [word, `pre${word}`, `post${word}`, ...group])
        if (task && tasks.has(task)) reached.set(task, tasks.get(task) ?? "");
    }
  }
  return [...reached.values()].slice(1).join("\n");
}

export function packageScripts(manifest: string): Map<string, string> {
  return new Map(Object.entries(table(parseJsonTable(manifest)?.scripts)).map(([task, body]) => [task, String(body)]));
}

/** The rules of a Makefile or a justfile, in order. A recipe starts with a line break. */
export function makeRules(text: string): { target: string; needs: string; recipe: string }[] {
  return [...text.matchAll(/^(\w[\w.-]*)[^:=\n]*:(?!=)([^#\n]*).*((?:\n[ \t].*)*)/gm)].map(
    ([, target = "", needs = "", recipe = ""]) => ({ target, needs, recipe: recipe.replace(/^[ \t]+[@-]*/gm, "") }),
  );
}
