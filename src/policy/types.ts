export type Decision = "allow" | "ask" | "deny";

/** Durations are in milliseconds. */
export interface Limits {
  timeout: number;
  command_timeout: number;
  check_timeout: number;
  steps: number;
  tokens: number;
  /** US dollars. Absent unless somebody set it: an unknown price is an error only under an explicit limit. */
  cost?: number;
  repairs: number;
  files: number;
}

export interface Network {
  allow: string[];
  services: number[];
}

/** Prices are US dollars per million tokens. */
export interface ModelSettings {
  input?: number;
  cached?: number;
  output?: number;
  context?: number;
  effort?: string;
  tier?: "standard" | "flex";
  vision?: boolean;
}

/** `env` names variables of the job that only this server receives. Header values may hold `${NAME}`. */
export type McpServer = { timeout: number } & (
  | { command: string[]; env: string[] }
  | { url: string; headers: Record<string, string> }
);

export interface Job {
  prompt: string;
  when?: string;
  checks?: "auto" | string[];
  setup?: "auto" | string[];
  network?: Partial<Network>;
  limits?: Partial<Limits>;
}

/** The policy file with its defaults filled in. Plain data, so that a checkpoint can hold it. */
export interface Policy {
  /** Where it was read from, as messages name it. This path is protected. */
  file: string;
  /** The documents that instruction files import, which are protected as they are. */
  imported?: string[];
  trigger: { label: string; phrase: string; bots: string[] };
  commands: { default: Decision; allow: string[]; ask: string[]; deny: string[] };
  tools: Record<string, Decision>;
  files: { protect: string[]; unprotect: string[]; hide: string[]; expose: string[] };
  network: Network;
  env: string[];
  /** Its default depends on `checks`, which a job may replace. Read it with `setupOf`. */
  setup?: "auto" | string[];
  checks: "auto" | string[];
  limits: Limits;
  pull_request: { labels: string[]; reviewers: string[]; sign: boolean };
  triage: { labels: string[]; cost: number; per_day: number };
  models: Record<string, ModelSettings>;
  mcp: Record<string, McpServer>;
  lsp: Record<string, string[]>;
  jobs: Record<string, Job>;
}

/** Why the policy does not simply allow something. */
export interface Objection {
  decision: "ask" | "deny";
  kind: "command" | "tool" | "file" | "host";
  /** The whole command line, tool name, path or host. */
  subject: string;
  /** One sentence, for the model and for the maintainer. */
  reason: string;
  /** The policy line that would allow it. `errand policy check --json` and transcripts publish this name. */
  mend?: string;
}

export type Verdict = { decision: "allow" } | Objection;

/** `always` and `never` hold for the rest of the conversation. */
export type Answer = "allow" | "always" | "deny" | "never";

/** Puts an `ask` to a person. The signal aborts when the question lapses. */
export type Approve = (question: Objection, signal: AbortSignal) => Promise<Answer>;
