import type { Policy } from "./types.ts";

export const DEFAULT_POLICY_FILE = ".github/errand.yml";

const MINUTE = 60_000;

export function defaultPolicy(file: string): Policy {
  return {
    file,
    trigger: { label: "errand", phrase: "/errand", bots: [] },
    commands: { default: "allow", allow: [], ask: [], deny: [] },
    tools: {},
    files: { protect: [], unprotect: [], hide: [], expose: [] },
    network: { allow: [], services: [] },
    env: [],
    checks: "auto",
    limits: {
      timeout: 30 * MINUTE,
      command_timeout: 5 * MINUTE,
      check_timeout: 10 * MINUTE,
      steps: 100,
      tokens: 5_000_000,
      repairs: 3,
      files: 200,
    },
    pull_request: { labels: [], reviewers: [], sign: false },
    triage: { labels: [], cost: 0.5, per_day: 20 },
    models: {},
    mcp: {},
    lsp: {},
    jobs: {},
  };
}

export function setupOf({ setup, checks }: Policy): "auto" | string[] {
  return setup ?? (checks === "auto" ? "auto" : []);
}

export const DEFAULT_COST_LIMIT = 5;

/** US dollars, for all the attempts of `errand eval`. */
export const DEFAULT_EVAL_CEILING = 25;
