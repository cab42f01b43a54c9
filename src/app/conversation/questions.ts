import { randomBytes } from "node:crypto";
import type { Answer, Approve, Objection } from "../../policy/types.ts";
import { masked } from "../../run/mask.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { ConversationEvent } from "./types.ts";

export const ANSWERS = ["allow", "always", "deny", "never"] as const satisfies Answer[];

export const ANSWER_LABELS: Record<Answer | "lapsed", string> = {
  allow: "Allowed.",
  always: "Allowed for the rest of this conversation.",
  deny: "Denied.",
  never: "Denied for the rest of this conversation.",
  lapsed: "No answer, so it is denied.",
};

/** Turns the run's questions into events, and takes their answers by id. The run asks one at a time. */
export class Questions {
  readonly #redactor: Redactor;
  readonly #emit: (event: ConversationEvent) => void;
  /** "Always" and "never" answers. A session remembers them too, but a conversation outlives its sessions. */
  readonly #remembered = new Map<string, Answer>();
  #open: { id: string; question: Objection; settle(answer: Answer | "lapsed"): void } | undefined;

  constructor(redactor: Redactor, emit: (event: ConversationEvent) => void) {
    this.#redactor = redactor;
    this.#emit = emit;
  }

  get open(): { id: string; question: Objection } | undefined {
    return this.#open && { id: this.#open.id, question: this.#open.question };
  }

  readonly approve: Approve = (asked, signal) =>
    new Promise((resolve) => {
      const key = `${asked.kind} ${asked.subject}`;
      const known = this.#remembered.get(key);
      if (known) return resolve(known);
      const id = randomBytes(6).toString("hex");
      const lapse = (): void => settle("lapsed");
      const settle = (answer: Answer | "lapsed"): void => {
        this.#open = undefined;
        signal.removeEventListener("abort", lapse);
        if (answer === "always" || answer === "never") this.#remembered.set(key, answer);
        this.#emit({ type: "permission_answer", id, answer });
        resolve(answer === "lapsed" ? "deny" : answer);
      };
      signal.addEventListener("abort", lapse);
      const question = masked(asked, this.#redactor);
      this.#open = { id, question, settle };
      this.#emit({ type: "permission_request", id, question });
    });

  /** False when no such question is open. */
  answer(id: string, answer: Answer | "lapsed"): boolean {
    if (this.#open?.id !== id) return false;
    this.#open.settle(answer);
    return true;
  }
}
