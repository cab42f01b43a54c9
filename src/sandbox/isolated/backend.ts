import { join, resolve } from "node:path";
import { SetupError } from "../../errors.ts";
import type { Repository } from "../../git/types.ts";
import { borrowedFolders } from "../checkout/layout.ts";
import type { Source } from "../checkout/source.ts";
import { type Connection, WORKER_FLAGS, connectWorker } from "../connection.ts";
import { realPathOf } from "../disk.ts";
import { commandEnvironment } from "../environment.ts";
import { type Gateway, openGateway } from "../network/gateway.ts";
import { isWithin } from "../paths.ts";
import { newTagBase } from "../processes.ts";
import type { WorkerSetup } from "../protocol.ts";
import type { Location, Backend } from "../backend.ts";
import type { WorkspaceSettings } from "../types.ts";
import { INSIDE, layOutMounts } from "./mounts.ts";
import { type View, viewOfHost } from "./view.ts";
import { type Way, askSudo, byAnyWay, sandboxCommand } from "./ways.ts";

/** Each location is a copy-on-write view of the checkout, at the same path, inside namespaces. */
export function isolatedBackend(repo: Repository, settings: WorkspaceSettings): Backend {
  const secret = [repo.stateDir, repo.checkoutGitDir, repo.checkoutCommonDir];
  const look = async (): Promise<View> =>
    viewOfHost(repo.root, secret, settings.expose, commandEnvironment(settings.env, true));
  const view = Promise.all([askSudo(), look()]).then(([, seen]) => seen);
  // A failure shows when a location is made.
  view.catch(() => {});
  return {
    make: async (folder, source) => isolatedLocation(folder, source, await view, settings),
    close: (stopWorkers) => stopWorkers(),
  };
}

function isolatedLocation(folder: string, source: Source, host: View, settings: WorkspaceSettings): Location {
  const { repo, survey } = source;
  const { root } = repo;
  if (isWithin(realPathOf(repo.stateDir) ?? repo.stateDir, root)) {
    throw new SetupError(
      `The temporary folder ${repo.stateDir} is inside the checkout. Set TMPDIR to a folder outside it.`,
    );
  }
  const gone = [".git", ...survey.nested.map(({ path }) => `${path}/.git`), ...survey.hidden];
  const covers = [...gone.map((path) => [path, ""] as const), ...Object.entries(survey.censored)];
  const view = {
    ...host,
    covers: new Map([...host.covers, ...covers.map(([path, text]) => [join(root, path), text] as const)]),
  };
  const setup = { root, cwd: resolve(root, settings.workingDirectory), ceilings: settings.ceilings };
  return {
    folder,
    root,
    temp: INSIDE.temp,
    env: view.env,
    inPlace: false,
    original: INSIDE.original,
    gitConfig: "",
    seenAs: INSIDE.borrowed,
    start: () => startSandbox(folder, view, borrowedFolders(source), setup, settings.network),
    changeable: () => Promise.resolve(),
  };
}

export function startSandbox(
  folder: string,
  view: View,
  borrowed: string[],
  setup: Pick<WorkerSetup, "root" | "cwd" | "ceilings">,
  network: WorkspaceSettings["network"],
): Promise<{ connection: Connection; gateway: Gateway; way: Way }> {
  return byAnyWay(async (way) => {
    layOutMounts(folder, way, view, setup.root, borrowed);
    const gateway = openGateway(join(folder, "files", INSIDE.gateway), network);
    const argv = sandboxCommand(way, setup.root, [INSIDE.node, ...WORKER_FLAGS, INSIDE.worker]);
    const connection = connectWorker(argv, folder, gateway.close);
    try {
      await connection.call("start", {
        ...setup,
        env: view.env,
        sandboxed: true,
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
