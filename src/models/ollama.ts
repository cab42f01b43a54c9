import type { Endpoint } from "./endpoint.ts";

const WAIT_MS = 2000;

/**
 * The window that Ollama loaded a model with, which it states only once the model is loaded. Past it, Ollama drops
 * the oldest messages without a word. Undefined when a gateway in between does not pass the question on.
 */
export async function loadedContext(endpoint: Endpoint, name: string): Promise<number | undefined> {
  try {
    const url = new URL("api/ps", endpoint.url);
    const response = await endpoint.fetch(url, {
      headers: await endpoint.authorize(),
      signal: AbortSignal.timeout(WAIT_MS),
    });
    const { models } = (await response.json()) as { models: { name: string; context_length?: number }[] };
    const names = [name, `${name}:latest`].map((full) => full.toLowerCase());
    return models.find((model) => names.includes(model.name.toLowerCase()))?.context_length || undefined;
  } catch {
    return undefined;
  }
}
