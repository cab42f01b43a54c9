import type { Finding, Proof, Rule } from "../proof/types.ts";
import { RULES } from "../proof/verdict.ts";

/** Decides what is worth sending back to the model that made a change. */
export class Repairs {
  readonly #limit: number;
  readonly #trees = new Set<string>();
  readonly #asked = new Set<Rule>();
  #left: number;

  constructor(limit: number) {
    this.#limit = limit;
    this.#left = limit;
  }

  /** Whether a failing tree may go back. None goes back twice. */
  allows(tree: string): boolean {
    if (this.#left <= 0 || this.#trees.has(tree)) return false;
    this.#left--;
    this.#trees.add(tree);
    return true;
  }

  /** The next model starts afresh from this failing tree, which it is told about as it takes over. */
  handOver(tree: string): void {
    this.#left = this.#limit;
    this.#trees.clear();
    this.#trees.add(tree);
  }

  /** The findings that go back only once, and have not yet. */
  takeQuestions({ findings }: Proof): Finding[] {
    const open = findings.filter(({ rule }) => RULES[rule].rounds === "once");
    if (this.#limit === 0 || open.every(({ rule }) => this.#asked.has(rule))) return [];
    for (const { rule } of open) this.#asked.add(rule);
    return open;
  }
}
