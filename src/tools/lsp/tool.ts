import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import type { Policy } from "../../policy/types.ts";
import type { Workspace } from "../../sandbox/types.ts";
import { clipLine } from "../../text.ts";
import { describeMissing } from "../paths.ts";
import { defineTool, type Tool, type ToolSet } from "../tool.ts";
import { diagnoseWith } from "./diagnose.ts";
import { createPool } from "./pool.ts";
import { type Diagnose, type Position, readSource, type ServerFor } from "./server.ts";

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
