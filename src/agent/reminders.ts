import { createHash } from "node:crypto";
import type { Reply } from "../models/types.ts";
import type { Answered } from "./calls.ts";
import { Halt } from "./halt.ts";
import type { Ledger } from "./ledger.ts";
import type { Clock, Limit } from "./types.ts";

const MAX_UNUSABLE = 5;
const REPEATS = 3;

/** Decides what the model is told besides its tools' results: unusable replies, repeated calls and approaching limits. */
export class Reminders {
  readonly #ledger: Ledger;
  readonly #clock: Clock;
  readonly #lateAt: number;
  readonly #warned = new Set<Limit>();
  readonly #seen = new Map<string, number>();
  #unusable = 0;

  constructor(ledger: Ledger, clock: Clock) {
    this.#ledger = ledger;
    this.#clock = clock;
    this.#lateAt = clock.deadline - 0.25 * (clock.deadline - Date.now());
  }

  /** What was wrong with a reply, if anything. Gives up on a model whose replies are all unusable. */
  correct(reply: Reply, model: string): string | undefined {
    const { message, broken, finish } = reply;
    if (finish === "refused" && message.calls.length === 0) {
      throw new Halt({
        kind: "outage",
        message: `${model} declined the task. ${reply.refusal ?? message.text}`.trim(),
        permanent: true,
        byModel: true,
      });
    }
    const problems = broken.map(({ name, problem }) => `Your ${name || "tool"} call did not run: ${problem}`);
    if (finish === "length") problems.push("Your reply reached the length limit. Go on in smaller steps.");
    // A second empty reply is accepted as the answer.
    if (finish === "done" && problems.length + message.calls.length + this.#unusable === 0 && !message.text.trim()) {
      problems.push("Your reply was empty. Call a tool, or give your final answer.");
    }
    this.#unusable = problems.length > 0 && message.calls.length === 0 ? this.#unusable + 1 : 0;
    if (this.#unusable >= MAX_UNUSABLE) {
      const message = `${model} gave ${MAX_UNUSABLE} unusable replies in a row. Set "model" to one that can call tools.`;
      throw new Halt({ kind: "outage", message, permanent: true, byModel: true });
    }
    return problems.join("\n") || undefined;
  }

  /** Most runs that repeat themselves still succeed, so this warns and never stops. */
  advise(answers: Answered[]): string[] {
    const repeated = answers.filter((answer) => this.#count(answer) % REPEATS === 0).map(({ call }) => call.name);
    const advice = [...new Set(repeated)].map(
      (name) => `You keep making the same ${name} call and getting the same result. Try another way.`,
    );
    const late: Limit[] = Date.now() > this.#lateAt ? ["timeout"] : [];
    const near = [...this.#ledger.nearing(), ...late].filter((limit) => !this.#warned.has(limit));
    for (const limit of near) this.#warned.add(limit);
    if (near.length > 0) {
      const left = near.map((limit) => this.#left(limit)).join(" and ");
      advice.push(`Limit near: ${left}. Wrap up now, and answer with what is done and what is left.`);
    }
    return advice;
  }

  #count({ call, result }: Answered): number {
    const key = createHash("sha1")
      .update(JSON.stringify([call.name, call.args, result.text]))
      .digest("base64");
    const count = (this.#seen.get(key) ?? 0) + 1;
    this.#seen.set(key, count);
    return count;
  }

  #left(limit: Limit): string {
    if (limit === "steps") return `${this.#ledger.stepsLeft} steps left`;
    if (limit === "timeout") return `${Math.round((this.#clock.deadline - Date.now()) / 1000)} seconds left`;
    return `the ${limit === "cost" ? "cost" : "token"} budget is nearly spent`;
  }
}
