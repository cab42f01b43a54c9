import { createHash } from "node:crypto";
import type { AssistantMessage, Image, Message } from "../types.ts";
import type { Target } from "./types.ts";

/** Stands in for empty text, which providers refuse. */
export const NOTHING = "(empty)";

/** Opaque fields go back only to the model that sent them. */
export function nativeOf<T>({ native }: AssistantMessage, target: Target): T | undefined {
  return native?.model === target.id ? (native.data as T) : undefined;
}

/** A message's text and images, as far as this model can take them. */
export function contentOf(
  message: Exclude<Message, AssistantMessage>,
  target: Target,
): { text: string; images: Image[] } {
  const { text, images = [] } = message;
  if (target.facts.vision || images.length === 0) return { text: text.trim() ? text : NOTHING, images };
  return { text: `${text}\n(Images were left out: this model does not read them.)`.trimStart(), images: [] };
}

export function dataUrl({ mediaType, base64 }: Image): string {
  return `data:${mediaType};base64,${base64}`;
}

/** An id that the provider would refuse, such as another provider's, becomes nine characters that all accept. */
export function fitId(id: string, accepted: RegExp): string {
  return accepted.test(id) ? id : createHash("sha256").update(id).digest("hex").slice(0, 9);
}
