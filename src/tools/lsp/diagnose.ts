import { clipLine, firstFew } from "../../text.ts";
import type { ToolContext } from "../tool.ts";
import {
  type Diagnose,
  type Diagnostic,
  type LanguageServer,
  type OpenDocument,
  readSource,
  type ServerFor,
} from "./server.ts";

const MAX_ERRORS = 10;
const TSSERVER = "typescript.tsserverRequest";
/** For servers that only publish: how long to wait for their first diagnostics, and for more after those. */
const FIRST_DIAGNOSTICS_MS = 5000;
const QUIET_MS = 400;

interface Problem {
  line: number;
  message: string;
}

/** Compares a file's errors before and after a change. Trouble with a server never stops the change. */
export function diagnoseWith(serverFor: ServerFor): Diagnose {
  return async (path, change, context) => {
    const server = await serverFor(path, context).catch(() => undefined);
    const check = async (): Promise<Problem[] | undefined> =>
      server && errorsIn(server, path, context).catch(() => undefined);
    const before = await check();
    context.signal.throwIfAborted();
    await change();
    const after = before && (await check());
    if (!before || !after) return "";

    // Lines move, so an error counts as old as often as its message was there before.
    const old = before.map(({ message }) => message);
    const fresh = after.filter(({ message }) => !old.includes(message) || !old.splice(old.indexOf(message), 1));
    if (fresh.length === 0) return "";
    const listed = firstFew(
      fresh,
      MAX_ERRORS,
      ({ line, message }) => `line ${line}: ${clipLine(message.replace(/\s+/g, " "), 300)}`,
    );
    return ["\nNew errors:", ...listed].join("\n");
  };
}

async function errorsIn(server: LanguageServer, path: string, { workspace, signal }: ToolContext): Promise<Problem[]> {
  const text = await readSource(workspace, path);
  if (text === undefined) return [];
  return server.withDocument(path, text, async (document) => {
    if (server.capabilities.executeCommandProvider?.commands.includes(TSSERVER))
      return askTsserver(server, document, signal);
    const diagnostics =
      (server.capabilities.diagnosticProvider ? undefined : await published(server, document)) ??
      (await pull(server, document, signal));
    return diagnostics
      .filter(({ severity = 1 }) => severity === 1)
      .map(({ range, message }) => ({ line: range.start.line + 1, message }));
  });
}

async function pull(server: LanguageServer, { uri }: OpenDocument, signal: AbortSignal): Promise<Diagnostic[]> {
  return (await server.request<{ items: Diagnostic[] }>("textDocument/diagnostic", { textDocument: { uri } }, signal))
    .items;
}

/** typescript-language-server publishes in several rounds and never says that it has finished, but it relays questions. */
async function askTsserver(server: LanguageServer, { uri }: OpenDocument, signal: AbortSignal): Promise<Problem[]> {
  type Reply = { body?: { start: { line: number }; text: string; category: string }[] };
  const replies = await Promise.all(
    ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"].map((question) =>
      server.request<Reply>(
        "workspace/executeCommand",
        { command: TSSERVER, arguments: [question, { file: uri }] },
        signal,
      ),
    ),
  );
  return replies
    .flatMap(({ body = [] }) => body)
    .filter(({ category }) => category === "error")
    .map(({ start, text }) => ({ line: start.line, message: text }));
}

/** Gives nothing when the server turns out to use pull diagnostics, which some register only after starting. */
function published(server: LanguageServer, { uri, version }: OpenDocument): Promise<Diagnostic[] | undefined> {
  return new Promise((resolve) => {
    let latest: Diagnostic[] = [];
    let deadline = Date.now() + FIRST_DIAGNOSTICS_MS;
    const limit = deadline + FIRST_DIAGNOSTICS_MS;
    server.onDiagnostics = (news) => {
      if (news.uri !== uri || (news.version ?? version) !== version) return;
      latest = news.diagnostics;
      deadline = Math.min(limit, Date.now() + QUIET_MS);
    };
    const poll = setInterval(() => {
      const wantsAsking = Boolean(server.capabilities.diagnosticProvider);
      if (Date.now() < deadline && !wantsAsking && server.isAlive()) return;
      clearInterval(poll);
      resolve(wantsAsking ? undefined : latest);
    }, 25);
  });
}
