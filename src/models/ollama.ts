import type { Endpoint } from "./endpoint.ts";
import type { Sampling } from "./wires/types.ts";

export const OLLAMA_FINGERPRINT = "fp_ollama";
const WAIT_MS = 2000;

/**
 * Ollama's Chat Completions route ignores a model's own sampling settings, and uses 1 for whichever is not sent.
 * Small models garble their calls at that. This holds until the model's own settings are known.
 */
export const CAUTIOUS_SAMPLING: Sampling = { temperature: 0.2, top_p: 0.9 };
const OLLAMA_DEFAULTS: Sampling = { temperature: 0.8, top_p: 0.9 };

/**
 * What Ollama's own API says of a model that it has loaded. Past `context` it drops the oldest messages without a
 * word. Either is absent when a gateway in between does not pass the question on.
 */
export async function describeLoaded(
  endpoint: Endpoint,
  name: string,
): Promise<{ context?: number; sampling?: Sampling }> {
  const [running, shown] = await Promise.all([
    ask<{ models?: { name?: string; context_length?: number }[] }>(endpoint, "api/ps"),
    ask<{ parameters?: string }>(endpoint, "api/show", { model: name }),
  ]);
  const names = [name, `${name}:latest`].map((full) => full.toLowerCase());
  const own = [...(shown?.parameters ?? "").matchAll(/^(temperature|top_p)\s+([\d.]+)$/gm)];
  return {
    context: running?.models?.find((model) => names.includes(model.name?.toLowerCase() ?? ""))?.context_length,
    sampling: shown && { ...OLLAMA_DEFAULTS, ...Object.fromEntries(own.map(([, key, value]) => [key, Number(value)])) },
  };
}

async function ask<T>(endpoint: Endpoint, path: string, body?: object): Promise<T | undefined> {
  try {
    const response = await endpoint.fetch(new URL(path, endpoint.url), {
      method: body ? "POST" : "GET",
      headers: await endpoint.authorize(),
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(WAIT_MS),
    });
    const answer = (await response.json()) as T;
    return response.ok ? answer : undefined;
  } catch {
    return undefined;
  }
}
