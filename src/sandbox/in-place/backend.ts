import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { SetupError } from "../../errors.ts";
import type { Repository } from "../../git/types.ts";
import type { Backend, Location } from "../backend.ts";
import { layoutOfCheckout, layoutOfCopy } from "../checkout/layout.ts";
import { connectWorker, WORKER_FLAGS, workerFile } from "../connection.ts";
import { withoutLogins } from "../credentials.ts";
import { textOf } from "../disk.ts";
import { commandEnvironment } from "../environment.ts";
import { killTagged, newTagBase } from "../processes.ts";
import { removeFolder } from "../removal.ts";
import type { WorkspaceSettings } from "../types.ts";
import { copyEntries, releaseOriginal, relocate, saveOriginal } from "./original.ts";

/** A copied file keeps only its size and its modification time, so git must compare nothing else with the index. */
const COPIED_FILES = "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n";

/** The work is done in the checkout itself. Every other location is a fresh copy of how that was before, at another path. */
export function inPlaceBackend(repo: Repository, settings: WorkspaceSettings, home: string): Backend {
  const original = join(home, "original");
  const env = {
    ...jobEnvironment(),
    ...commandEnvironment(settings.env, [repo.root, resolve(repo.root, settings.workingDirectory)]),
  };
  const closing = new AbortController();
  let saving: Promise<void> | undefined;

  return {
    sandboxed: false,
    remove: (folder) => removeFolder(folder),
    async make(folder, source, { isWork }) {
      if (!env.PATH?.split(delimiter).some((place) => existsSync(join(place, "bash")))) {
        throw new SetupError(
          "errand runs commands with bash, on Linux or macOS, and found none on PATH. Install bash.",
        );
      }
      saving ??= saveOriginal(repo, original, closing.signal);
      // If the copy fails, the proof reports that. The work itself does not need it.
      const settled = saving.catch(() => {});
      const temp = join(folder, "temp");
      mkdirSync(temp, { recursive: true });
      const locationAt = (root: string, env: Record<string, string>, layout: Location["layout"]): Location => {
        const start = starter(folder, root, env, settings);
        return { folder, source, root, temp, env, layout, start, whenWritable: () => settled };
      };
      const view = { original, gitDir: repo.checkoutGitDir, seenAs: (path: string) => path };
      if (isWork) return locationAt(repo.root, env, (target) => layoutOfCheckout(source, target, view));

      await saving;
      const copy = join(folder, "copy", basename(repo.root));
      const names = readdirSync(original).filter((name) => name !== ".git");
      await copyEntries(original, names, copy, closing.signal);
      const root = realpathSync(copy);
      return locationAt(root, relocate(repo.root, root, source.checkout.ignored, env), (target) =>
        layoutOfCopy(source, target, { ...view, gitDir: join(root, ".git"), gitConfig: COPIED_FILES }),
      );
    },
    async close(stopWorkers) {
      closing.abort(new Error("The workspaces are closed."));
      await stopWorkers();
      await saving?.catch(() => {});
      await releaseOriginal(repo, original);
    },
  };
}

/** Without a sandbox, commands use the job's own folders and proxy. */
function jobEnvironment(): Record<string, string> {
  const wanted = /^(HOME|TMPDIR|XDG_(CACHE|CONFIG|DATA)_HOME|(https?|no)_proxy)$/i;
  const entries = Object.entries(process.env).filter(([name]) => wanted.test(name));
  return Object.fromEntries(entries.map(([name, value = ""]) => [name, withoutLogins(value)]));
}

function starter(
  folder: string,
  root: string,
  env: Record<string, string>,
  settings: WorkspaceSettings,
): Location["start"] {
  const [privateDir, outputDir, tagFile] = [join(folder, "private"), join(folder, "output"), join(folder, "tag")];
  const setup = { root, cwd: resolve(root, settings.workingDirectory), env, ceilings: settings.ceilings };
  return async () => {
    // There is no PID namespace here, so the processes that a killed worker left are found by their tags.
    const earlier = Number(textOf(tagFile));
    if (earlier) await killTagged(earlier);
    const tagBase = newTagBase();
    mkdirSync(privateDir, { recursive: true });
    writeFileSync(tagFile, String(tagBase));
    const connection = connectWorker([process.execPath, ...WORKER_FLAGS, workerFile()], folder, () =>
      killTagged(tagBase),
    );
    await connection.call("start", { ...setup, ownsAllProcesses: false, privateDir, outputDir, tagBase });
    return { connection };
  };
}
