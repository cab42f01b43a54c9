import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import type { Endpoint } from "../endpoint.ts";
import { commonOptions, type Post, postOptions } from "./post.ts";

export function createPost(endpoint: Endpoint): Post {
  const client = new BaseAnthropic({ ...commonOptions(endpoint), streamIdleTimeout: null, openTelemetry: false });
  return (call) => client.post(call.path, postOptions(call)).asResponse();
}
