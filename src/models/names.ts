import { closest, distance } from "fastest-levenshtein";
import { SetupError } from "../errors.ts";
import { isProvider, type ProviderName, PROVIDERS } from "./providers.ts";

export interface ModelName {
  /** `provider/name`, as the user wrote it. */
  id: string;
  provider: ProviderName;
  name: string;
}

const EXAMPLE = "anthropic/claude-sonnet-5-6";
const LIKELY_PROVIDERS: [RegExp, ProviderName][] = [
  [/^claude/, "anthropic"],
  [/^(gpt|o\d)/, "openai"],
  [/^(gemini|google$)/, "gemini"],
  [/^deepseek/, "deepseek"],
  [/^grok-/, "xai"],
  [/^(mi|code|dev|magi|mini)stral/, "mistral"],
];

/** Reads the `model` input: one `provider/name` a line. */
export function parseModelNames(text: string): ModelName[] {
  const lines = text.split("\n").map((line) => line.trim());
  const ids = lines.filter((line) => line && !line.startsWith("#"));
  if (ids.length === 0) throw new SetupError(`"model" is empty. Set it to provider/name, such as ${EXAMPLE}.`);
  return ids.map(parseModelName);
}

function parseModelName(id: string): ModelName {
  const [first = "", ...rest] = id.split("/");
  const provider = first.toLowerCase();
  const name = rest.join("/");
  const found = `"model" holds ${JSON.stringify(id)}`;
  if (/[\s,]/.test(id)) throw new SetupError(`${found}. Put one provider/name on each line, with no spaces or commas.`);
  if (isProvider(provider)) {
    if (!name) throw new SetupError(`${found}, which names no model. Write provider/name, such as ${EXAMPLE}.`);
    return { id, provider, name };
  }
  const providers = Object.keys(PROVIDERS);
  const nearest = closest(provider, providers);
  const misspelt = name && distance(provider, nearest) <= 2;
  const guess = misspelt ? nearest : LIKELY_PROVIDERS.find(([pattern]) => pattern.test(provider))?.[1];
  const fix = guess
    ? `Did you mean "${guess}/${name || id}"?`
    : `Write provider/name, with one of: ${providers.join(", ")}.`;
  throw new SetupError(`${found}, which ${name ? "has an unknown" : "names no"} provider. ${fix}`);
}
