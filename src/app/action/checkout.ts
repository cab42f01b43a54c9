// actions/checkout may put the repository in a folder of the workspace, beside or inside other repositories.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { SetupError, tryOrUndefined } from "../../errors.ts";
import type { Repository } from "../../git/types.ts";
import { isWithin } from "../../paths.ts";
import { textOf } from "../../sandbox/disk.ts";

const MAX_DEPTH = 3;

/** The folder that holds the job's checkout of `repository`, which is `owner/name`. */
export function findCheckout(repository: string, workingDirectory: string): string {
  const workspace = workspaceFolder();
  const isOurs = (folder: string): boolean => hasRemote(folder, repository);
  const named: string[] = [];
  for (let folder = resolve(workspace, workingDirectory); isWithin(folder, workspace); folder = dirname(folder)) {
    if (isCheckout(folder)) named.push(folder);
    if (folder === workspace) break;
  }
  const chosen = named.find(isOurs);
  if (chosen) return chosen;

  const found = checkoutsBelow(workspace, MAX_DEPTH).filter(isOurs);
  if (found.length > 1) {
    const names = found.map((folder) => relative(workspace, folder)).join(", ");
    throw new SetupError(`The job has several checkouts of ${repository}: ${names}. Name one in "working_directory".`);
  }
  // A mirror's address may not end in the repository's name.
  return found[0] ?? named.at(-1) ?? workspace;
}

/** The input is a path from the workspace, as in a `run` step, if that leads into the checkout; else from the checkout. */
export function resolveWorkingDirectory(root: string, workingDirectory: string): string {
  const fromWorkspace = resolve(workspaceFolder(), workingDirectory);
  return root !== workspaceFolder() && isWithin(fromWorkspace, root) ? fromWorkspace : workingDirectory;
}

function workspaceFolder(): string {
  const folder = resolve(process.env.GITHUB_WORKSPACE || ".");
  return existsSync(folder) ? realpathSync(folder) : folder;
}

function isCheckout(folder: string): boolean {
  return existsSync(join(folder, ".git"));
}

function hasRemote(folder: string, repository: string): boolean {
  const urls = textOf(join(folder, ".git/config"))?.match(/^[ \t]*url = .*/gm) ?? [];
  const pathOf = (url: string): string => url.replaceAll(":", "/").replace(/(\.git)?\/?$/, "");
  return urls.some((url) => pathOf(url).toLowerCase().endsWith(`/${repository.toLowerCase()}`));
}

function checkoutsBelow(folder: string, depth: number): string[] {
  if (depth === 0) return [];
  // The folder may be gone, or belong to another user.
  return (tryOrUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isDirectory() && entry.name !== ".git" && entry.name !== "node_modules")
    .map(({ name }) => join(folder, name))
    .flatMap((child) => (isCheckout(child) ? [child] : checkoutsBelow(child, depth - 1)));
}

/** The token that actions/checkout left: in the checkout's settings until v5, and in a file of its own since. */
export function storedCredentials(repo: Repository, runnerTemp: string): string[] {
  const ownFiles = readdirSync(runnerTemp).filter((name) => /^git-credentials-.*\.config$/.test(name));
  const files = [join(repo.checkoutCommonDir, "config"), ...ownFiles.map((name) => join(runnerTemp, name))];
  // A file that errand cannot read is one that no command can read either.
  const text = files.map(textOf).join("\n");
  const basic = [...text.matchAll(/authorization: basic ([\w+/=]+)/gi)].map(([, encoded = ""]) =>
    Buffer.from(encoded, "base64")
      .toString()
      .replace(/^[^:]*:/, ""),
  );
  const plain = [...text.matchAll(/authorization: (?:bearer|token) ([^\s"]+)|:\/\/[^\s:/@]*:([^\s/@]+)@/gi)];
  return [...basic, ...plain.map(([, header, password]) => header ?? password ?? "")];
}
