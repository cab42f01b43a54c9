import { SetupError } from "../errors.ts";
import type { Model } from "../models/types.ts";
import type { RunSetup } from "./types.ts";

/** A ceiling in dollars cannot be kept without a price. */
export function refuseUnpricedModels({ models, policy }: Pick<RunSetup, "models" | "policy">): void {
  const unpriced = models.find((model) => !hasPrice(model));
  if (!unpriced || policy.limits.cost === undefined) return;
  throw new SetupError(
    `A cost limit is set, but the price of ${unpriced.id} is unknown. Give it in ${policy.file}, in dollars per million tokens ` +
      `(models: { "${unpriced.id}": { input: 1, output: 5 } }), or remove "max_cost" and "limits.cost".`,
  );
}

export function hasPrice(model: Model): boolean {
  return model.price({ input: 1, cached: 0, cacheWrite: 0, output: 1 }) !== undefined;
}
