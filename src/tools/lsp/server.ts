import { extname } from "node:path";
import { PassThrough } from "node:stream";
import { pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import { within } from "../../abort.ts";
import type { Workspace } from "../../sandbox/types.ts";
import { decodeFile } from "../text-file.ts";
import { describeExit, type ToolContext } from "../tool.ts";

/** Makes a change to the file at this absolute path. Gives the errors that it brought in, as lines to append, or "". */
export type Diagnose = (path: string, change: () => Promise<void>, context: ToolContext) => Promise<string>;

/** Both count from 0. */
export interface Position {
  line: number;
  character: number;
}

export interface Diagnostic {
  range: { start: Position };
  /** 1 is an error, and is also what no severity means. */
  severity?: number;
  message: string;
}

export interface Capabilities {
  diagnosticProvider?: unknown;
  executeCommandProvider?: { commands: string[] };
}

export interface OpenDocument {
  uri: string;
  version: number;
}

export interface LanguageServer {
  readonly capabilities: Capabilities;
  isAlive(): boolean;
  request<Result>(method: string, params: object, signal: AbortSignal): Promise<Result>;
  notify(method: string, params: object): void;
  /** Documents are open only while they are asked about, so a command's edits never leave a stale one behind. */
  withDocument<Result>(path: string, text: string, work: (document: OpenDocument) => Promise<Result>): Promise<Result>;
  onDiagnostics?: (published: { uri: string; version?: number; diagnostics: Diagnostic[] }) => void;
  close(): Promise<void>;
}

/** The running server for this absolute path, told of every change on disk. Nothing when the policy names none. */
export type ServerFor = (path: string, context: ToolContext) => Promise<LanguageServer | undefined>;

/** A server's first answer may wait for it to load the whole project. */
const TIMEOUT_MS = 60_000;
const LANGUAGES: Record<string, string> = {
  ...Object.fromEntries(["ts", "mts", "cts"].map((extension) => [extension, "typescript"])),
  ...Object.fromEntries(["js", "mjs", "cjs"].map((extension) => [extension, "javascript"])),
  ...Object.fromEntries(["cc", "cxx", "hpp", "h"].map((extension) => [extension, "cpp"])),
  tsx: "typescriptreact",
  jsx: "javascriptreact",
  py: "python",
  pyi: "python",
  rs: "rust",
  rb: "ruby",
  cs: "csharp",
  kt: "kotlin",
  sh: "shellscript",
  yml: "yaml",
};
const CLIENT_CAPABILITIES = {
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: {
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
  },
};

/** Starts a language server inside the workspace, and speaks the protocol to it. */
export async function startLanguageServer(
  argv: string[],
  workspace: Workspace,
  signal: AbortSignal,
): Promise<LanguageServer> {
  const process = await workspace.serve(argv);
  // A failed write would surface as an unhandled rejection inside the library. The server's exit says why anyway.
  const input = new PassThrough();
  input.pipe(process.stdin).on("error", () => {});
  const connection = createMessageConnection(new StreamMessageReader(process.stdout), new StreamMessageWriter(input));
  const root = { uri: pathToFileURL(workspace.cwd).href, name: "workspace" };
  const capabilities: Capabilities = {};
  let version = 0;
  let exit: Error | undefined;
  void process.exited.then((ended) => {
    exit = new Error(describeExit(ended));
    connection.dispose();
  });

  /** Disposing of the connection rejects all that is pending, but only the exit says why. */
  async function untilExit<Value>(send: () => Promise<Value>): Promise<Value> {
    try {
      return await send();
    } catch (error) {
      throw exit ?? error;
    }
  }

  const server: LanguageServer = {
    capabilities,
    isAlive: () => exit === undefined,
    request: (method, params, until) =>
      within(
        untilExit(() => connection.sendRequest(method, params)),
        TIMEOUT_MS,
        until,
      ),
    notify: (method, params) => void untilExit(() => connection.sendNotification(method, params)).catch(() => {}),
    async withDocument(path, text, work) {
      const uri = pathToFileURL(path).href;
      const extension = extname(path).slice(1);
      const textDocument = { uri, languageId: LANGUAGES[extension] ?? extension, version: ++version, text };
      server.notify("textDocument/didOpen", { textDocument });
      try {
        return await work({ uri, version });
      } finally {
        server.notify("textDocument/didClose", { textDocument: { uri } });
      }
    },
    async close() {
      connection.dispose();
      await process.kill();
    },
  };

  connection.onRequest("workspace/configuration", ({ items }: { items: unknown[] }) => items.map(() => null));
  connection.onRequest("workspace/workspaceFolders", () => [root]);
  connection.onRequest("client/registerCapability", ({ registrations }: { registrations: { method: string }[] }) => {
    if (registrations.some(({ method }) => method === "textDocument/diagnostic"))
      capabilities.diagnosticProvider = true;
    return null;
  });
  connection.onRequest(() => null);
  connection.onNotification(
    "textDocument/publishDiagnostics",
    (params: { uri: string; version?: number; diagnostics: Diagnostic[] }) => server.onDiagnostics?.(params),
  );
  connection.listen();

  try {
    const params = { processId: null, rootUri: root.uri, workspaceFolders: [root], capabilities: CLIENT_CAPABILITIES };
    Object.assign(
      capabilities,
      (await server.request<{ capabilities: Capabilities }>("initialize", params, signal)).capabilities,
    );
    server.notify("initialized", {});
    return server;
  } catch (error) {
    await server.close();
    throw error;
  }
}

const MAX_BYTES = 4 * 1024 * 1024;

/** A file's text, unless it is missing, binary or too large for a language server. */
export async function readSource(workspace: Workspace, path: string): Promise<string | undefined> {
  const entry = await workspace.read(path, MAX_BYTES);
  return entry.kind === "file" && entry.size <= MAX_BYTES ? decodeFile(entry.bytes)?.text : undefined;
}
