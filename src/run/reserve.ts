/** The part of `limits.timeout` that is kept for pushing and reporting: a minute, or less of a short one. */
export function deliveryReserve(timeoutMs: number): number {
  return Math.min(60_000, Math.max(0.1 * timeoutMs, Math.min(5000, 0.25 * timeoutMs)));
}

/** Before that, the model's commands must be killed and its files gathered. */
export function gatherReserve(timeoutMs: number): number {
  return Math.min(20_000, 0.6 * deliveryReserve(timeoutMs));
}
