import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { SetupError } from "../errors.ts";
import { treeOf } from "../git/trees.ts";
import type { Repository } from "../git/types.ts";
import { loadState, saveState } from "../state-file.ts";
import type { Location } from "./backend.ts";
import type { LayoutTarget } from "./checkout/layout.ts";
import { readSource, type Source } from "./checkout/source.ts";
import { inPlaceBackend } from "./in-place/backend.ts";
import { isolatedBackend } from "./isolated/backend.ts";
import { forStranger, recordLayer, withLayers, withOnlyTrackedFiles } from "./layer-files.ts";
import { Supervisor } from "./supervisor.ts";
import type { OpenOptions, Workspace, Workspaces, WorkspaceSettings } from "./types.ts";
import { createWorkspace, withSeparateServers } from "./workspace.ts";

type Launch = Promise<Supervisor>;

/** Begins at once to scan the checkout and to start the `work` workspace's worker, so `close` must be called. */
export function createWorkspaces(repo: Repository, settings: WorkspaceSettings): Workspaces {
  const folder = join(repo.stateDir, "workspaces");
  const reading = readSource(repo, settings, folder).then((source) =>
    settings.fromStranger ? forStranger(source) : source,
  );
  const backend = (settings.sandbox === "required" ? isolatedBackend : inPlaceBackend)(repo, settings, folder);
  const launches = new Set<Launch>();
  const workLayersFile = join(folder, "work-layers.json");
  let workLayers = loadState<string[]>(workLayersFile) ?? [];
  let workTree: string | undefined;
  let isClosed = false;

  const launch = (make: (source: Source) => Promise<Location>): Launch => {
    const launched = reading.then(async (source) => {
      if (isClosed) throw new Error("The workspaces are closed.");
      return new Supervisor(await make(source));
    });
    launches.add(launched);
    // A failure shows when the workspace is opened.
    launched.then((supervisor) => supervisor.live()).catch(() => {});
    return launched;
  };
  const launchIn = (name: string, isWork: boolean, layers: string[]): Launch =>
    launch((source) => backend.make(join(folder, name), withLayers(source, folder, layers), { isWork, layers }));
  const launchWork = (): Launch => launchIn(workLayers.length > 0 ? "work-after-setup" : "work", true, workLayers);
  const release = async (launched: Launch, { keep }: { keep: boolean }): Promise<void> => {
    const supervisor = await launched.catch(() => undefined);
    await supervisor?.close();
    if (supervisor && !keep) await backend.remove(supervisor.location.folder);
    launches.delete(launched);
  };
  let work = launchWork();

  const prepare = async (launched: Launch, target: LayoutTarget, { keep }: { keep: boolean }): Promise<Workspace> => {
    const close = (): Promise<void> => release(launched, { keep });
    try {
      const supervisor = await launched;
      const prepared = await supervisor.prepare(target);
      const cwd = resolve(supervisor.location.root, settings.workingDirectory);
      const workspace = createWorkspace(supervisor, prepared, cwd, close);
      // In a workspace that is reopened, the model may have removed the folder.
      const mustExist = launched === work && prepared.isNew && cwd !== workspace.root;
      if (mustExist && (await workspace.read(cwd, 0)).kind !== "folder") {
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

  const open = ({ commit, tree, purpose, layers = [] }: OpenOptions): Promise<Workspace> => {
    if (purpose !== "work") {
      // The model waits while its work is checked, and an idle worker would only take memory.
      if (purpose === "proof") work.then((supervisor) => supervisor.stopIfIdle()).catch(() => {});
      const launched = launchIn(`${purpose}-${randomUUID().slice(0, 8)}`, false, layers);
      return prepare(launched, { commit, tree, workTree: workTree ?? tree }, { keep: false });
    }
    const gainsLayers = layers.length > 0 && workLayers.length === 0;
    if (gainsLayers) saveState(workLayersFile, (workLayers = layers));
    if (gainsLayers || !launches.has(work)) work = launchWork();
    return prepare(work, { commit, tree, workTree: (workTree ??= tree) }, { keep: true });
  };

  const { makeForSetup } = backend;
  let building: Promise<unknown> = Promise.resolve();
  const buildLayer: Workspaces["buildLayer"] =
    makeForSetup &&
    ((name, commit, install) => {
      const build = async (): Promise<{ hosts: string[] }> => {
        const [source, tree] = await Promise.all([reading, treeOf(repo, commit)]);
        const bare = withOnlyTrackedFiles(source);
        const location = await makeForSetup(bare);
        const launched = launch(async () => location);
        const workspace = await prepare(launched, { commit, tree, workTree: tree }, { keep: true });
        try {
          await install(workspace);
          await recordLayer(workspace, source, { folder, name, tree });
        } finally {
          await workspace.close();
          (await launched).resetLayout();
          location.saveLayer(name, bare.checkout.hidden);
        }
        return { hosts: [...location.reached] };
      };
      const built = build();
      building = built.catch(() => {});
      return built;
    });

  return {
    sandboxed: backend.sandboxed,
    async open(options) {
      const workspace = await open(options);
      if (!backend.sandboxed) return workspace;
      const { head = options } = (await reading).checkout;
      return withSeparateServers(workspace, () => open({ ...head, purpose: "scratch", layers: options.layers }));
    },
    buildLayer,
    async close({ keep = false } = {}) {
      isClosed = true;
      await backend.close(() => Promise.all([...launches].map((launched) => release(launched, { keep: true }))));
      await building;
      if (!keep) await backend.remove(folder);
    },
  };
}
