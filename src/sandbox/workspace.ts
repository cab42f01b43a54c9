import { PassThrough, Writable } from "node:stream";
import { messageOf } from "../errors.ts";
import { watchRefusals } from "./network/gateway.ts";
import type { Source } from "./checkout/source.ts";
import { type Answer, type Connection, WorkerDied } from "./connection.ts";
import type { Calls } from "./protocol.ts";
import { snapshotter } from "./snapshots.ts";
import type { Live } from "./backend.ts";
import type { Prepared, Supervisor } from "./supervisor.ts";
import type { CommandOptions, CommandResult, ServerProcess, Workspace } from "./types.ts";

/** No file operation takes this long, unless a command has hung the worker. */
const FILE_MS = 30_000;
const SNAPSHOT_MS = 600_000;
/** How long after a timeout or an abort a worker may stay silent, before it is ended with all that it runs. */
const REPLY_WAIT_MS = { timeout: 6000, aborted: 2000 };
const NO_OUTPUT = { text: "", bytes: 0, cut: false };
const WORKER_ENDED =
  "The workspace's processes all ended, background commands too. Its files are kept, and it will be restarted.";

interface Parts {
  source: Source;
  supervisor: Supervisor;
  prepared: Prepared;
  cwd: string;
  close(): Promise<void>;
}

export function createWorkspace({ source, supervisor, prepared, cwd, close }: Parts): Workspace {
  const forChange = async (): Promise<Live> => {
    await supervisor.location.changeable();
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
    root: supervisor.location.root,
    cwd,
    temp: supervisor.location.temp,
    env: supervisor.location.env,
    run: async (command, options) => runOn(await forChange(), command, options),
    serve: async (argv, secrets = {}) => serveOn((await forChange()).connection, argv, secrets),
    async read(path, maxBytes) {
      const { answer, bytes } = await call("read", { path, maxBytes });
      return answer.kind === "file" ? { ...answer, bytes } : answer;
    },
    async write(path, bytes) {
      await call("write", { path }, bytes);
    },
    snapshot: snapshotter(source, prepared, (known) => call("snapshot", { known })),
    close,
  };
}

/**
 * Gives each server that has secrets a workspace of its own. Beside commands they could read its variables, and on the
 * model's files it could be made to tell them.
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

async function runOn({ connection, gateway }: Live, command: string, options: CommandOptions): Promise<CommandResult> {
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
  connection: Live["connection"],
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
  const stdin = new Writable({
    write: (bytes: Buffer, _encoding, done) =>
      void connection
        .call("feed", { call }, { bytes })
        .catch(() => {})
        .then(() => done()),
    final: (done) =>
      void connection
        .call("feed", { call, end: true })
        .catch(() => {})
        .then(() => done()),
  });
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
