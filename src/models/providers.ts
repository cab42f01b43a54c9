import { closest, distance } from "fastest-levenshtein";
import { SetupError } from "../errors.ts";
import { bedrockUrl, vertexUrl } from "./clouds.ts";
import type { Env } from "./types.ts";

export type Api = "chat" | "responses" | "messages";

export interface Provider {
  api: Api;
  /** Its public endpoint, if it has one. */
  url?: string | ((env: Env) => string);
  /** Added to a `base_url` that is only a host, which is how the provider's own SDK takes it. */
  path?: string;
  keyVariables: string[];
  urlVariable: string;
  /** Servers that people run themselves need no key. */
  selfHosted?: true;
  /** It sends keep-alives while the model thinks, so a short silence already means a stall. */
  keepsAlive?: true;
  /** It sells a flex tier at half price. */
  flex?: true;
  /** The cloud's own sign-in action, and a variable that it sets. With that, no key is needed. */
  cloud?: { action: string; variable: string };
}

export const PROVIDERS = {
  anthropic: { ...usual("ANTHROPIC"), api: "messages", url: "https://api.anthropic.com" },
  openai: { ...usual("OPENAI"), api: "responses", url: "https://api.openai.com/v1", flex: true },
  azure: {
    ...usual("AZURE_OPENAI"),
    api: "responses",
    path: "/openai/v1",
    urlVariable: "AZURE_OPENAI_ENDPOINT",
    flex: true,
  },
  compatible: { ...usual("COMPATIBLE"), api: "chat", selfHosted: true },
  ollama: { ...usual("OLLAMA"), api: "chat", url: "http://127.0.0.1:11434", path: "/v1", selfHosted: true },
  openrouter: {
    ...usual("OPENROUTER"),
    api: "chat",
    url: "https://openrouter.ai/api/v1",
    keepsAlive: true,
    flex: true,
  },
  gemini: {
    ...usual("GEMINI"),
    api: "chat",
    url: "https://generativelanguage.googleapis.com",
    path: "/v1beta/openai",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    flex: true,
  },
  deepseek: { ...usual("DEEPSEEK"), api: "chat", url: "https://api.deepseek.com", keepsAlive: true },
  groq: { ...usual("GROQ"), api: "chat", url: "https://api.groq.com", path: "/openai/v1" },
  mistral: { ...usual("MISTRAL"), api: "chat", url: "https://api.mistral.ai", path: "/v1" },
  xai: { ...usual("XAI"), api: "responses", url: "https://api.x.ai", path: "/v1" },
  bedrock: {
    api: "messages",
    url: bedrockUrl,
    path: "/anthropic",
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    urlVariable: "BEDROCK_BASE_URL",
    cloud: { action: "aws-actions/configure-aws-credentials", variable: "AWS_ACCESS_KEY_ID" },
  },
  vertex: {
    api: "messages",
    url: vertexUrl,
    path: "/v1",
    keyVariables: ["CLOUDSDK_AUTH_ACCESS_TOKEN"],
    urlVariable: "VERTEX_BASE_URL",
    cloud: { action: "google-github-actions/auth", variable: "GOOGLE_APPLICATION_CREDENTIALS" },
  },
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof PROVIDERS;

function isProvider(name: string): name is ProviderName {
  return Object.hasOwn(PROVIDERS, name);
}

function usual(prefix: string): Pick<Provider, "keyVariables" | "urlVariable"> {
  return { keyVariables: [`${prefix}_API_KEY`], urlVariable: `${prefix}_BASE_URL` };
}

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
