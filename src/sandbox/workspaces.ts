import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { SetupError } from "../errors.ts";
import type { Repository } from "../git/types.ts";
import { layoutOf } from "./checkout/layout.ts";
import { readSource } from "./checkout/source.ts";
import { removeFolder } from "./removal.ts";
import { isolatedBackend } from "./isolated/backend.ts";
import { Supervisor } from "./supervisor.ts";
import type { OpenOptions, Workspace, WorkspaceSettings, Workspaces } from "./types.ts";
import { inPlaceBackend } from "./in-place/backend.ts";
import { createWorkspace, withServersApart } from "./workspace.ts";

/** Begins at once to survey the checkout and to start the `work` workspace's worker, so `close` must be called. */
export function createWorkspaces(repo: Repository, settings: WorkspaceSettings): Workspaces {
  const sandboxed = settings.sandbox === "required";
  const folder = join(repo.stateDir, "workspaces");
  const reading = readSource(repo, settings, folder);
  const backend = (sandboxed ? isolatedBackend : inPlaceBackend)(repo, settings, folder);
  const supervisors = new Set<Promise<Supervisor>>();
  let isClosed = false;
  let workTree: string | undefined;

  const launch = (name: string): Promise<Supervisor> => {
    const supervisor = reading.then(async (source) => {
      if (isClosed) throw new Error("The workspaces are closed.");
      return new Supervisor(await backend.make(join(folder, name), source, name === "work"));
    });
    supervisors.add(supervisor);
    // A failure shows when the workspace is opened.
    supervisor.then((one) => one.live()).catch(() => {});
    return supervisor;
  };
  const release = async (supervisor: Promise<Supervisor>, { keep }: { keep: boolean }): Promise<void> => {
    const one = await supervisor.catch(() => undefined);
    await one?.close();
    if (one && !keep) await removeFolder(one.location.folder, sandboxed);
    supervisors.delete(supervisor);
  };
  let work = launch("work");

  const open = async ({ commit, tree, purpose }: OpenOptions): Promise<Workspace> => {
    const isWork = purpose === "work";
    if (isWork) workTree ??= tree;
    if (isWork && !supervisors.has(work)) work = launch("work");
    // The model waits while its work is checked, and an idle worker would only take memory.
    if (purpose === "proof") work.then((one) => one.rest()).catch(() => {});
    const started = isWork ? work : launch(`${purpose}-${randomUUID().slice(0, 8)}`);
    const close = (): Promise<void> => release(started, { keep: isWork });
    try {
      const [source, supervisor] = await Promise.all([reading, started]);
      const start = { commit, tree, workTree: workTree ?? tree, mayHaveDrifted: sandboxed && !isWork };
      const prepared = await supervisor.prepare(() => layoutOf(source, supervisor.location, start));
      const cwd = resolve(supervisor.location.root, settings.workingDirectory);
      const workspace = createWorkspace({ source, supervisor, prepared, cwd, close });
      // Work that is reopened may have removed it.
      if (isWork && prepared.isNew && cwd !== workspace.root && (await workspace.read(cwd, 0)).kind !== "folder") {
        throw new SetupError(
          `working_directory is "${settings.workingDirectory}", but the checkout has no such folder.`,
        );
      }
      return workspace;
    } catch (error) {
      await close();
      throw error;
    }
  };

  return {
    sandboxed,
    launched: Promise.allSettled([work]).then(() => setImmediate()),
    async open(options) {
      const workspace = await open(options);
      if (!sandboxed) return workspace;
      const { head = options } = (await reading).survey;
      return withServersApart(workspace, () => open({ ...head, purpose: "scratch" }));
    },
    async close({ keep = false } = {}) {
      isClosed = true;
      await backend.close(() => Promise.all([...supervisors].map((supervisor) => release(supervisor, { keep: true }))));
      if (!keep) await removeFolder(folder, sandboxed);
    },
  };
}
