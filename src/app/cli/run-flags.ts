import { type Command, Option } from "commander";
import type { LocalOptions } from "../../run/local.ts";

export type RunFlags = Omit<LocalOptions, "cwd" | "env">;

/** US dollars, for all the attempts of `errand eval`. */
export const DEFAULT_EVAL_CEILING = 25;

const MEANINGS = { model: "the model; repeat it to name one that takes over", maxCost: "overrides limits.cost" };

/** The action's inputs that every command which talks to a model takes. */
export function addRunFlags(command: Command, meanings = MEANINGS): Command {
  const lines = (value: string, earlier?: string): string => (earlier ? `${earlier}\n${value}` : value);
  return command
    .addOption(input("-m, --model <provider/name>", meanings.model).argParser(lines))
    .addOption(input("--api-key <key>", "the first model's key, if not in its provider's usual variable"))
    .addOption(input("--base-url <url>", "where the first model's provider is served"))
    .addOption(input("--headers <lines>", 'more headers for that provider, as "Name: value"').argParser(lines))
    .addOption(policyFileFlag())
    .addOption(workingDirectoryFlag())
    .addOption(input("--timeout <duration>", "overrides limits.timeout, such as 10m"))
    .addOption(input("--max-cost <dollars>", meanings.maxCost))
    .addOption(sandboxFlag());
}

export function policyFileFlag(): Option {
  return input("--policy-file <file>", "the policy, if not .github/errand.yml");
}

export function workingDirectoryFlag(): Option {
  return input("--working-directory <folder>", "where commands start, if not here");
}

export function sandboxFlag(): Option {
  return input("--sandbox <mode>", "off works in place, with your own rights").choices(["required", "off"]);
}

/** `--base-url` falls back on ERRAND_BASE_URL, and so on. */
function input(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `ERRAND_${option.name().toUpperCase().replaceAll("-", "_")}`;
  // A workflow sets a variable to nothing when its value is missing.
  if (process.env[variable] === "") delete process.env[variable];
  return option.env(variable);
}
