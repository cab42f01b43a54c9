import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import type { Repository } from "../git/types.ts";
import { layoutOf } from "./checkout/layout.ts";
import { type Source, readSource } from "./checkout/source.ts";
import { commandEnvironment } from "./environment.ts";
import { removeFolder } from "./removal.ts";
import { sandboxSite } from "./sandbox/site.ts";
import { type View, viewOfHost } from "./sandbox/view.ts";
import type { Site } from "./site.ts";
import { Tenancy } from "./tenancy.ts";
import type { OpenOptions, ServerProcess, Workspace, WorkspaceSettings, Workspaces } from "./types.ts";
import { saveOriginal } from "./unsandboxed/copy.ts";
import { type Original, copiedSite, inPlaceSite } from "./unsandboxed/site.ts";
import { createWorkspace } from "./workspace.ts";

/** Begins at once to survey the checkout and to start the `work` workspace's worker, so `close` must be called. */
export function createWorkspaces(repo: Repository, settings: WorkspaceSettings): Workspaces {
  const sandboxed = settings.sandbox === "required";
  const folder = join(repo.stateDir, "workspaces");
  const closing = new AbortController();
  const tenancies = new Set<Promise<Tenancy>>();
  const reading = readSource(repo, settings, folder);
  let view: View | undefined;
  let original: Original | undefined;
  let workTree: string | undefined;

  const siteFor = async (name: string, source: Source): Promise<Site> => {
    closing.signal.throwIfAborted();
    const place = join(folder, name);
    if (sandboxed) {
      const secret = [repo.stateDir, repo.checkoutGitDir, repo.checkoutCommonDir];
      view ??= viewOfHost(repo.root, secret, settings.expose, commandEnvironment(settings.env, true));
      return sandboxSite(place, source, view, settings);
    }
    const copy = join(folder, "original");
    original ??= { folder: copy, saved: saveOriginal(repo, copy, closing.signal) };
    original.saved.catch(() => {});
    return name === "work"
      ? inPlaceSite(place, source, original, settings)
      : copiedSite(place, source, original, settings, closing.signal);
  };
  const rent = (name: string): Promise<Tenancy> => {
    const tenancy = reading.then(async (source) => new Tenancy(await siteFor(name, source)));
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
  let warmed: Promise<Tenancy> | undefined = rent("work");

  /** On the checkout as the job prepared it: a server that ran the model's files could be made to tell its secrets. */
  const serveApart = async (
    argv: string[],
    secrets: Record<string, string>,
    start: OpenOptions,
  ): Promise<ServerProcess> => {
    const apart = await open({ ...((await reading).survey.head ?? start), purpose: "scratch" }, false);
    const server = await apart.serve(argv, secrets);
    const exited = server.exited.finally(() => apart.close());
    return { ...server, exited, kill: () => server.kill().then(() => exited.then(() => {})) };
  };

  const open = async (options: OpenOptions, isForCommands: boolean): Promise<Workspace> => {
    const { commit, tree, purpose } = options;
    const isWork = purpose === "work";
    const rented = (isWork && warmed) || rent(isWork ? "work" : `${purpose}-${randomUUID().slice(0, 8)}`);
    if (isWork) [warmed, workTree] = [undefined, workTree ?? tree];
    const servers: ServerProcess[] = [];
    const close = async (): Promise<void> => {
      await Promise.all([vacate(rented, { keep: isWork }), ...servers.map((server) => server.kill())]);
    };
    try {
      const [source, tenancy] = await Promise.all([reading, rented]);
      const prepared = await tenancy.prepare(() =>
        layoutOf(source, tenancy.site, { commit, tree, workTree: workTree ?? tree }),
      );
      const serve = async (argv: string[], secrets: Record<string, string>): Promise<ServerProcess> => {
        const server = await serveApart(argv, secrets, options);
        servers.push(server);
        return server;
      };
      const cwd = resolve(tenancy.site.root, settings.workingDirectory);
      return createWorkspace({
        source,
        tenancy,
        prepared,
        cwd,
        close,
        serveApart: sandboxed && isForCommands ? serve : undefined,
      });
    } catch (error) {
      await close();
      throw error;
    }
  };

  return {
    sandboxed,
    open: (options) => open(options, true),
    async close({ keep = false } = {}) {
      closing.abort(new Error("The workspaces are closed."));
      await Promise.all([...tenancies].map((tenancy) => vacate(tenancy, { keep: true })));
      await original?.saved.catch(() => {});
      if (!keep) await removeFolder(folder, sandboxed);
    },
  };
}
