import type { CallToolResult } from "@modelcontextprotocol/client";
import { withOverflowSaved } from "../overflow.ts";
import { readImage } from "../read/image.ts";
import type { ToolContext } from "../tool.ts";
import type { ToolResult } from "../types.ts";

const MAX_IMAGES = 4;

export async function toToolResult(result: CallToolResult, { workspace, vision }: ToolContext): Promise<ToolResult> {
  const reading = result.content.map(async (block): Promise<Pick<ToolResult, "text" | "images">> => {
    switch (block.type) {
      case "text":
        return { text: block.text };
      case "image": {
        const bytes = Buffer.from(block.data, "base64");
        return (await readImage(bytes, bytes.length, vision)) ?? { text: `[${block.mimeType}, which cannot be shown]` };
      }
      case "resource":
        return { text: "text" in block.resource ? block.resource.text : `[binary resource ${block.resource.uri}]` };
      case "resource_link":
        return { text: `[resource ${block.name}: ${block.uri}]` };
      default:
        return { text: `[${block.type}, which cannot be shown]` };
    }
  });
  const parts = await Promise.all(reading);
  // A server that gives structured content usually repeats it as text.
  const text = parts.map((part) => part.text).join("\n") || JSON.stringify(result.structuredContent) || "[no output]";
  const images = parts.flatMap((part) => part.images ?? []).slice(0, MAX_IMAGES);
  return {
    text: await withOverflowSaved(text, workspace),
    isError: result.isError === true,
    ...(images.length > 0 && { images }),
  };
}
