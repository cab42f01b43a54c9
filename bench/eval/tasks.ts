import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import * as z from "zod/mini";
import { SetupError } from "../../src/errors.ts";
import { inSandbox } from "./sandbox.ts";

const files = z.record(z.string(), z.string());
const schema = z.strictObject({
  task: z.string(),
  /** The repository's own check, which the agent may run. */
  check: z.string(),
  files,
  /** Runs after `hidden` is written over the agent's files. Exit 0 means solved. */
  judge: z.string(),
  hidden: files,
  /** One edit that solves it, to show that the task is fair. No agent sees it. */
  solution: z.optional(z.strictObject({ path: z.string(), from: z.string(), to: z.string() })),
});

export type Task = z.infer<typeof schema> & { name: string };

export const BUNDLED_TASKS = join(import.meta.dirname, "tasks");

export function loadTasks(folder: string): Task[] {
  const names = readdirSync(folder).filter((name) => /\.ya?ml$/.test(name));
  return names.sort().map((name) => {
    const task = schema.safeParse(parse(readFileSync(join(folder, name), "utf8")));
    if (task.success) return { ...task.data, name: name.replace(/\.ya?ml$/, "") };
    const [{ path, code }] = task.error.issues;
    throw new SetupError(
      `${join(folder, name)}: "${path.join(".")}" is wrong (${code}). See docs/eval.md for a task's keys.`,
    );
  });
}

/** Runs the hidden tests on a tree. A model wrote that code, so it runs in the sandbox. */
export function isSolved(task: Task, repo, tree: string): Promise<boolean> {
  return inSandbox(repo, tree, {}, async (workspace) => {
    for (const [path, text] of Object.entries(task.hidden)) await workspace.write(path, Buffer.from(text));
    const { exitCode } = await workspace.run(task.judge, { timeoutMs: 60_000, signal: new AbortController().signal });
    return exitCode === 0;
  });
}
