import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { SetupError } from "../errors.ts";
import type { Repository } from "../git/types.ts";
import { layoutOf } from "./checkout/layout.ts";
import { readSource } from "./checkout/source.ts";
import { removeFolder } from "./removal.ts";
import { sandboxSites } from "./sandbox/sites.ts";
import { Tenancy } from "./tenancy.ts";
import type { OpenOptions, Workspace, WorkspaceSettings, Workspaces } from "./types.ts";
import { unsandboxedSites } from "./unsandboxed/sites.ts";
import { createWorkspace, withServersApart } from "./workspace.ts";

/** Begins at once to survey the checkout and to start the `work` workspace's worker, so `close` must be called. */
export function createWorkspaces(repo: Repository, settings: WorkspaceSettings): Workspaces {
  const sandboxed = settings.sandbox === "required";
  const folder = join(repo.stateDir, "workspaces");
  const reading = readSource(repo, settings, folder);
  const sites = (sandboxed ? sandboxSites : unsandboxedSites)(repo, settings, folder);
  const tenancies = new Set<Promise<Tenancy>>();
  let isClosed = false;
  let workTree: string | undefined;

  const rent = (name: string): Promise<Tenancy> => {
    const tenancy = reading.then(async (source) => {
      if (isClosed) throw new Error("The workspaces are closed.");
      return new Tenancy(await sites.make(join(folder, name), source, name === "work"));
    });
    tenancies.add(tenancy);
    // A failure shows when the workspace is opened.
    tenancy.then((one) => one.live()).catch(() => {});
    return tenancy;
  };
  const vacate = async (tenancy: Promise<Tenancy>, { keep }: { keep: boolean }): Promise<void> => {
    const one = await tenancy.catch(() => undefined);
    await one?.close();
    if (one && !keep) await removeFolder(one.site.folder, sandboxed);
    tenancies.delete(tenancy);
  };
  let work = rent("work");

  const open = async ({ commit, tree, purpose }: OpenOptions): Promise<Workspace> => {
    const isWork = purpose === "work";
    if (isWork) workTree ??= tree;
    if (isWork && !tenancies.has(work)) work = rent("work");
    // The model waits while its work is checked, and an idle worker would only take memory.
    if (purpose === "proof") work.then((one) => one.rest()).catch(() => {});
    const rented = isWork ? work : rent(`${purpose}-${randomUUID().slice(0, 8)}`);
    const close = (): Promise<void> => vacate(rented, { keep: isWork });
    try {
      const [source, tenancy] = await Promise.all([reading, rented]);
      const start = { commit, tree, workTree: workTree ?? tree, mayHaveDrifted: sandboxed && !isWork };
      const prepared = await tenancy.prepare(() => layoutOf(source, tenancy.site, start));
      const cwd = resolve(tenancy.site.root, settings.workingDirectory);
      const workspace = createWorkspace({ source, tenancy, prepared, cwd, close });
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
      await sites.close(() => Promise.all([...tenancies].map((tenancy) => vacate(tenancy, { keep: true }))));
      if (!keep) await removeFolder(folder, sandboxed);
    },
  };
}
