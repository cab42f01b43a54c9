import { PassThrough, Writable } from "node:stream";
import pLimit from "p-limit";
import { unlessAborted } from "../abort.ts";
import { messageOf } from "../errors.ts";
import { ABSENT, diffEntries, missingFiles, withEntries } from "../git/trees.ts";
import { displayPath } from "../paths.ts";
import type { RunningWorker } from "./backend.ts";
import { findLaterEdits, type Source } from "./checkout/source.ts";
import { type Answer, type Connection, WorkerDied } from "./connection.ts";
import { blobId, contentOf, statOf } from "./disk.ts";
import { watchRefusals } from "./network/gateway.ts";
import type { Calls, Layout, Omission } from "./protocol.ts";
import type { Prepared, Supervisor } from "./supervisor.ts";
import type { CommandOptions, CommandResult, ServerProcess, Snapshot, Workspace } from "./types.ts";

/** No file operation takes this long, unless a command has hung the worker. */
const FILE_MS = 30_000;
const SNAPSHOT_MS = 600_000;
/** How long after a timeout or an abort a worker may stay silent, before it is ended with all that it runs. */
const REPLY_WAIT_MS = { timeout: 6000, aborted: 2000 };
const NO_OUTPUT = { text: "", bytes: 0, cut: false };
const WORKER_ENDED =
  "The workspace's processes all ended, background commands too. Its files are kept, and it will be restarted.";

const MAX_NAMED = 20;

export function createWorkspace(
  supervisor: Supervisor,
  prepared: Prepared,
  cwd: string,
  close: () => Promise<void>,
): Workspace {
  const { source, root, temp, env, whenWritable } = supervisor.location;
  const forChange = async (): Promise<RunningWorker> => {
    await whenWritable();
    return supervisor.live();
  };
  /** These calls can safely be repeated, so they are tried again if the worker dies. */
  const call = async <Name extends "read" | "write" | "snapshot">(
    name: Name,
    ask: Calls[Name]["ask"],
    bytes?: Buffer,
  ): Promise<Answer<Name>> => {
    const attempt = async (): Promise<Answer<Name>> => {
      const { connection } = await (name === "write" ? forChange() : supervisor.live());
      const timer = setTimeout(() => void connection.close(), name === "snapshot" ? SNAPSHOT_MS : FILE_MS);
      return connection.call(name, ask, { bytes }).finally(() => clearTimeout(timer));
    };
    return attempt().catch((error: unknown) => (error instanceof WorkerDied ? attempt() : Promise.reject(error)));
  };

  return {
    root,
    cwd,
    temp,
    env,
    run: async (command, options) => runOn(await forChange(), command, options),
    serve: async (argv, secrets = {}) => serveOn((await forChange()).connection, argv, secrets),
    async read(path, maxBytes) {
      const { answer, bytes } = await call("read", { path, maxBytes });
      return answer.kind === "file" ? { ...answer, bytes } : answer;
    },
    async write(path, bytes) {
      await call("write", { path }, bytes);
    },
    snapshot: snapshotter(source, prepared, supervisor.location.root, (known) => call("snapshot", { known })),
    close,
  };
}

/**
 * Gives each server that has secrets a workspace of its own. In the model's, a command could read the server's variables,
 * or edit a file that makes the server reveal them.
 */
export function withSeparateServers(workspace: Workspace, openSeparate: () => Promise<Workspace>): Workspace {
  const others: Workspace[] = [];
  return {
    ...workspace,
    async serve(argv, secrets = {}) {
      if (Object.keys(secrets).length === 0) return workspace.serve(argv);
      const separate = await openSeparate();
      others.push(separate);
      const server = await separate.serve(argv, secrets);
      return { ...server, exited: server.exited.finally(() => separate.close()) };
    },
    async close() {
      await Promise.all([workspace, ...others].map((one) => one.close()));
    },
  };
}

async function runOn(
  { connection, gateway }: RunningWorker,
  command: string,
  options: CommandOptions,
): Promise<CommandResult> {
  if (options.signal.aborted) return { ending: "aborted", output: NO_OUTPUT, refusedHosts: [], ms: 0 };
  const began = performance.now();
  const refusals = watchRefusals(gateway);
  const { lookedUp = [], ...answer } = await supervise(connection, command, options).catch((error: unknown) => {
    refusals([]);
    throw error;
  });
  const { refusedHosts, note } = refusals(lookedUp);
  const notes = [answer.note, note].filter(Boolean).join(" ");
  return { ...answer, note: notes || undefined, refusedHosts, ms: Math.round(performance.now() - began) };
}

/** Keeps a command's limits even when the worker does not. */
async function supervise(
  connection: Connection,
  command: string,
  { signal, ...options }: CommandOptions,
): Promise<Calls["run"]["answer"]> {
  let ending: CommandResult["ending"] = "killed";
  const timers: NodeJS.Timeout[] = [];
  const giveUpAfter = (ms: number, why: keyof typeof REPLY_WAIT_MS): void => {
    const giveUp = (): void => {
      ending = why;
      void connection.close();
    };
    timers.push(setTimeout(giveUp, Math.min(ms + REPLY_WAIT_MS[why], 2 ** 31 - 1)));
  };
  const call = connection.nextId;
  const abort = (): void => {
    giveUpAfter(0, "aborted");
    connection.call("abort", { call }).catch(() => {});
  };
  giveUpAfter(options.timeoutMs, "timeout");
  signal.addEventListener("abort", abort);
  try {
    return (await connection.call("run", { ...options, command })).answer;
  } catch (error) {
    if (error instanceof WorkerDied) return { ending, output: NO_OUTPUT, note: WORKER_ENDED };
    throw error;
  } finally {
    timers.forEach(clearTimeout);
    signal.removeEventListener("abort", abort);
  }
}

