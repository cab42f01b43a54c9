import { existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { tryOrUndefined } from "../../errors.ts";
import { realPathOf, textOf } from "../disk.ts";
import { PLACES } from "../environment.ts";

/** Toolchains and package caches, where their installers put them in the home folder. */
const IN_HOME = `
  .nvm .fnm .volta .bun .deno .npm .yarn .pnpm-store setup-pnpm .pyenv .virtualenvs .cargo .rustup go sdk .m2 .gradle
  .sdkman .jdks .ivy2 .sbt .dotnet .nuget/packages .rbenv .rvm .gem .asdf .ghcup .cabal .stack .opam .mix .hex .pub-cache
  .local/bin .local/lib .local/pipx .local/share/{pnpm,uv,pipx,pypoetry,virtualenvs,hatch,mise,fnm,gem}
  .cache/{pip,uv,pypoetry,pdm,pre-commit,go-build,golangci-lint,node,node-gyp,pnpm,yarn,deno,typescript,prisma}
  .cache/{ms-playwright,puppeteer,Cypress,ccache,sccache,coursier,composer}`
  .trim()
  .split(/\s+/)
  .flatMap((entry) => {
    const [, parent = "", names = entry] = /^(.*)\{(.*)\}$/.exec(entry) ?? [];
    return names.split(",").map((name) => parent + name);
  });

/** These are not searched for links: they have many, and all lead to system folders, which are shown anyway. */
const SYSTEM_PROGRAMS = /^(\/usr)?\/s?bin\/?$/;
const MAX_LINKS = 10;

/** Package managers' settings in the home folder. */
export const HOME_SETTINGS = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  ".bunfig.toml",
  ".config/pnpm/rc",
  ".pip/pip.conf",
  ".config/pip/pip.conf",
  ".config/uv/uv.toml",
  ".config/pypoetry/config.toml",
  ".config/go/env",
  ".config/mise/config.toml",
  ".tool-versions",
];

/** The files and folders outside the checkout that the job's tools need, and the variables that keep them in use. */
export function findToolchains(
  root: string,
  home: string,
  env: Record<string, string>,
): { paths: string[]; env: Record<string, string> } {
  const listed = (name: string): string[] => env[name]?.split(":").filter(isAbsolute) ?? [];
  const searched = [join(home, ".local/bin"), join(home, "bin"), "/usr/local/bin", ...listed("PATH")];
  const linked = [...new Set(searched)].filter((folder) => !SYSTEM_PROGRAMS.test(folder)).flatMap(linkedPlaces);
  const programs = [...new Set([...listed("PATH"), dirname(process.execPath), ...linked])].flatMap((folder) => [
    folder,
    prefixOf(folder),
  ]);
  const named = PLACES.flatMap(listed);
  const interpreters = [...programs, ...named, join(root, ".venv"), join(root, "venv")].flatMap((folder) => {
    const base =
      existsSync(join(folder, "pyvenv.cfg")) && /^home *= *(.+)/m.exec(textOf(join(folder, "pyvenv.cfg")) ?? "")?.[1];
    return base ? prefixOf(base) : [];
  });
  // pnpm would start a new store, since it cannot link from the old one across mounts, and then install everything again.
  const store = /^\s*"?storeDir"?: *["']?(\/.*?)\/v\d+\b/m.exec(
    textOf(join(root, "node_modules/.modules.yaml")) ?? "",
  )?.[1];
  return {
    paths: [
      ...new Set(
        [...IN_HOME.map((path) => join(home, path)), ...programs, ...named, ...interpreters, store ?? []].flat(),
      ),
    ],
    env: store ? { npm_config_store_dir: store, pnpm_config_store_dir: store } : {},
  };
}

/** The installation that a folder of programs belongs to, if it looks like one. */
function prefixOf(folder: string): string {
  const parent = dirname(folder);
  if (basename(parent) === "node_modules") return parent;
  const isInstallation =
    /^(s?bin|shims|condabin)$/.test(basename(folder)) &&
    basename(parent) !== ".local" &&
    ["lib", "libexec", "pkg", "versions", "installs"].some((name) => existsSync(join(parent, name)));
  return isInstallation ? parent : folder;
}

/** Where the links in a folder lead, hop by hop: a whole `bin` folder, or else the one file. */
function linkedPlaces(folder: string): string[] {
  const links = tryOrUndefined(() => readdirSync(folder, { withFileTypes: true }))?.filter((entry) =>
    entry.isSymbolicLink(),
  );
  return (links ?? []).flatMap(({ name }) => {
    const hops = [];
    let path = join(folder, name);
    if (!tryOrUndefined(() => statSync(path).isFile())) return [];
    for (let target; hops.length < MAX_LINKS && (target = tryOrUndefined(() => readlinkSync(path)));) {
      path = resolve(realPathOf(dirname(path)) ?? "/", target);
      hops.push(basename(dirname(path)) === "bin" ? dirname(path) : path);
    }
    return hops;
  });
}
