import type { Usage } from "../types.ts";

/** What OpenRouter, xAI and gateways like them add to a usage report. */
export interface Charge {
  cost?: unknown;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: unknown } | null;
  cost_in_usd_ticks?: unknown;
}

const TICKS_PER_DOLLAR = 1e10;

/** Undefined for a report of no input, which is a server's placeholder. The ledger then estimates. */
export function toUsage(reported: Partial<Record<keyof Usage, unknown>>): Usage | undefined {
  const input = amount(reported.input);
  if (input === 0) return undefined;
  const cached = Math.min(amount(reported.cached), input);
  const cacheWrite = Math.min(amount(reported.cacheWrite), input - cached);
  return { input, cached, cacheWrite, output: amount(reported.output) };
}

export function reportedCost(charge: Charge | undefined): number | undefined {
  if (typeof charge?.cost === "number" && charge.cost >= 0) {
    // With the user's own key, `cost` is only the gateway's fee.
    return charge.cost + (charge.is_byok ? amount(charge.cost_details?.upstream_inference_cost) : 0);
  }
  // Hosts that resell xAI's models leave the field at zero.
  return amount(charge?.cost_in_usd_ticks) / TICKS_PER_DOLLAR || undefined;
}

export function amount(value: unknown): number {
  return typeof value === "number" && value > 0 ? value : 0;
}
