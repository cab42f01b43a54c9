import { join, resolve } from "node:path";
import { SetupError } from "../../errors.ts";
import type { Repository } from "../../git/types.ts";
import { isWithin } from "../../paths.ts";
import type { Network } from "../../policy/types.ts";
import type { Backend, RunningWorker, Location } from "../backend.ts";
import { gitFolders, layoutOfCopy } from "../checkout/layout.ts";
import type { Source } from "../checkout/source.ts";
import { connectWorker, WORKER_FLAGS } from "../connection.ts";
import { realPathOf } from "../disk.ts";
import { commandEnvironment } from "../environment.ts";
import { openGateway } from "../network/gateway.ts";
import { setupNetwork } from "../network/hosts.ts";
import { newTagBase } from "../processes.ts";
import type { WorkerSetup } from "../protocol.ts";
import { removeFolder } from "../removal.ts";
import type { WorkspaceSettings } from "../types.ts";
import { saveLayer, SETUP_FOLDER } from "./layers.ts";
import { type Contents, INSIDE, layOutMounts } from "./mounts.ts";
import { askSudo, byAnyWay, sandboxCommand, type Way } from "./namespaces.ts";
import { type View, viewOfHost } from "./view.ts";

/** Each location is a copy-on-write view of the checkout, at the same path, inside namespaces. */
export function isolatedBackend(repo: Repository, settings: WorkspaceSettings, home: string): Backend {
  const { root } = repo;
  const secret = [repo.stateDir, repo.checkoutGitDir, repo.checkoutCommonDir, ...(repo.concealed ?? [])];
  const projects = [root, resolve(root, settings.workingDirectory)];
  const viewWith = async ({ expose, env }: Pick<WorkspaceSettings, "expose" | "env">): Promise<View> =>
    viewOfHost(root, secret, expose, commandEnvironment(env, projects));
  const hostView = Promise.all([askSudo(), viewWith(settings)]).then(([, view]) => view);
  // A failure shows when a location is made.
  hostView.catch(() => {});

  return {
    sandboxed: true,
    async make(folder, source, { isWork, layers }) {
      const mayHaveDrifted = !isWork || layers.length > 0;
      const { network } = settings;
      return isolatedLocation(folder, source, settings, { view: await hostView, network, layers, mayHaveDrifted });
    },
    async makeForSetup(source) {
      const folder = join(home, SETUP_FOLDER);
      const [view] = await Promise.all([viewWith({ expose: [], env: [] }), hostView]);
      const variables = Object.entries(view.env).map((entry) => entry.join("="));
      const network = await setupNetwork(settings.network.allow, [...variables, ...view.replaced.values()]);
      const reached = new Set<string>();
      return {
        ...isolatedLocation(folder, source, settings, { view, network, layers: [], mayHaveDrifted: true, reached }),
        reached,
        saveLayer: (name, concealed) => saveLayer(folder, name, { view, root, temp: INSIDE.temp, concealed }),
      };
    },
    remove: (folder) => removeFolder(folder, true),
    close: (stopWorkers) => stopWorkers(),
  };
}

interface LocationOptions {
  view: View;
  network: Network;
  layers: string[];
  mayHaveDrifted: boolean;
  reached?: Set<string>;
}

function isolatedLocation(
  folder: string,
  source: Source,
  settings: WorkspaceSettings,
  { view: host, network, layers, mayHaveDrifted, reached }: LocationOptions,
): Location {
  const { repo, checkout } = source;
  const { root } = repo;
  if (isWithin(realPathOf(repo.stateDir) ?? repo.stateDir, root)) {
    throw new SetupError(
      `The temporary folder ${repo.stateDir} is inside the checkout. Set TMPDIR to a folder outside it.`,
    );
  }
  const gone = [".git", ...checkout.nested.map(({ path }) => `${path}/.git`), ...checkout.hidden];
  const replaced = [...Object.entries(checkout.redacted), ...gone.map((path) => [path, ""] as const)];
  const view = {
    ...host,
    replaced: new Map([...host.replaced, ...replaced.map(([path, text]) => [join(root, path), text] as const)]),
  };
  const contents = { view, checkout: root, gitFolders: gitFolders(source), setupLayers: layers };
  const worker = { cwd: resolve(root, settings.workingDirectory), ceilings: settings.ceilings };
  const inside = { gitDir: join(root, ".git"), original: INSIDE.original, seenAs: INSIDE.gitFolder, mayHaveDrifted };
  return {
    folder,
    source,
    root,
    temp: INSIDE.temp,
    env: view.env,
    layout: (target) => layoutOfCopy(source, target, inside),
    start: () => startSandbox(folder, contents, worker, network, reached),
    whenWritable: () => Promise.resolve(),
  };
}

export function startSandbox(
  folder: string,
  contents: Contents,
  worker: Pick<WorkerSetup, "cwd" | "ceilings">,
  network: Network,
  reached?: Set<string>,
): Promise<RunningWorker & { way: Way }> {
  return byAnyWay(async (way) => {
    layOutMounts(folder, way, contents);
    const gateway = openGateway(join(folder, "files", INSIDE.gateway), network, reached);
    const argv = sandboxCommand(way, contents.checkout, [INSIDE.node, ...WORKER_FLAGS, INSIDE.worker]);
    const connection = connectWorker(argv, folder, gateway.close);
    try {
      await connection.call("start", {
        ...worker,
        root: contents.checkout,
        env: contents.view.env,
        ownsAllProcesses: true,
        privateDir: INSIDE.private,
        outputDir: "/tmp/errand",
        tagBase: newTagBase(),
        gateway: { folder: INSIDE.gateway, network },
      });
    } catch (error) {
      await connection.close();
      throw error;
    }
    return { connection, gateway, way };
  });
}
