import { mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Source } from "../checkout/source.ts";
import { WORKER_FLAGS, connectWorker, workerFile } from "../connection.ts";
import { textOf } from "../disk.ts";
import { commandEnvironment } from "../environment.ts";
import { newTagBase, taggedProcesses, terminate } from "../processes.ts";
import type { Site } from "../site.ts";
import type { WorkspaceSettings } from "../types.ts";
import { copyEntries } from "./copy.ts";
import { relocate } from "./relocate.ts";

/** A copied file keeps its size and time of change, and nothing else that the index knows it by. */
const COPIED_FILES = "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n";

/** The checkout as the job prepared it, and the promise of its being there. */
export interface Original {
  folder: string;
  saved: Promise<void>;
}

/** Work in the checkout itself. */
export function inPlaceSite(folder: string, { repo }: Source, original: Original, settings: WorkspaceSettings): Site {
  const site = plainSite(folder, repo.root, commandEnvironment(settings.env, false), settings);
  // Without the copy there is no proof, which the proof will say. The work can go on.
  return {
    ...site,
    inPlace: true,
    original: original.folder,
    gitConfig: "",
    changeable: () => original.saved.catch(() => {}),
  };
}

/** Work in a fresh copy of the checkout, at another path. */
export async function copiedSite(
  folder: string,
  { repo, survey }: Source,
  original: Original,
  settings: WorkspaceSettings,
  signal: AbortSignal,
): Promise<Site> {
  await original.saved;
  const names = readdirSync(original.folder).filter((name) => name !== ".git");
  const copy = join(folder, "copy", basename(repo.root));
  await copyEntries(original.folder, names, copy, signal);
  const root = realpathSync(copy);
  const site = plainSite(
    folder,
    root,
    relocate(repo.root, root, survey.ignored, commandEnvironment(settings.env, false)),
    settings,
  );
  return {
    ...site,
    inPlace: false,
    original: original.folder,
    gitConfig: COPIED_FILES,
    changeable: () => Promise.resolve(),
  };
}

function plainSite(
  folder: string,
  root: string,
  env: Record<string, string>,
  { workingDirectory, ceilings }: WorkspaceSettings,
): Pick<Site, "folder" | "root" | "seenAs" | "start"> {
  const privateDir = join(folder, "private");
  const tagFile = join(folder, "tag");
  // No namespace ends with the worker, so what a killed one leaves is found by its tags.
  const sweep = async (): Promise<void> => {
    const base = Number(textOf(tagFile));
    if (base) await terminate(() => taggedProcesses(base, false).map(({ pid }) => pid), 0);
  };
  return {
    folder,
    root,
    seenAs: (path) => path,
    async start() {
      await sweep();
      const tagBase = newTagBase();
      mkdirSync(privateDir, { recursive: true });
      writeFileSync(tagFile, String(tagBase));
      const connection = connectWorker([process.execPath, ...WORKER_FLAGS, workerFile()], folder, sweep);
      const [cwd, outputDir] = [resolve(root, workingDirectory), join(folder, "output")];
      await connection.call("start", { root, cwd, env, sandboxed: false, privateDir, outputDir, tagBase, ceilings });
      return { connection };
    },
  };
}
