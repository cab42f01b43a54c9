import type { RunFlags } from "../cli/run-flags.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { pickUpRun } from "../conversation/from-transcript.ts";
import { type Host, openHost } from "../conversation/host.ts";
import { beginConversation, resumeConversation } from "../conversation/open.ts";
import { chatInLines } from "./plain.ts";

interface Flags extends RunFlags {
  resume?: string;
  from?: string;
  plain?: boolean;
}

export async function chat(flags: Flags): Promise<void> {
  const { stdin, stdout, env } = process;
  const hasScreen = !flags.plain && stdin.isTTY && stdout.isTTY && env.TERM !== "dumb";
  const [host, screen] = await Promise.all([openHost(flags), hasScreen && import("./screen/screen.tsx")]);
  const conversation = await choose(host, flags);
  const { id } = conversation.listing;
  try {
    const earlier = [...(await host.store.eventsAfter(id, 0)), ...conversation.journal.unsaved];
    const history = earlier.map(({ event }) => event);
    if (screen) await screen.chatOnScreen(conversation, history, host);
    else await chatInLines(conversation, history);
  } finally {
    await conversation.close();
  }
  if (conversation.progress.turns > 0) console.error(`To go on: errand chat --resume ${id}`);
}

async function choose(host: Host, { resume, from }: Flags): Promise<Conversation> {
  if (resume !== undefined) return resumeConversation(host, (await host.store.find(resume)).id, true);
  return from === undefined ? beginConversation(host, "chat") : pickUpRun(host, from);
}
