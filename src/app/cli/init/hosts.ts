import { existsSync, readFileSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { withoutXmlComments } from "../../../checks/setup/dependencies.ts";
import type { Folder } from "../../../checks/manifests.ts";
import type { Tool } from "../../../checks/types.ts";

export interface Place {
  folder: Folder;
  /** The folder's absolute path. */
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The hosts that a package manager fetches from, by the project's files and by its own account. Empty when neither tells. */
export async function packageHosts(tool: Tool, place: Place): Promise<string[]> {
  const texts = await Promise.all(sourcesFor(tool, place));
  const urls = texts
    .flatMap((text) => text?.match(/https?:\/\/[^\s"'<>,|)#]+/g) ?? [])
    .filter((url) => URL.canParse(url));
  // A mirror on this machine will not be on the runner.
  const hosts = urls
    .map((url) => new URL(url).host)
    .filter((host) => /^[\w.-]+(:\d+)?$/.test(host) && !/^(localhost|127\.|0\.0\.0\.0)/.test(host));
  return [...new Set(hosts)];
}

function sourcesFor(tool: Tool, { folder, cwd, env }: Place): Promise<string | undefined>[] {
  const ask = async (program: string, ...args: string[]): Promise<string> =>
    (await execa(program, args, { cwd, env, extendEnv: false, stdin: "ignore", timeout: 15_000, reject: false }))
      .stdout ?? "";
  const lines = async (pattern: RegExp, text: Promise<string | undefined>): Promise<string | undefined> =>
    (await text)?.match(pattern)?.join("\n");
  const setting = (pattern: RegExp, ...names: string[]): Promise<string | undefined>[] =>
    names.map((name) => lines(pattern, withoutComments(name, folder.readNearest(name))));
  const home = env.HOME ?? homedir();
  const local = (path: string): Promise<string | undefined> =>
    withoutComments(path, existsSync(path) ? readFileSync(path, "utf8") : undefined);

  switch (tool) {
    case "npm":
    case "pnpm":
    case "yarn":
    case "bun":
      return [
        ask("npm", "config", "get", "registry", "--workspaces=false"),
        ...setting(/^[^#;\n]*registry(Server)?"? *[=: ].*/gim, ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml"),
        // Yarn 2 and later ignore npm's settings, and name no host in their lock.
        ...(tool === "yarn" ? [ask("yarn", "config", "get", "npmRegistryServer")] : []),
        ...setting(/^ *"?resolved"?:? .*/gm, "package-lock.json", "yarn.lock"),
      ];
    case "uv":
      return setting(/\b(registry|url) = "[^"]*"/g, "uv.lock");
    case "pip":
    case "poetry": {
      const pip = (...args: string[]): Promise<string> => ask("python3", "-I", "-m", "pip", "install", ...args);
      return [
        // The help names the index in force. An index may keep its files on another host, which only a look-up shows.
        lines(
          /--index-url <url>[^]*?\(default\s+[^)]*\)/g,
          pip("--help").then((help) => help.replace(/-\n\s+/g, "-")),
        ),
        lines(
          /"download_info": \{\s*"url": "[^"]*"/g,
          pip(
            "--dry-run",
            "--no-deps",
            "--ignore-installed",
            "--only-binary=:all:",
            "--retries=0",
            "--quiet",
            "--report=-",
            "pytest",
          ),
        ),
        ...setting(/^(-i|--(extra-)?index-url)\b.*/gm, "requirements.txt"),
        ...setting(/^\[\[tool\.poetry\.source\]\](\r?\n(?!\[).*)*/gm, "pyproject.toml"),
      ];
    }
    case "go":
      return [
        ask("go", "env", "GOPROXY"),
        // Go asks the checksum database about every new module, and the public proxy does not pass that on.
        ask("go", "env", "GOSUMDB").then((name) => name.replace(/^(?!off$)([\w.-]+)\S*$/, "https://$1")),
      ];
    case "cargo": {
      // Cargo keeps a folder for each index that it has used, named for the host, with the address of its downloads inside.
      const cargoHome = env.CARGO_HOME ?? join(home, ".cargo");
      const indexes = join(cargoHome, "registry/index");
      const used = (existsSync(indexes) ? readdirSync(indexes) : []).flatMap((name) => [
        Promise.resolve(`https://${name.replace(/-[\da-f]+$/, "")}`),
        lines(/"dl": *"[^"]*"/g, local(join(indexes, name, "config.json"))),
      ]);
      const registry = /^ *(registry|index) *=.*/gm;
      return [
        ...used,
        ...setting(registry, ".cargo/config.toml"),
        lines(registry, local(join(cargoHome, "config.toml"))),
      ];
    }
    case "maven":
      return [
        lines(/<mirror>[^]*?<\/mirror>/g, local(join(home, ".m2/settings.xml"))),
        ...setting(/<(repositories|pluginRepositories)>[^]*?<\/\1>/g, "pom.xml"),
      ];
    case "gradle":
      return setting(
        /\bmaven\s*[({][^}]*/g,
        "build.gradle",
        "build.gradle.kts",
        "settings.gradle",
        "settings.gradle.kts",
      );
    case "hatch":
    case "tox":
    case "nox":
    case "make":
      return [];
  }
}

/** An address in a comment is an example or a link, as in the settings that Maven ships, and must open no host. */
async function withoutComments(
  name: string,
  text: Promise<string | undefined> | string | undefined,
): Promise<string | undefined> {
  if (name.endsWith(".xml")) return withoutXmlComments((await text) ?? "");
  return (await text)?.replace(name.includes(".gradle") ? /(?<!\S)(\/\/.*|\/\*[^]*?(\*\/|$))/g : /(?<!\S)#.*/g, "");
}
