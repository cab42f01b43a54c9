import type { Model, Usage } from "../models/types.ts";
import { DEFAULT_COST_LIMIT } from "../policy/defaults.ts";
import type { Limits } from "../policy/types.ts";
import { Halt } from "./halt.ts";
import type { Limit, Spend, Tally } from "./types.ts";

/** A reply shorter than this can hold no useful call, so the request is not worth sending. */
const MIN_OUTPUT = 256;
/** Room for the reply that ends the work. */
const CLOSING_OUTPUT = 2000;
/** The model is not told to finish before this share of the cost limit is really spent. */
const WARN_FROM = 0.7;

/** What the cost limit counts for a hosted model whose price is unknown: somewhat more than today's best models cost. */
export function assumedCost({ input, cached, cacheWrite, output }: Usage): number {
  return (10 * (input - cached) + cached + 2.5 * cacheWrite + 50 * output) / 1e6;
}

export interface Charge {
  usage: Usage;
  /** What the provider says that it charged. */
  cost?: number;
  estimated: boolean;
}

/** A reservation under the limits for the most that one request could use. */
export interface Hold {
  maxOutput: number;
  /** Releases the reservation, charges what was used (nothing, for a refused request), and returns its cost. */
  settle(charge?: Charge): number | undefined;
}

interface Amount {
  tokens: number;
  cost: number;
}

/** Counts every request of a run, and lets none start that could cross a ceiling. */
export class Ledger {
  readonly #steps: number;
  readonly #ceiling: Amount;
  readonly #hosted: Set<string>;
  readonly #spent: Amount = { tokens: 0, cost: 0 };
  readonly #holds = new Map<Promise<void>, Amount>();
  readonly #tallies = new Map<string, Tally>();
  /** What providers' own charges have shown: how far above the listed price they are, and the largest one. */
  readonly #observed = new Map<string, { markup: number; largest: number }>();
  /** The latest request: its input, what a closing reply to it could cost uncached, and what it did cost. */
  #last = { input: 0, worst: 0, charged: 0 };
  #stepsTaken = 0;
  #stepsBefore = 0;
  #estimated = 0;

  constructor(limits: Pick<Limits, "steps" | "tokens" | "cost">, earlier?: Spend, models: Model[] = []) {
    this.#hosted = new Set(models.filter(({ isHosted }) => isHosted).map(({ id }) => id));
    this.#steps = limits.steps;
    this.#ceiling = { tokens: limits.tokens, cost: limits.cost ?? DEFAULT_COST_LIMIT };
    for (const { id, ...tally } of earlier?.models ?? []) this.#count(id, tally);
    this.#stepsTaken = this.#stepsBefore = earlier?.steps ?? 0;
    this.#estimated = earlier?.estimated ?? 0;
  }

  /** Never raises one. */
  lowerCeilings(to: Amount): void {
    for (const key of ["tokens", "cost"] as const) this.#ceiling[key] = Math.min(this.#ceiling[key], to[key]);
  }

  get stepsLeft(): number {
    return this.#steps - (this.#stepsTaken - this.#stepsBefore);
  }

  /** Gives the step's number. */
  takeStep(): number {
    if (this.stepsLeft <= 0) throw new Halt({ kind: "limit", limit: "steps" });
    return ++this.#stepsTaken;
  }

  /** Each message of a person gets the whole step limit; tokens and dollars bound the conversation. */
  renewSteps(): void {
    this.#stepsBefore = this.#stepsTaken;
  }

