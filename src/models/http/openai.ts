import { OpenAI } from "openai/client";
import type { Endpoint } from "../endpoint.ts";
import { commonOptions, type Post, postOptions } from "./post.ts";

export function createPost(endpoint: Endpoint, isOpenAi: boolean): Post {
  // The SDK reads OpenAI's variables by itself, and they are no business of another provider.
  const ambient = isOpenAi ? [] : (process.env.OPENAI_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm) ?? []);
  const client = new OpenAI({
    ...commonOptions(endpoint),
    adminAPIKey: null,
    ...(!isOpenAi && { organization: null, project: null }),
    defaultHeaders: Object.fromEntries(ambient.map((name) => [name.trim(), null])),
  });
  return (call) => client.post(call.path, postOptions(call)).asResponse();
}
