import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { decodePath } from "../../git/bytes.ts";
import type { Repository } from "../../git/types.ts";
import { ifThere } from "../disk.ts";

/** Without these, files that were merely touched would count as changed. */
const COPIED_SETTINGS =
  /^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|sparsecheckout(cone)?)|filter\..+\.(clean|smudge|process))$/;

/** How the job's git turns files into blobs and back. */
export interface GitSettings {
  /** Lines of a git config file. */
  config: string;
  /** Files of `.git/info`, with the user's own ignore rules joined in. */
  info: { exclude: string; attributes: string; "sparse-checkout": string };
  isSparse: boolean;
  /** Required filters but LFS. One that encrypts has its key in the real git directory. */
  unavailableFilters: string[];
}

/** `listing` is the output of `git config --list -z`. */
export function gitSettingsOf(listing: string, repo: Repository): GitSettings {
  const all = new Map(
    [...listing.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, key = "", value = "true"]) => [key, value]),
  );
  const isOn = (key: string): boolean => /^(true|yes|on|1)$/i.test(all.get(key) ?? "");
  const unavailableFilters = [...all.keys()]
    .flatMap((key) => (isOn(key) && /^filter\.(.+)\.required$/.exec(key)?.[1]) || [])
    .filter((name) => name !== "lfs");
  const config = [...all]
    .filter(
      ([key]) => COPIED_SETTINGS.test(key) && !unavailableFilters.some((name) => key.startsWith(`filter.${name}.`)),
    )
    .map(([key, value]) => configLine(key, value))
    .join("");

  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  const usersRules = patternsIn(
    resolve(repo.root, all.get("core.excludesfile")?.replace(/^~(?=\/)/, homedir()) ?? usual),
  );
  const ownFile = (gitDir: string, name: string): string => patternsIn(join(gitDir, "info", name)) ?? "";
  const info = {
    exclude: `${usersRules ?? ""}\n${ownFile(repo.checkoutCommonDir, "exclude")}\n`,
    attributes: ownFile(repo.checkoutCommonDir, "attributes"),
    "sparse-checkout": ownFile(repo.checkoutGitDir, "sparse-checkout"),
  };
  return { config, info, isSparse: isOn("core.sparsecheckout"), unavailableFilters };
}

/** These files hold paths, which need not be UTF-8. */
function patternsIn(file: string): string | undefined {
  return ifThere(() => decodePath(readFileSync(file)));
}

function configLine(key: string, value: string): string {
  const [, section, subsection, name] = /^([^.]+)\.(?:(.+)\.)?([^.]+)$/.exec(key) ?? [];
  return `[${section}${subsection ? ` ${JSON.stringify(subsection)}` : ""}]\n\t${name} = ${JSON.stringify(value)}\n`;
}
