import { imageMeta } from "image-meta";
import { formatCount } from "../../text.ts";
import type { ToolResult } from "../types.ts";

/** Its base64 is 5 MB, the most that every provider takes. */
const MAX_BYTES = 3_750_000;
/** Providers refuse the whole request over a longer side, and the image would stay in the history. */
const MAX_SIDE = 8000;
const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a.{8}49484452/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

/** The image for the model, or the reason why it cannot have it. Nothing when the bytes are not an image. */
export function readImage(bytes: Buffer, size: number, vision: boolean): ToolResult | undefined {
  const start = bytes.toString("hex", 0, 16);
  const mediaType = Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
  if (!mediaType) return undefined;
  const sides = sidesOf(bytes);
  const about = [mediaType, sides.join("x"), `${formatCount(size)} bytes`].filter(Boolean).join(", ");
  if (!vision) return { text: `[${about}; this model cannot see images]`, isError: false };
  if (sides.length === 0) return { text: `[${about}; damaged, so it cannot be shown]`, isError: false };
  if (size > MAX_BYTES || sides.some((side) => side > MAX_SIDE)) {
    return { text: `[${about}; too large to show, so scale it down first]`, isError: false };
  }
  return { text: `[${about}]`, isError: false, images: [{ mediaType, base64: bytes.toString("base64") }] };
}

/** None when the header cannot be read. */
function sidesOf(bytes: Buffer): number[] {
  try {
    const { width, height } = imageMeta(bytes);
    return width && height ? [width, height] : [];
  } catch {
    return [];
  }
}
