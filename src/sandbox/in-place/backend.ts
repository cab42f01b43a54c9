import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";
import { SetupError } from "../../errors.ts";
import type { Repository } from "../../git/types.ts";
import type { Backend, Location } from "../backend.ts";
import { connectWorker, WORKER_FLAGS, workerFile } from "../connection.ts";
import { withoutLogins } from "../credentials.ts";
import { textOf } from "../disk.ts";
import { commandEnvironment } from "../environment.ts";
import { killTagged, newTagBase } from "../processes.ts";
import { removeFolder } from "../removal.ts";
import type { WorkspaceSettings } from "../types.ts";
import { copyEntries, releaseOriginal, relocate, saveOriginal } from "./original.ts";

/** A copied file keeps its size and time of change, and nothing else that the index knows it by. */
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
    async make(folder, { checkout }, { isWork }) {
      if (!env.PATH?.split(delimiter).some((place) => existsSync(join(place, "bash")))) {
        throw new SetupError(
          "errand runs commands with bash, on Linux or macOS, and found none on PATH. Install bash.",
        );
      }
      saving ??= saveOriginal(repo, original, closing.signal);
      // Without the copy there is no proof, which the proof will say. The work can go on.
      const settled = saving.catch(() => {});
      const temp = join(folder, "temp");
      mkdirSync(temp, { recursive: true });
      const common = {
        folder,
        temp,
        original,
        inPlace: isWork,
        mayHaveDrifted: false,
        seenAs: (path: string) => path,
        changeable: () => settled,
      };
      if (isWork)
        return {
          ...common,
          root: repo.root,
          gitDir: repo.checkoutGitDir,
          env,
          gitConfig: "",
          start: starter(folder, repo.root, env, settings),
        };

      await saving;
      const copy = join(folder, "copy", basename(repo.root));
      const names = readdirSync(original).filter((name) => name !== ".git");
      await copyEntries(original, names, copy, closing.signal);
      const root = realpathSync(copy);
      const moved = relocate(repo.root, root, checkout.ignored, env);
      return {
        ...common,
        root,
        gitDir: join(root, ".git"),
        env: moved,
        gitConfig: COPIED_FILES,
        start: starter(folder, root, moved, settings),
      };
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
    // No namespace ends with the worker, so what a killed one leaves is found by its tags.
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