  /** `input` is an upper bound. The output is shortened to fit, unless waiting for a request under way may do. */
  async hold(model: Model, input: number, output: number): Promise<Hold> {
    const crossed = (tokens: number): Limit | undefined => this.#crossedBy(this.#worst(model, input, tokens));
    while (crossed(output) && this.#holds.size > 0) await Promise.race(this.#holds.keys());

    let maxOutput = Math.min(MIN_OUTPUT, output);
    const limit = crossed(maxOutput);
    if (limit) throw new Halt({ kind: "limit", limit });
    for (let stride = 2 ** Math.ceil(Math.log2(output)); stride >= 1; stride /= 2) {
      if (maxOutput + stride <= output && !crossed(maxOutput + stride)) maxOutput += stride;
    }

    this.#last = { ...this.#last, input, worst: this.#worst(model, input, CLOSING_OUTPUT).cost };
    const { settle } = this.#reserve(model, input, maxOutput);
    return {
      maxOutput,
      settle: (charge) => {
        const cost = settle(charge);
        this.#last.charged = cost ?? this.#last.charged;
        return cost;
      },
    };
  }

  /** Room for a request with no output, if there is some now. */
  tryHold(model: Model, input: number): Hold | undefined {
    return this.#crossedBy(this.#worst(model, input, 0)) ? undefined : this.#reserve(model, input, 0);
  }

  /** The ceilings that only a few more requests fit under. */
  nearing(): Limit[] {
    const { input, worst, charged } = this.#last;
    const [tokens, cost] = [this.#ceiling.tokens - this.#spent.tokens, this.#ceiling.cost - this.#spent.cost];
    const near = {
      steps: this.stepsLeft <= Math.max(2, 0.08 * this.#steps),
      tokens: tokens < Math.max(0.1 * this.#ceiling.tokens, 4 * input),
      // Only one request at a time must fit uncached, so the others count at what a request really costs.
      cost: this.#isMostlySpent && cost < Math.max(0.1 * this.#ceiling.cost, worst + 3 * charged),
    };
    return (["steps", "tokens", "cost"] as const).filter((limit) => near[limit]);
  }

  /** Whether much of the budget is left, but hardly enough to send this input uncached. */
  isOutgrownBy(model: Model, input: number): boolean {
    const left = this.#ceiling.cost - this.#spent.cost;
    return !this.#isMostlySpent && left < 1.1 * this.#worst(model, input, CLOSING_OUTPUT).cost;
  }

  total(): Spend {
    const models = [...this.#tallies].map(([id, tally]) => ({ id, ...tally }));
    return { ...models.reduce<Tally>(add, NOTHING), steps: this.#stepsTaken, estimated: this.#estimated, models };
  }

  get #isMostlySpent(): boolean {
    return this.#spent.cost >= WARN_FROM * this.#ceiling.cost;
  }

  #reserve(model: Model, input: number, maxOutput: number): Hold {
    let release = (): void => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    this.#holds.set(released, this.#worst(model, input, maxOutput));
    return {
      maxOutput,
      settle: (charge) => {
        this.#holds.delete(released);
        release();
        return charge && this.#record(model, charge);
      },
    };
  }

  /** Assumes that nothing is read from the cache: it may have expired. */
  #worst(model: Model, input: number, output: number): Amount {
    const { markup = 1, largest = 0 } = this.#observed.get(model.id) ?? {};
    const plain = model.price({ input, cached: 0, cacheWrite: 0, output });
    const written = model.price({ input, cached: 0, cacheWrite: input, output });
    if (plain !== undefined) return { tokens: input + output, cost: markup * Math.max(plain, written ?? 0) };
    const isAssumed = this.#hosted.has(model.id) && !this.#observed.has(model.id);
    const cost = isAssumed ? assumedCost({ input, cached: 0, cacheWrite: input, output }) : 2 * largest;
    return { tokens: input + output, cost };
  }

  #crossedBy(request: Amount): Limit | undefined {
    const amounts = [this.#spent, request, ...this.#holds.values()];
    return (["tokens", "cost"] as const).find(
      (key) => amounts.reduce((sum, amount) => sum + amount[key], 0) > this.#ceiling[key],
    );
  }

  #record(model: Model, { usage, cost: reported, estimated }: Charge): number | undefined {
    const listed = model.price(usage);
    const cost = reported ?? listed;
    if (reported !== undefined) {
      const { markup = 1, largest = 0 } = this.#observed.get(model.id) ?? {};
      this.#observed.set(model.id, {
        markup: Math.max(markup, listed ? reported / listed : 1),
        largest: Math.max(largest, reported),
      });
    }
    if (estimated) this.#estimated++;
    this.#count(model.id, { ...usage, cost, requests: 1 });
    return cost;
  }

  #count(model: string, tally: Tally): void {
    this.#spent.tokens += tally.input + tally.output;
    this.#spent.cost += tally.cost ?? (this.#hosted.has(model) ? assumedCost(tally) : 0);
    this.#tallies.set(model, add(this.#tallies.get(model) ?? NOTHING, tally));
  }
}

const NOTHING: Tally = { input: 0, cached: 0, cacheWrite: 0, output: 0, requests: 0, cost: 0 };

function add(a: Tally, b: Tally): Tally {
  return {
    input: a.input + b.input,
    cached: a.cached + b.cached,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    output: a.output + b.output,
    requests: a.requests + b.requests,
    cost: a.cost === undefined || b.cost === undefined ? undefined : a.cost + b.cost,
  };
}
