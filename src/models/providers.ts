export type Api = "chat" | "responses" | "messages";

export interface Provider {
  api: Api;
  /** Its public endpoint, if it has one. */
  url?: string;
  /** Added to a `base_url` that is only a host, which is how the provider's own SDK takes it. */
  path?: string;
  keyVariables: string[];
  urlVariable: string;
  /** Servers that people run themselves need no key. */
  selfHosted?: true;
  /** It sends keep-alives while the model thinks, so a short silence already means a stall. */
  keepsAlive?: true;
}

export const PROVIDERS = {
  anthropic: { ...usual("ANTHROPIC"), api: "messages", url: "https://api.anthropic.com" },
  openai: { ...usual("OPENAI"), api: "responses", url: "https://api.openai.com/v1" },
  azure: { ...usual("AZURE_OPENAI"), api: "responses", path: "/openai/v1", urlVariable: "AZURE_OPENAI_ENDPOINT" },
  compatible: { ...usual("COMPATIBLE"), api: "chat", selfHosted: true },
  ollama: { ...usual("OLLAMA"), api: "chat", url: "http://127.0.0.1:11434", path: "/v1", selfHosted: true },
  openrouter: { ...usual("OPENROUTER"), api: "chat", url: "https://openrouter.ai/api/v1", keepsAlive: true },
  gemini: {
    ...usual("GEMINI"),
    api: "chat",
    url: "https://generativelanguage.googleapis.com",
    path: "/v1beta/openai",
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
  },
  deepseek: { ...usual("DEEPSEEK"), api: "chat", url: "https://api.deepseek.com", keepsAlive: true },
  groq: { ...usual("GROQ"), api: "chat", url: "https://api.groq.com", path: "/openai/v1" },
  mistral: { ...usual("MISTRAL"), api: "chat", url: "https://api.mistral.ai", path: "/v1" },
  xai: { ...usual("XAI"), api: "chat", url: "https://api.x.ai", path: "/v1" },
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof PROVIDERS;

export function isProvider(name: string): name is ProviderName {
  return Object.hasOwn(PROVIDERS, name);
}

function usual(prefix: string): Pick<Provider, "keyVariables" | "urlVariable"> {
  return { keyVariables: [`${prefix}_API_KEY`], urlVariable: `${prefix}_BASE_URL` };
}
