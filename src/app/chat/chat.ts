import type { RunFlags } from "../cli/run-flags.ts";
import { type Conversation, beginConversation, resumeConversation } from "../conversation/conversation.ts";
import { fromTranscript } from "../conversation/from-transcript.ts";
import { type AppContext, createAppContext } from "../conversation/context.ts";
import { plainChat } from "./plain.ts";

interface Flags extends RunFlags {
  resume?: string;
  from?: string;
  plain?: boolean;
}

export async function chat(flags: Flags): Promise<void> {
  const { stdin, stdout, env } = process;
  const hasScreen = !flags.plain && stdin.isTTY && stdout.isTTY && env.TERM !== "dumb";
  const [app, screen] = await Promise.all([createAppContext(flags), hasScreen && import("./screen/screen.tsx")]);
  const conversation = await choose(app, flags);
  const { id } = conversation.listing;
  try {
    const earlier = [...(await app.store.eventsAfter(id, 0)), ...conversation.eventLog.unsaved];
    const history = earlier.map(({ event }) => event);
    if (screen) await screen.fullScreenChat(conversation, history, app);
    else await plainChat(conversation, history);
  } finally {
    await conversation.close();
  }
  if (conversation.progress.turns > 0) console.error(`To go on: errand chat --resume ${id}`);
}

async function choose(app: AppContext, { resume, from }: Flags): Promise<Conversation> {
  if (resume !== undefined) return resumeConversation(app, (await app.store.find(resume)).id, true);
  return from === undefined ? beginConversation(app, "chat") : fromTranscript(app, from);
}
