import { posix } from "node:path";
import type { TreeFiles } from "../git/types.ts";
import { once, parseJsonTable, table } from "./documents.ts";
import { MAKEFILES } from "./manifests.ts";

/** For each folder that is searched. */
const MAX_CALLS = 20;

/** The files in which each task runner keeps its commands. */
const TASK_FILES: [RegExp, string[]][] = [
  [/\b(npm|pnpm|yarn|bun|turbo|nx|lerna)\b|\bnode --run\b/, ["package.json"]],
  [/\bturbo\b/, ["turbo.json", "turbo.jsonc"]],
  [/\blerna bootstrap\b/, ["lerna.json"]],
  [/\bnx\b/, ["nx.json", "project.json"]],
  [/\b(make|MAKE)\b/, MAKEFILES],
  [/\bjust\b/, ["justfile", "Justfile"]],
  [/\btox\b/, ["tox.ini", "tox.toml", "pyproject.toml"]],
  [/\bnox\b/, ["noxfile.py"]],
  [/\b(hatch|poe|pdm)\b/, ["hatch.toml", "pyproject.toml"]],
];
/** How a command runs the tasks of other folders. */
const ELSEWHERE =
  /\b(turbo|nx|lerna|workspaces?|recursive|cd|pushd)\b| (-r|-w|-ws|-F|-C|--(filter|prefix|dir|cwd|directory))\b/;

/** A file that holds commands. */
export interface Script {
  path: string;
  text: string;
  /** The part of it that the step may run. */
  commands: string;
}

/**
 * The tracked files that hold the commands behind a step, such as a Makefile or a shell script. A command that runs the
 * tasks of other folders, as `turbo` and `pnpm -r` do, is followed into `packages`.
 */
export async function scriptsBehind(
  files: TreeFiles,
  { run, cwd }: { run: string; cwd: string },
  packages: string[] = [],
): Promise<Script[]> {
  const read = once((path) => files.read(path));
  const scripts = new Map<string, Script>();
  const callers = [{ caller: run, home: cwd }];
  const followed = new Map<string, number>();
  for (const { caller, home } of callers) {
    const tasks = TASK_FILES.flatMap(([pattern, names]) => (pattern.test(caller) ? names : []));
    const named = caller.split(/[^\w./-]+/).filter((word) => /\.sh$|\/[\w-]+$/.test(word));
    for (const folder of new Set([home, ...(ELSEWHERE.test(caller) ? packages : [])])) {
      for (const path of new Set([...tasks, ...named].map((name) => posix.join(folder, name)))) {
        const count = followed.get(folder) ?? 0;
        const text = count < MAX_CALLS ? await read(path) : undefined;
        if (text === undefined) continue;
        const commands = commandsIn(posix.basename(path), text.replaceAll("\r", ""), caller);
        // Another caller may reach other tasks of the same file.
        const earlier = scripts.get(path)?.commands;
        const known = new Set(earlier?.split("\n"));
        if (commands.split("\n").every((line) => !line || known.has(line))) continue;
        followed.set(folder, count + 1);
        scripts.set(path, { path, text, commands: earlier ? `${earlier}\n${commands}` : commands });
        callers.push({ caller: commands, home: folder });
      }
    }
  }
  return [...scripts.values()];
}

/** Of a file of named tasks, those that the caller names, and those that they name in turn. */
function commandsIn(name: string, text: string, caller: string): string {
  if (name === "lerna.json") return `${String(parseJsonTable(text)?.npmClient ?? "npm")} install`;
  let tasks: Map<string, string>;
  let roots = caller;
  // Nx names a task `project:target`.
  if (/\bnx\b/.test(caller)) roots += ` ${caller.replace(/(?<![\w.-])[\w.-]+:/g, " ")}`;
  if (name === "package.json") tasks = packageScripts(text);
  else if (/^(turbo|nx|project)\.jsonc?$/.test(name)) tasks = monorepoTasks(name, text);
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

/** Turborepo's tasks or Nx's targets, each as its own commands and a call of the tasks that it depends on. */
function monorepoTasks(name: string, text: string): Map<string, string> {
  const { tasks, pipeline, targets, targetDefaults } = parseJsonTable(text.replace(/^[ \t]*\/\/.*/gm, "")) ?? {};
  const runner = name.startsWith("turbo") ? "turbo" : "nx";
  const bodies = new Map<string, string>();
  for (const [id, task] of Object.entries(table(tasks ?? pipeline ?? targets ?? targetDefaults))) {
    const { command, options, dependsOn } = table(task);
    const own = [command, table(options).command, table(options).commands]
      .flat()
      .map((one) => table(one).command ?? one);
    const needed = [dependsOn ?? []].flat().map((one) => `${runner} run ${String(table(one).target ?? one)}`);
    const key = id.replace(/^[^#]*#/, "");
    bodies.set(key, [bodies.get(key), ...own, ...needed].filter((line) => typeof line === "string").join("\n"));
  }
  return bodies;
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
