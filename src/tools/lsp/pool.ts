import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../errors.ts";
import { compileGlob } from "../../policy/glob.ts";
import type { Policy } from "../../policy/types.ts";
import { fromRoot } from "../paths.ts";
import type { ToolContext } from "../tool.ts";
import { type LanguageServer, type ServerFor, startLanguageServer } from "./server.ts";

const MAX_STARTS = 3;
const FILE_EVENT = { created: 1, changed: 2, deleted: 3 };

interface Slot {
  server?: LanguageServer;
  starts: number;
  problem?: Error;
  /** The files that differed from HEAD when the server was last told. */
  changed: Map<string, number>;
}

/** Starts each of the policy's language servers when one of its files is first worked on. */
export function createPool(commands: Policy["lsp"]): { serverFor: ServerFor; close(): Promise<void> } {
  const routes = Object.entries(commands).map(([glob, argv]) => ({
    matches: compileGlob(glob.includes("/") ? glob.replace(/^\.\//, "") : `**/${glob}`),
    argv,
  }));
  const slots = new Map<string, Slot>();

  return {
    async serverFor(path, context) {
      const inside = fromRoot(context.workspace, path);
      const argv = routes.find(({ matches }) => inside && matches(inside))?.argv;
      if (!argv) return undefined;
      const command = argv.join(" ");
      const slot: Slot = slots.get(command) ?? { starts: 0, changed: new Map() };
      slots.set(command, slot);
      if (slot.problem) throw slot.problem;

      try {
        if (!slot.server?.isAlive()) {
          if (++slot.starts > MAX_STARTS) throw new Error("it keeps exiting");
          slot.server = await startLanguageServer(argv, context.workspace, context.signal);
        }
      } catch (error) {
        context.signal.throwIfAborted();
        slot.problem = new Error(`The language server "${command}" is left out: ${messageOf(error)}`);
        context.emit({ type: "notice", text: slot.problem.message });
        throw slot.problem;
      }
      await announceChanges(slot, context);
      return slot.server;
    },
    close: async () => void (await Promise.all([...slots.values()].map(({ server }) => server?.close()))),
  };
}

/** Many servers leave watching the disk to their client, and commands change files too. */
async function announceChanges(slot: Slot, { workspace, signal }: ToolContext): Promise<void> {
  const command = "git --no-optional-locks -c core.quotePath=false status --porcelain -uall --no-renames";
  const { output } = await workspace.run(command, { timeoutMs: 10_000, signal, outputLimit: 200_000 });
  const changed = new Map<string, number>();
  for (const [, status = "", path = ""] of output.text.matchAll(/^([ ?A-Z]{2}) "?(.+?)"?$/gm)) {
    const isNew = /[?A]/.test(status) && !slot.changed.has(path);
    changed.set(path, status.includes("D") ? FILE_EVENT.deleted : isNew ? FILE_EVENT.created : FILE_EVENT.changed);
  }
  const restored = [...slot.changed].map(([path, type]): [string, number] => [
    path,
    type === FILE_EVENT.deleted ? FILE_EVENT.created : FILE_EVENT.changed,
  ]);
  const changes = [...new Map([...restored, ...changed])].map(([path, type]) => ({
    uri: pathToFileURL(join(workspace.root, path)).href,
    type,
  }));
  slot.changed = changed;
  if (changes.length > 0) slot.server?.notify("workspace/didChangeWatchedFiles", { changes });
}
