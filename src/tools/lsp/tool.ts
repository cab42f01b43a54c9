import { join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { messageOf } from "../../errors.ts";
import { compileGlob } from "../../policy/glob.ts";
import type { Policy } from "../../policy/types.ts";
import type { Workspace } from "../../sandbox/types.ts";
import { clipLine } from "../../text.ts";
import { describeMissing, fromRoot } from "../paths.ts";
import { defineTool, type Tool, type ToolContext, type ToolSet } from "../tool.ts";
import { diagnoseWith } from "./diagnose.ts";
import {
  type Diagnose,
  type LanguageServer,
  type Position,
  readSource,
  type ServerFor,
  startLanguageServer,
} from "./server.ts";

const MAX_PLACES = 100;
const MAX_SYMBOLS = 400;
/** The kinds of symbol whose children are worth listing: module, namespace, package, class, enum, interface, struct. */
const CONTAINERS = new Set([2, 3, 4, 5, 10, 11, 23]);

interface Location {
  uri: string;
  range: { start: Position; end: Position };
}

interface DocumentSymbol {
  name: string;
  kind: number;
  range?: Location["range"];
  location?: Location;
  children?: DocumentSymbol[];
}

export function openLanguageServers(commands: Policy["lsp"]): ToolSet & { diagnose: Diagnose } {
  const { serverFor, close } = createPool(commands);
  return { tools: [lsp(serverFor, Object.keys(commands).join(" "))], diagnose: diagnoseWith(serverFor), close };
}

function lsp(serverFor: ServerFor, globs: string): Tool {
  return defineTool({
    name: "lsp",
    description: `Find the definition of, or references to, a symbol used in a file (at line, if given), or list a file's symbols. For ${globs}`,
    args: {
      action: z.enum(["definition", "references", "symbols"]),
      path: z.string(),
      symbol: z.optional(z.string()),
      line: z.optional(z.number()),
    },
    label: ({ action, path, symbol }) => `Find ${action}${symbol ? ` of ${symbol}` : ""} in ${path}`,

    async run({ action, path, symbol, line }, context) {
      const { workspace, signal } = context;
      const entry = await workspace.read(path, 0);
      if (entry.kind === "missing") throw new Error(await describeMissing(path, workspace));
      const [server, text] = await Promise.all([serverFor(entry.path, context), readSource(workspace, entry.path)]);
      if (!server) throw new Error(`No language server covers ${path}, only ${globs}. Use grep.`);
      if (text === undefined) throw new Error(`${path} is not a source file of a size that can be analysed.`);
      context.touch(entry.path);

      return server.withDocument(entry.path, text, async ({ uri }) => {
        const textDocument = { uri };
        if (action === "symbols") {
          const symbols = await server.request<DocumentSymbol[] | null>(
            "textDocument/documentSymbol",
            { textDocument },
            signal,
          );
          return limited(outline(symbols ?? [], ""), MAX_SYMBOLS);
        }
        if (!symbol) throw new Error(`Not run: ${action} needs symbol.`);
        const params = { textDocument, position: locate(text, symbol, line), context: { includeDeclaration: true } };
        const found = await server.request<Location | Location[] | null>(`textDocument/${action}`, params, signal);
        return describePlaces([found ?? []].flat(), workspace);
      });
    },
  });
}

/** Models cannot count columns, and miscount lines, so the symbol is looked for nearest to the line that they give. */
function locate(text: string, symbol: string, near: number | undefined): Position {
  const name = symbol.match(/[\p{L}\p{N}_$]+/gu)?.at(-1);
  const places = text.split("\n").flatMap((content, line) => {
    const word = [...content.matchAll(/[\p{L}\p{N}_$]+/gu)].find(([found]) => found === name);
    const isComment = /^\s*(?:#\s|\/\/|\/?\*)/.test(content);
    return word
      ? [{ line, character: word.index, away: Math.abs(line + 1 - (near ?? 0)) + (isComment ? 1e6 : 0) }]
      : [];
  });
  const place = places.sort((one, other) => one.away - other.away)[0];
  if (!place) throw new Error(`${symbol} does not occur in that file.`);
  return { line: place.line, character: place.character };
}

async function describePlaces(places: Location[], workspace: Workspace): Promise<string> {
  const sources = new Map<string, string[]>();
  const described: string[] = [];
  for (const { uri, range } of places) {
    const path = uri.startsWith("file:") ? fileURLToPath(uri) : undefined;
    if (path && !sources.has(path) && described.length < MAX_PLACES) {
      sources.set(path, (await readSource(workspace, path))?.split("\n") ?? []);
    }
    const code = sources.get(path ?? "")?.[range.start.line]?.trim() ?? "";
    described.push(`${path ? relative(workspace.cwd, path) : uri}:${range.start.line + 1}: ${clipLine(code, 200)}`);
  }
  return limited([...new Set(described)], MAX_PLACES);
}

function outline(symbols: DocumentSymbol[], indent: string): string[] {
  return symbols
    .map((symbol) => ({ ...symbol, range: symbol.range ?? symbol.location?.range }))
    .sort((one, other) => (one.range?.start.line ?? 0) - (other.range?.start.line ?? 0))
    .flatMap(({ name, kind, range, children = [] }) => {
      const lines = new Set([range?.start.line, range?.end.line].map((line = 0) => line + 1));
      return [
        `${indent}${name} ${[...lines].join("-")}`,
        ...(CONTAINERS.has(kind) ? outline(children, `${indent} `) : []),
      ];
    });
}

function limited(lines: string[], max: number): string {
  const more = lines.length > max ? [`[${lines.length - max} more]`] : [];
  return [...lines.slice(0, max), ...more].join("\n") || "[none found]";
}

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
function createPool(commands: Policy["lsp"]): { serverFor: ServerFor; close(): Promise<void> } {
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
