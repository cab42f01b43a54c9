import type { Decision } from "../../policy/types.ts";
import type { Conclusion } from "../../run/types.ts";

export const EXIT = {
  verified: 0,
  unverified: 0,
  no_change: 0,
  skipped: 0,
  reviewed: 0,
  reproduced: 0,
  not_reproduced: 0,
  checks_failed: 1,
  proved: 1,
  error: 2,
  partial: 3,
  blocked: 4,
  not_applied: 5,
  interrupted: 130,
} satisfies Record<Conclusion | "proved" | "not_applied" | "interrupted", number>;

export const DECISION_EXIT: Record<Decision, number> = { allow: 0, deny: 1, ask: 3 };