/** Has a worker run a server, and carries its stdio. */
function serveOn(connection: Connection, argv: string[], env: Record<string, string>): ServerProcess {
  const call = connection.nextId;
  const stdout = new PassThrough();
  const exited = connection
    .call("serve", { argv, env }, { onData: (data) => stdout.write(data) })
    .then(
      ({ answer }) => answer,
      (error: unknown) => ({ stderr: messageOf(error) }),
    )
    .finally(() => stdout.end());
  // A server that has ended says so through `exited`, so failed calls here tell nothing new.
  const feed = (done: () => void, bytes?: Buffer): void =>
    void connection
      .call("feed", { call, end: !bytes }, { bytes })
      .catch(() => {})
      .then(() => done());
  const stdin = new Writable({ write: (bytes: Buffer, _encoding, done) => feed(done, bytes), final: feed });
  return {
    stdin,
    stdout,
    exited,
    async kill() {
      connection.call("abort", { call }).catch(() => {});
      await exited;
    },
  };
}

/** Takes snapshots, one at a time, into errand's own repository. Nothing but a checked pack of objects crosses over. */
function snapshotter(
  source: Source,
  { layout, warnings }: Prepared,
  root: string,
  ask: (known: string) => Promise<Answer<"snapshot">>,
): (signal: AbortSignal) => Promise<Snapshot> {
  const isOverlay = layout.kind === "copy" && root === source.repo.root;
  let known = layout.tree;
  let missing: Promise<string[]> | undefined;
  const inOrder = pLimit(1);

  const take = async (signal: AbortSignal): Promise<Snapshot> => {
    signal.throwIfAborted();
    const { answer, bytes } = await ask(known);
    if (!/^[\da-f]{40,64}$/.test(answer.tree)) throw new Error("The workspace's snapshot is not a git tree.");
    // This refuses malformed objects, and a tree that holds a `.git`.
    if (bytes.length > 0) await source.repo.git(["index-pack", "--stdin", "--fsck-objects"], { input: bytes, signal });
    known = answer.tree;
    const kept = await withHiddenUnchanged(
      source,
      layout,
      isOverlay ? await withoutUsersEdits(source, layout, known) : known,
    );
    const omissions = [...answer.omissions, kept.omission].filter(({ paths }) => paths.length > 0);
    const absent = await (missing ??= findMissingFiles(source, layout));
    return {
      tree: kept.tree,
      warnings: [...warnings, ...omissions.map(describeOmission)],
      ...(omissions.some(({ isLoss }) => isLoss) && { hasLostEdits: true }),
      ...(absent.length > 0 && { missingFiles: absent }),
    };
  };

  return (signal) => unlessAborted(inOrder(take, signal), signal);
}

function describeOmission({ reason, paths }: Omission): string {
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "";
  return `Left out, because ${reason}: ${displayPath(paths.slice(0, MAX_NAMED).join(", "))}${more}.`;
}

/** An overlay shows the checkout as it is now, so what its owner saves there meanwhile would pass for the model's work. */
async function withoutUsersEdits({ repo, checkout }: Source, layout: Layout, tree: string): Promise<string> {
  const { root } = repo;
  const suspects = (await diffEntries(repo, layout.tree, tree)).filter(({ path, after }) => {
    const stats = statOf(root, path);
    if (after.mode === ABSENT) return !stats;
    const content = stats && stats.ctimeMs > checkout.at && contentOf(root, path);
    const forms = content ? [content, Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1")] : [];
    return forms.some((form) => blobId(form, tree) === after.id);
  });
  if (suspects.length === 0) return tree;
  // A file that the checkout never had is missing there too.
  const [later, earlier] = [await findLaterEdits(repo, checkout), new Set(checkout.dirty)];
  const wasThere = new Set(later.filter((path) => !earlier.has(path)));
  const theirs = suspects.filter(({ path, after }) => after.mode !== ABSENT || wasThere.has(path));
  return withEntries(
    repo,
    tree,
    theirs.map(({ before }) => before),
  );
}

/** A command knows a hidden file's id, and by naming it at another path could have errand bring out its content. */
async function withHiddenUnchanged(
  { repo, hiding }: Source,
  layout: Layout,
  tree: string,
): Promise<{ tree: string; omission: Omission }> {
  const blobs = new Set(layout.hiddenBlobs);
  const undone = (hiding ? await diffEntries(repo, layout.tree, tree) : [])
    .filter(({ path, after }) => hiding?.isHidden(path) || blobs.has(after.id))
    .map(({ before }) => before);
  const omission = { reason: "these files are hidden", paths: undone.map(({ path }) => path), isLoss: true };
  return { tree: undone.length > 0 ? await withEntries(repo, tree, undone) : tree, omission };
}

async function findMissingFiles({ repo, workingDirectory }: Source, { isSparse, tree }: Layout): Promise<string[]> {
  return isSparse ? (await missingFiles(repo, tree, workingDirectory)).map(({ path }) => displayPath(path)) : [];
}
