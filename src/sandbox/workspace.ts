import type { Source } from "./checkout/source.ts";
import { type Answer, WorkerDied } from "./connection.ts";
import type { Calls } from "./protocol.ts";
import { runOn } from "./run.ts";
import { serveOn } from "./serve.ts";
import { snapshotter } from "./snapshots.ts";
import type { Live } from "./backend.ts";
import type { Prepared, Supervisor } from "./supervisor.ts";
import type { Workspace } from "./types.ts";

/** No file operation takes this long, unless a command has hung the worker. */
const FILE_MS = 30_000;
const SNAPSHOT_MS = 600_000;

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
  /** These calls can safely be repeated, so they outlive one death of the worker. */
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
export function withServersApart(workspace: Workspace, openApart: () => Promise<Workspace>): Workspace {
  const others: Workspace[] = [];
  return {
    ...workspace,
    async serve(argv, secrets = {}) {
      if (Object.keys(secrets).length === 0) return workspace.serve(argv);
      const apart = await openApart();
      others.push(apart);
      const server = await apart.serve(argv, secrets);
      return { ...server, exited: server.exited.finally(() => apart.close()) };
    },
    async close() {
      await Promise.all([workspace, ...others].map((one) => one.close()));
    },
  };
}
