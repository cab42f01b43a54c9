import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { intersects, maxSatisfying, validRange } from "semver";
import { tryOrUndefined } from "../../errors.ts";
import { isWithin } from "../../paths.ts";
import { shellQuote } from "../../text.ts";
import type { CheckJob } from "../types.ts";
import { calls } from "./commands.ts";

/** Each interpreter's folder in the runner's tool cache. */
const TOOL_CACHE: Record<string, string> = { node: "node", python: "Python", go: "go", ruby: "Ruby" };
const FROM_NPM = ["pnpm", "yarn", "bun"];
const FROM_PYPI = ["uv", "poetry", "hatch", "pdm", "pipenv", "pipx", "tox", "nox", "pre-commit"];

/** The folder on `PATH` in which set-up puts the tools that it provides. */
export const TOOLS = "tools/bin";

/**
 * The folders of the interpreters that CI asks for, where the runner's tool cache has them. One that the job has put on
 * `PATH` itself stays, since what the job installed is for that one.
 */
export function interpreterFolders(toolchains: Record<string, string>, env: NodeJS.ProcessEnv): string[] {
  const cache = env.RUNNER_TOOL_CACHE;
  return Object.entries(toolchains).flatMap(([name, wanted]) => {
    if (!cache || !Object.hasOwn(TOOL_CACHE, name)) return [];
    const home = join(cache, TOOL_CACHE[name] ?? "");
    if (pathOf(env).some((folder) => isWithin(folder, home))) return [];
    const folderOf = (version: string): string => join(home, version, process.arch, "bin");
    const versions = (tryOrUndefined(() => readdirSync(home)) ?? []).filter((version) => existsSync(folderOf(version)));
    const isOnPath = isInstalled(name === "python" ? "python3" : name, env);
    const version = (wanted && maxSatisfying(versions, wanted)) || (!isOnPath && maxSatisfying(versions, "*"));
    return version ? [folderOf(version)] : [];
  });
}

/** One sentence for each interpreter of which CI asks for another version than the checks get. `atHand` is on `PATH`. */
export function describeOtherVersions(
  jobs: Pick<CheckJob, "toolchains">[],
  atHand: Record<string, string>,
  env: NodeJS.ProcessEnv,
): string[] {
  return Object.entries(atHand).flatMap(([name, version]) => {
    const wanted = jobs
      .map(({ toolchains }) => toolchains[name] ?? "")
      .find(
        (range) =>
          validRange(range) && !intersects(range, version) && interpreterFolders({ [name]: range }, env).length === 0,
      );
    return wanted
      ? `CI asks for ${name} ${wanted}, but the checks ran on ${version}. If that is why they fail, add \`actions/setup-${name}\` with that version before errand's step.`
      : [];
  });
}

/** The package managers and tools that a script starts, and that errand can provide. */
export function toolsCalled(script: string): string[] {
  const aliases: Record<string, string> = { uv: "uvx?", bun: "bunx?", pnpm: "pnpm|pnpx" };
  return [...FROM_NPM, ...FROM_PYPI].filter((tool) => calls(script, aliases[tool] ?? tool));
}

export function canProvide(tool: string): boolean {
  return FROM_NPM.includes(tool) || FROM_PYPI.includes(tool);
}

export function isInstalled(program: string, env: NodeJS.ProcessEnv): boolean {
  return pathOf(env).some((folder) => existsSync(join(folder, program)));
}

/** A script that installs a tool from its registry, unless that version of it is at hand. */
export function provide(tool: string, wanted: string): string {
  const version = /^v?(\d+(?:\.\d+){0,2}(?:-[\w.]+)?)(?:\.x)*(?:\+.*)?$/.exec(wanted)?.[1];
  const probe = version
    ? `${tool} --version 2>/dev/null | grep -Eq ${shellQuote(`(^|[^0-9.])${version.replaceAll(".", "\\.")}([^0-9]|$)`)}`
    : `command -v ${tool} >/dev/null`;
  // In the home folder, so that it is installed once for all jobs.
  const home = `"$HOME/.cache/errand/tools/${tool}-${version ?? "latest"}"`;
  // Yarn 2 and later are published under another name.
  const name = tool === "yarn" && version && !/^[01]\b/.test(version) ? "@yarnpkg/cli-dist" : tool;
  const [install, programs] = FROM_NPM.includes(tool)
    ? [
        `echo '{"allowScripts":{"${name}":true}}' >package.json; npm install --no-save ${name}@${version ?? "latest"}`,
        "node_modules/.bin/*",
      ]
    : [`python3 -m venv .; bin/pip install -q ${shellQuote(version ? `${tool}==${version}.*` : tool)}`, `bin/${tool}*`];
  return `${probe} && exit
set -e
mkdir -p ${home} "$RUNNER_TEMP/${TOOLS}"
cd ${home}
if [ ! -e installed ]; then ${install}; touch installed; fi
ln -sf "$PWD"/${programs} "$RUNNER_TEMP/${TOOLS}"`;
}

/** Corepack would write beside Node.js, and the package manager is provided already. */
export const STAND_IN_FOR_COREPACK = String.raw`set -e
mkdir -p "$RUNNER_TEMP/${TOOLS}"
cd "$RUNNER_TEMP/${TOOLS}"
printf '%s\n' '#!/bin/sh' 'case $1 in npm|npx|pnpm|pnpx|yarn) exec "$@";; esac' >corepack
chmod +x corepack`;

/**
 * Yarn 1 has no variable for working offline, and later versions reject variables that they do not know. They ignore this
 * file. As root, it would also keep its cache in /tmp, which set-up does not pass on.
 */
export const PREPARE_YARN = String.raw`grep -qs prefer-offline ~/.yarnrc ||
  printf '\n%s\n' '--install.prefer-offline true' "--install.cache-folder \"${"$"}{YARN_CACHE_FOLDER:-$HOME/.cache/yarn}\"" >>~/.yarnrc`;

/**
 * Makes `python` and `pip install` work as they do after CI's set-up action. Where the interpreter is the system's, pip
 * installs for the user, which scripts that the job installed also see. uv cannot, so it gets a virtual environment.
 * So does Hatch, which has uv install its plugins beside itself.
 */
export function preparePython(usesUvSystem: boolean, usesHatch: boolean): string {
  return String.raw`set -e
mkdir -p "$RUNNER_TEMP/${TOOLS}"
is_writable() { python3 -c 'import os, sys, sysconfig; sys.exit(not os.access(sysconfig.get_path("purelib"), os.W_OK))'; }
if ! python3 -c 'import pip' 2>/dev/null${usesUvSystem || usesHatch ? " || ! is_writable" : ""}; then
  python3 -m venv "$RUNNER_TEMP/venv"
  echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"
  ${usesUvSystem ? 'echo "UV_PYTHON=$RUNNER_TEMP/venv/bin/python" >>"$GITHUB_ENV"' : ":"}
else
  command -v python >/dev/null || ln -s "$(command -v python3)" "$RUNNER_TEMP/${TOOLS}/python"
  is_writable || echo "$HOME/.local/bin" >>"$GITHUB_PATH"
fi`;
}

function pathOf(env: NodeJS.ProcessEnv): string[] {
  return env.PATH?.split(delimiter).filter(Boolean) ?? [];
}
