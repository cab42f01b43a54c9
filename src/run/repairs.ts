import type { Proof } from "../proof/types.ts";

/** Decides whether a failure is worth sending back to the model that made it. */
export class Repairs {
  readonly #trees = new Set<string>();
  #left: number;
  #sentOldFailure = false;

  /** `inherited` is the failing tree that this model took over, and was told about then. */
  constructor(limit: number, inherited?: string) {
    this.#left = limit;
    if (inherited) this.#trees.add(inherited);
  }

  /** Never twice for one tree, and only once for a failure that the base has too. */
  allows(tree: string, proof?: Proof): boolean {
    const isOld = proof !== undefined && proof.newFailures.length === 0 && proof.oldFailures.length > 0;
    if (this.#left <= 0 || this.#trees.has(tree) || (isOld && this.#sentOldFailure)) return false;
    this.#left--;
    this.#trees.add(tree);
    this.#sentOldFailure ||= isOld;
    return true;
  }
}
