import type { Readable, Writable } from "node:stream";
import type { Network } from "../policy/types.ts";
import type { GitSeed } from "./git-dir.ts";
import type { Ceilings, CommandOptions, CommandResult } from "./types.ts";

/** Where and how a worker works. Every path is as the worker sees it. */
export interface WorkerSetup {
  root: string;
  cwd: string;
  env: Record<string, string>;
  /** Every process that it can see comes from one of its commands. */
  ownsAllProcesses: boolean;
  /** For the worker's own files. */
  privateDir: string;
  /** For the whole output of commands. */
  outputDir: string;
  /** Commands are tagged with the numbers just below this one. */
  tagBase: number;
  ceilings?: Partial<Ceilings>;
  /** The folder of the gateway's sockets, and what lies behind them. */
  gateway?: { folder: string; network: Network };
}

/** How to turn the checkout into a workspace, and how to take snapshots of it. Paths are relative to its root. */
export interface Layout {
  /** A copy gets git directories of its own, and loses its hidden files. The user's own checkout keeps both. */
  kind: "copy" | "checkout";
  commit: string;
  tree: string;
  git: GitSeed;
  /** Submodules, and other repositories inside the checkout. */
  nested: { path: string; git?: GitSeed }[];
  /** The tree that the checkout's tracked files hold, when they are known to hold one. */
  current?: string;
  isSparse: boolean;
  /** Files that count as tracked, though the checkout's index does not describe them as they are. */
  dirty: string[];
  /** Where dirty files are kept before they are overwritten in place. */
  backupDir: string;
  hidden: string[];
  /** The hidden paths that are still on the disk. At any other, a file is one that the model made. */
  unreadable: string[];
  hiddenTracked: string[];
  /** The ids of all that hidden files have held. */
  hiddenBlobs: string[];
  /** What earlier steps left outside git. A folder's name ends in a slash. */
  untracked: string[];
  ignored: string[];
  /** Tracked files that the job edited and marked as unchanged. They keep the job's content. */
  locallyEdited: string[];
  /** Such files that the tree changes, and that get the tree's content. */
  replacedLocalEdits: string[];
  /** When the checkout was scanned, in epoch milliseconds. */
  scannedAt: number;
  /** Filters that git must run and that cannot run here, such as one that encrypts. */
  unavailableFilters: string[];
  /** The absolute path of the index that the model's own git commands use. */
  commandIndex: string;
  /** A folder that holds the checkout as the job prepared it. */
  original: string;
}

/** Edits that a snapshot does not carry. */
export interface Omission {
  reason: string;
  paths: string[];
  /** Whether they were probably meant to be part of the change. */
  isLoss: boolean;
}

export type RunRequest = Omit<CommandOptions, "signal"> & { command: string };

/** What a worker can be asked, and what it answers. Raw bytes travel beside either. */
export interface Calls {
  start: { ask: WorkerSetup; answer: null };
  /** `fresh`: no command has run here yet, so the files must be laid out. Answers with warnings. */
  prepare: { ask: { layout: Layout; fresh: boolean }; answer: string[] };
  /** `lookedUp` are the hosts that programs tried to reach without the proxy. */
  run: { ask: RunRequest; answer: Omit<CommandResult, "refusedHosts" | "ms"> & { lookedUp?: string[] } };
  /** Whether no process of any command is left. */
  idle: { ask: null; answer: boolean };
  /** Answers when the server has ended. Its stdout arrives meanwhile, in frames of `data`. */
  serve: { ask: { argv: string[]; env: Record<string, string> }; answer: { exitCode?: number; stderr: string } };
  /** `call` is the id of a `serve`. */
  feed: { ask: { call: number; end?: boolean }; answer: null };
  /** `call` is the id of a `run` or a `serve`. */
  abort: { ask: { call: number }; answer: null };
  read: {
    ask: { path: string; maxBytes: number };
    answer: { path: string } & (
      | { kind: "file"; size: number }
      | { kind: "folder"; names: string[] }
      | { kind: "missing"; isHidden?: boolean }
      | { kind: "special" }
    );
  };
  write: { ask: { path: string }; answer: null };
  /** The bytes are a pack of the objects that the tree `known` lacks. */
  snapshot: { ask: { known: string }; answer: { tree: string; omissions: Omission[] } };
}

export type Request = { [Name in keyof Calls]: { id: number; name: Name; ask: Calls[Name]["ask"] } }[keyof Calls];

export interface Reply {
  id: number;
  answer?: unknown;
  error?: string;
  data?: true;
}

const HEADER = 8;
const MAX_FRAME = 2 ** 29;
const NOTHING = Buffer.alloc(0);

/** A frame is two lengths, a JSON message and raw bytes. */
export function sendFrame(stream: Writable, message: object, bytes: Buffer = NOTHING): void {
  const json = Buffer.from(JSON.stringify(message));
  const header = Buffer.allocUnsafe(HEADER);
  header.writeUInt32BE(json.length, 0);
  header.writeUInt32BE(bytes.length, 4);
  stream.write(Buffer.concat([header, json, bytes]));
}

/** Destroys the stream when it carries anything but frames. */
export function receiveFrames<Message>(stream: Readable, receive: (message: Message, bytes: Buffer) => void): void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = HEADER;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let rest = Buffer.concat(chunks);
    try {
      while (rest.length >= (needed = frameLength(rest))) {
        const split = HEADER + rest.readUInt32BE(0);
        receive(JSON.parse(rest.toString("utf8", HEADER, split)) as Message, rest.subarray(split, needed));
        rest = rest.subarray(needed);
      }
    } catch (error) {
      stream.destroy(error as Error);
    }
    chunks = [rest];
    held = rest.length;
  });
}

function frameLength(buffer: Buffer): number {
  const length = buffer.length < HEADER ? HEADER : HEADER + buffer.readUInt32BE(0) + buffer.readUInt32BE(4);
  if (length > MAX_FRAME) throw new Error(`A frame of ${length} bytes is too long.`);
  return length;
}
