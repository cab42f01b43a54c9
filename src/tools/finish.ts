import * as z from "zod/mini";
import { judgeCommand } from "../policy/commands.ts";
import { Refusal } from "./permissions.ts";
import { defineTool } from "./tool.ts";

const args = {
  outcome: z.enum(["done", "answer", "question", "gave_up"]),
  kind: z.optional(z.enum(["fix", "feature", "refactor", "docs", "test", "chore"])),
  title: z.optional(z.string()),
  body: z.optional(z.string()),
  reply: z.optional(z.string()),
  changed_tests: z.optional(z.array(z.object({ name: z.string(), why: z.string() }))),
  command: z.optional(z.string()),
  threads: z.optional(z.array(z.object({ id: z.number(), reply: z.string() }))),
};

/** The arguments that do not describe a change. */
export const FINISH_WORDS = { outcome: args.outcome, title: args.title, body: args.body };

/** What the model says when it ends its work. Only a triage has labels and duplicates. */
export type Finish = z.infer<z.ZodMiniObject<typeof args>> & { labels?: string[]; duplicates?: number[] };

export const FINISH = "finish";

/** What a person reads of it. */
export function textOf({ title, body, reply }: Finish): string {
  return reply?.trim() || [title?.trim(), body?.trim()].filter(Boolean).join("\n\n");
}

export const finish = defineTool({
  name: FINISH,
  description:
    "End your work. answer: nothing needs changing. question: you need a person. title, body: the commit title and description of the whole branch (the problem, then the change; errand adds the test results), or your answer, question or reason. reply: on a follow-up, what this run did. changed_tests: old tests that you changed or removed (name, file or glob). command: only if no check runs tests, one that fails before your change and passes after.",
  args,
  label: ({ outcome }) => `Finish: ${outcome.replace("_", " ")}`,

  async run(given, { policy, permit, emit }) {
    let command = given.command?.trim() || undefined;
    let remark = "";
    try {
      if (command) await permit(judgeCommand(policy, command));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The policy cannot keep the model from finishing, so only the command is dropped.
      emit({ type: "refusal", refusal: error.objection });
      command = undefined;
      remark = ` Your command will not be run. ${error.message}`;
    }
    emit({ type: "finished", finish: { ...given, command } });
    return `Finished.${remark}`;
  },
});
