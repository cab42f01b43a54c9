import type { ToolContext } from "../tool.ts";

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
