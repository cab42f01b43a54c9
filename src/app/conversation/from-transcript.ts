import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ConversationState } from "../../agent/types.ts";
import { SetupError } from "../../errors.ts";
import { withIndex } from "../../git/trees.ts";
import type { Repository } from "../../git/types.ts";
import type { Message, ToolCall } from "../../models/types.ts";
import { oneLine } from "../../report/text.ts";
import { masked } from "../../run/mask.ts";
import { readTranscript } from "../../run/transcript.ts";
import type { TranscriptEntry } from "../../run/types.ts";
import { MASK } from "../../secrets/redactor.ts";
import { textOf } from "../../tools/finish.ts";
import { type AppContext, discard } from "./context.ts";
import { beginConversation, type Conversation } from "./conversation.ts";
import { capture, NO_FILES } from "./pending-files.ts";
import type { PendingFiles } from "./types.ts";

/** A new conversation that goes on where a run stopped, with its history, its plan and its change. */
export async function fromTranscript(app: AppContext, file: string): Promise<Conversation> {
  const { header, entries } = await readTranscript(file);
  const own = masked(entries, app.redactor).filter((entry) => !("subagent" in entry && entry.subagent));
  const memory = memoryOf(own);
  if (memory.messages.length === 0) throw new SetupError(`The run in ${file} never reached the model: start afresh.`);

  const ending = entries.findLast((entry) => entry.type === "outcome");
  const files = ending && (ending.diff ? await filesOf(app, header.start.commit, ending, file) : NO_FILES);

  const conversation = beginConversation(app, "chat", { memory, files: files ?? NO_FILES });
  const [task = ""] = memory.asked;
  conversation.listing.title = oneLine(task, 200);
  conversation.eventLog.add({ type: "turn_start", turn: 0, text: task });
  for (const entry of own) {
    if (entry.type === "reply" && entry.text) conversation.eventLog.add({ type: "text", delta: entry.text });
    if (entry.type === "finished") conversation.eventLog.add({ type: "text", delta: `${textOf(entry.finish)}\n` });
    if (entry.type !== "outcome") conversation.eventLog.add(entry);
  }
  const ended = `Picked up a run that ${ending ? `ended as ${ending.outcome.conclusion}` : "never ended"}.`;
  const moved = "The work has moved to another machine, so use relative paths.";
  if (files) {
    const change = files.entries.length > 0 ? " Its change goes to the working tree with the next turn." : "";
    conversation.notify(`${ended}${change}`, moved);
  } else {
    const lacking = `${moved} Your edits may be missing: look at the files first.`;
    conversation.notify(
      `${ended} Its change could not be brought along: check out the run's branch for that.`,
      lacking,
    );
  }
  return conversation;
}

/** The last context, as the model saw it. */
function memoryOf(entries: TranscriptEntry[]): ConversationState {
  const memory: ConversationState = { context: 0, model: "", system: "", messages: [], asked: [], plan: [] };
  let messages: Message[] = [];
  let calls: ToolCall[] = [];
  const results = new Map<string, { text: string; isError: boolean }>();
  // Results arrive as they finish, and every call needs one, in order.
  const closeStep = (): void => {
    for (const { id, name } of calls) {
      const { text, isError } = results.get(id) ?? { text: "Not run: the work was stopped.", isError: true };
      messages.push({ role: "tool", callId: id, name, text, isError });
    }
    calls = [];
    results.clear();
  };
  for (const entry of entries) {
    if (entry.type === "tool_result") results.set(entry.id, entry);
    else if (entry.type === "plan") memory.plan = entry.items;
    else if (entry.type === "context") [messages, calls] = [[], []];
    else if (entry.type === "user") {
      closeStep();
      if (memory.asked.length === 0) memory.asked.push(entry.text);
      messages.push({ role: "user", text: entry.text });
    } else if (entry.type === "reply" && messages.length > 0) {
      closeStep();
      calls = entry.calls;
      messages.push({ role: "assistant", text: entry.text, calls });
    }
  }
  closeStep();
  return { ...memory, messages };
}

/** The run's change, or undefined when it cannot be had exactly. */
async function filesOf(
  app: AppContext,
  start: string,
  { diff, outcome: { change } }: Extract<TranscriptEntry, { type: "outcome" }>,
  transcriptFile: string,
): Promise<PendingFiles | undefined> {
  const setup = await app.prepare();
  const { repo } = setup;
  // The run's own start if this clone has it, else the working tree.
  const bases = [start, setup.start.tree].filter((id) => /^[\da-f]+$/.test(id));
  const beside = join(dirname(transcriptFile), "change.patch");
  // The transcript's copy is for reading: it may be masked, cut, or lack bytes that are not UTF-8.
  const isDamaged = diff.includes(MASK) || /\ufffd|\n\[\d+ characters left out\]$/.test(diff);
  const patch = isDamaged ? existsSync(beside) && readFileSync(beside) : diff;
  try {
    if (change?.tree === setup.start.tree) return NO_FILES;
    if (patch && (await patched(repo, setup.start.tree, patch, ["--reverse"]))) return NO_FILES;
    for (const base of bases) {
      const tree = patch ? await patched(repo, base, patch) : await patched(repo, base, diff, ["-C0"]);
      // A damaged patch is applied without its context, so only the run's own tree shows that it was right.
      if (!tree || !(patch || tree === change?.tree)) continue;
      return await capture(setup, base, tree);
    }
    return undefined;
  } finally {
    discard(setup);
  }
}

function patched(
  repo: Repository,
  base: string,
  patch: string | Buffer,
  flags: string[] = [],
): Promise<string | undefined> {
  return withIndex(repo, base, async (env) => {
    await repo.git(["apply", "--cached", "--whitespace=nowarn", ...flags], { env, input: patch });
    return repo.git(["write-tree", "--missing-ok"], { env });
  }).catch(() => undefined);
}
