import { OpenAI } from "openai";
import { type Endpoint, sdkOptions } from "../endpoint.ts";
import type { Target } from "./types.ts";

/** The client for Responses and Chat Completions, whoever serves them. */
export function createOpenAi({ provider }: Target, endpoint: Endpoint): OpenAI {
  const options = { ...sdkOptions(endpoint), apiKey: "unused", adminAPIKey: null };
  if (provider === "openai") return new OpenAI(options);
  // The SDK reads OpenAI's variables by itself, and their values must not reach another provider.
  const ambient = process.env.OPENAI_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm) ?? [];
  const defaultHeaders = Object.fromEntries(ambient.map((name) => [name.trim(), null]));
  return new OpenAI({ ...options, organization: null, project: null, defaultHeaders });
}
