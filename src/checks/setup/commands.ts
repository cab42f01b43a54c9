// What shell commands say about installing. The patterns read the usual forms, and leave all others as they are written.

/** Where a command may begin. */
const START = String.raw`(?<=(?:^|[\n;&|(]|\b(?:then|do|else))[ \t]*)`;
/** To the end of a simple command, over continued lines. */
const REST = String.raw`(?:\\\n|"[^"\n]*"|'[^'\n]*'|[^\n;&|)"'#])*`;
const END = String.raw`(?=[ \t]*(?:$|[\n;&|)#]))`;
const FLAGS = String.raw`(?:[ \t]+(?!-g\b|--global\b|--version\b|-v\b)-[\w=./:-]+)*`;

const NODE_INSTALL = String.raw`(?:npm (?:ci|i|install|clean-install)|(?:pnpm|bun) (?:i|install|ci)|yarn(?: install)?)${FLAGS}${END}`;
const LOCKED_PYTHON_INSTALL = String.raw`(?:uv sync|poetry (?:install|sync)|pdm (?:install|sync))\b${REST}`;
const PIP_INSTALL = String.raw`(?:uv pip|pip3?|python[\d.]* (?:-I ?)?-?m pip) (?:install|sync)\b${REST}`;
const GO_INSTALL = String.raw`go (?:mod download|get)\b${REST}`;
const CARGO_INSTALL = String.raw`cargo fetch\b${REST}`;
const OTHER_INSTALL = String.raw`(?:(?:npm (?:i|install)|pnpm (?:i|install|add)|bun (?:i|install|add)|yarn (?:install|add))|bundle install|composer install|pipenv (?:install|sync)|mix deps\.get|dotnet restore)\b${REST}`;

const atStart = (...patterns: string[]): RegExp => new RegExp(`${START}(?:${patterns.join("|")})`, "g");

/** The commands that install a project's dependencies and nothing else, by who keeps them. */
export const INSTALLS = {
  node: atStart(NODE_INSTALL),
  venv: atStart(LOCKED_PYTHON_INSTALL),
  pip: atStart(PIP_INSTALL),
  go: atStart(GO_INSTALL),
  cargo: atStart(CARGO_INSTALL),
};
const ANY_INSTALL = atStart(NODE_INSTALL, LOCKED_PYTHON_INSTALL, PIP_INSTALL, GO_INSTALL, CARGO_INSTALL, OTHER_INSTALL);

export function installsIn(script: string): string[] {
  return script.match(ANY_INSTALL)?.map((command) => command.trim()) ?? [];
}

/** The script with some commands taken out, or undefined when it would do nothing without them. */
export function without(script: string, commands: RegExp[]): string | undefined {
  const rest = commands.reduce((text, pattern) => text.replace(pattern, ":"), script);
  const isIdle = rest.split(/\n|&&|;/).every((part) => /^\s*(:|set -[\w -]+|#.*)?\s*$/.test(part));
  return isIdle ? undefined : rest;
}

/** Whether the script starts one of these programs, given as a pattern. */
export function calls(script: string, program: string): boolean {
  return new RegExp(`${START}(?:\\w+=\\S* +)*[@-]?(?:${program})(?![\\w./=:-])`).test(script);
}

/** nox would make its environments anew, which takes the network. */
export function reusingEnvironments(script: string): string {
  return script.replace(/(?<=(?:^|[\n;&|(]|\buvx|\brun|-m|\bnox\S*)[ \t]*)\bnox(?= -|[ \t]*(?:$|[\n;&|)]))/g, "nox -r");
}

const UV_VALUED =
  "with|with-requirements|with-editable|group|only-group|no-group|extra|python|package|project|directory|resolution|env-file";
const UV_RUN = new RegExp(String.raw`\buv run((?: +(?:(?:--(?:${UV_VALUED})|-p)[= ]+[^\s;&|]+|--?[\w=-]+))*)`, "g");

/** For each `uv run` in the text, one that makes the same environment and runs nothing. */
export function uvEnvironments(text: string): string[] {
  return [...text.matchAll(UV_RUN)].map(
    ([, flags = ""]) => `uv run${flags.replace(/ +(-m|--module|--)(?= |$)/g, "")} true`,
  );
}

const PACKAGE_RUNNER = /\b(npx|bunx|pnpm dlx|pnpx)((?: +--?[\w=@/.^~-]*)*) +((?:@[\w.-]+\/)?\w[\w.-]*(?:@[\w.^~-]+)?)/g;

/** A command that only fetches, and what it fetches, for people. */
export interface Download {
  name: string;
  run: string;
}

/** The packages that `npx` or its like would download. */
export function packageDownloads(text: string, isLocal: (name: string) => boolean): Download[] {
  return [...text.matchAll(PACKAGE_RUNNER)].flatMap(([, runner = "", flags = "", word = ""]) => {
    const name = /--package=(\S+)/.exec(flags)?.[1] ?? word;
    const looksFirst = !runner.startsWith("pn");
    if (/--no\b/.test(flags) || (looksFirst && isLocal(name))) return [];
    const run = runner === "npx" ? `npm exec --yes --package=${name} -- true` : `${runner} ${name} --version`;
    if (!looksFirst || name.includes("@")) return { name, run };
    // A bare word may be the program of a dependency with another name, as `tsc` is, here or at the top of a monorepo.
    const isProvided = `(until [ -e node_modules/.bin/${name} ]; do [ "$PWD" != / ] && cd .. || exit; done)`;
    return { name: `${name}, unless a dependency provides it`, run: `${isProvided} || ${run}` };
  });
}

const PIPX_RUN =
  /\bpipx run(?: +(?:--python[= ]\S+|(?!--spec)--?[\w-]+))* +(?:--spec[= ]+)?(["']?)(\w[\w.,=<>~![\]@-]*)\1(?!\S)/g;

/** The requirements that `pipx run` would install. */
export function pipxPackages(text: string): string[] {
  return [...text.matchAll(PIPX_RUN)].map(([, , requirement = ""]) => requirement.replace("@", "=="));
}

/** These make their own environments as they run, in ways that only running them brings about. */
export const SELF_INSTALLING =
  /(?<![\w./-])(tox|nox|hatch|pre-commit|prek|uvx|uv tool run|uv build|pipx run|go tool|mvn|gradle|deno)(?![\w./:-])|\/(mvnw|gradlew)\b|\bgo run \S+@/;
