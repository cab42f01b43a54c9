import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { NO_SPEND } from "../../run/result.ts";
import { Refusal } from "./refusal.ts";
import type { Progress } from "./types.ts";
import { Conversation } from "./conversation.ts";
import type { Host } from "./host.ts";
import { NO_FILES } from "./pending-files.ts";

/** It reaches the store with its first step. */
export function beginConversation(host: Host, place: string, earlier: Partial<Progress> = {}): Conversation {
  const id = randomBytes(6).toString("hex");
  const listing = { id, root: host.root, place, title: "", turns: 0, updatedAt: new Date().toISOString() };
  const progress = { files: NO_FILES, spent: NO_SPEND, turns: 0, inTurn: false, ...earlier };
  const options = { applies: place === "chat", release: host.store.claim(id) };
  return new Conversation(host, { listing, progress, lastEventId: 0 }, options);
}

export async function resumeConversation(host: Host, id: string, applies: boolean): Promise<Conversation> {
  const release = host.store.claim(id);
  try {
    const saved = await host.store.load(id);
    const { root } = saved.listing;
    // A checkout that is gone may have been moved here.
    if (root !== host.root && existsSync(root)) {
      throw new Refusal("conflict", `Conversation ${id} is about ${root}. Go on with it from that folder.`);
    }
    await host.store.sweep(id);
    return new Conversation(host, { ...saved, listing: { ...saved.listing, root: host.root } }, { applies, release });
  } catch (error) {
    release();
    throw error;
  }
}
